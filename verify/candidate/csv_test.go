package candidate

import (
	"bytes"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

var stateNames = []string{"x1", "x2"}

func readStates(r io.Reader, names []string) ([][]float64, error) {
	a, err := (&mapping{states: names}).readStates(r)
	return a.States, err
}

// savedForms holds one table of states, as people save it.
var savedForms = map[string]string{
	"clean":                         "x1,x2\n0.5,-1.125\n1234,2\n",
	"no last newline":               "x1,x2\n0.5,-1.125\n1234,2",
	"BOM and CRLF":                  "\ufeffx1,x2\r\n0.5,-1.125\r\n1234,2\r\n",
	"CR":                            "x1,x2\r0.5,-1.125\r1234,2\r",
	"decimal commas":                "x1;x2\n0,5;-1,125\n1234;2\n",
	"quoted commas":                 "x1,x2\n\"0,5\",\"-1,125\"\n1234,2\n",
	"thousands":                     "x1,x2\n0.5,-1.125\n\"1,234\",2\n",
	"thousands by points":           "x1;x2\n0,5;-1,125\n1.234;2\n",
	"tabs":                          "x1\tx2\n0.5\t-1.125\n1234\t2\n",
	"aligned by spaces":             "  x1     x2\n 0.5 -1.125 \n1234      2\n",
	"order and case":                "X2, X1\n-1.125, 0.5\n2, 1234\n",
	"title and blank rows":          "Starts for x1\n,\n\nx1,x2\n0.5,-1.125\n,\n\n1234,2\n\n",
	"Excel's sep line":              "sep=;\nx1;x2\n0.5;-1.125\n1234;2\n",
	"index and remarks":             ",x1,x2,note\n0,0.5,-1.125,\"a, b\"\n1,1234,2,\n",
	"trailing delimiters":           "x1,x2,\n0.5,-1.125,\n1234,2,,\n",
	"numpy.savetxt":                 "# x1 x2\n5.0e-01 -1.125e+00\n1.234e+03 2.0e+00\n# end\n",
	"two files joined":              "x1,x2\n0.5,-1.125\nx1,x2\n1234,2\n",
	"Unicode minus":                 "x1,x2\n0.5,−1.125\n1234,2\n",
	"no header":                     "0.5,-1.125\n1234,2\n",
	"no header, commas":             "0,5;-1,125\n1234;2\n",
	"labels with #":                 "id,x1,x2\n#39,0.5,-1.125\n#40,1234,2\n",
	"errors in a label":             "id;x1;x2\n#NV;0,5;-1,125\n########;1234;2\n",
	"comments between rows":         "x1,x2\n# first, the small one\n0.5,-1.125\n#\n1234,2\n",
	"a title that names the states": "Starts in x1 x2 space\nx1,x2\n0.5,-1.125\n1234,2\n",
	"a comment that names them":     "# columns are x2, x1, or so\nx1,x2\n0.5,-1.125\n1234,2\n",
	"such a comment below":          "x1,x2\n# x1 and x2 are in radians\n0.5,-1.125\n1234,2\n",
	"savetxt, header with commas":   "# x1,x2\n5.0e-01 -1.125e+00\n1.234e+03 2.0e+00\n",
	"a comment, and no header":      "# some starts\n0.5,-1.125\n1234,2\n",
	"pandas without names":          ",0,1\n0,0.5,-1.125\n1,1234,2\n",
}

func TestSavedFormsReadAsTheCleanFile(t *testing.T) {
	want := [][]float64{{0.5, -1.125}, {1234, 2}}
	check := func(name, text string) {
		if got, err := readStates(strings.NewReader(text), stateNames); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for name, text := range savedForms {
		check(name, text)
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(savedForms["tabs"])
	if err != nil {
		t.Fatal(err)
	}
	check("UTF-16", wide)
}

var badTexts = map[string]string{
	"":                              "empty",
	"x1,x2\n":                       "no rows",
	"x1,speed\n1,2\n":               `no column is named "x2"; line 1 has "x1", "speed"`,
	"1,2,3\n":                       "no header",
	"x1,x2,x2\n1,2,3\n":             "could be x2",
	"Title\nx1,x2\n1,2\n3\n":        "line 4 has 1 fields",
	"x1,x2\n0,5,1,5\n":              "separate the fields by semicolons",
	"x1,x2\n1,two\n":                `line 2, column "x2": "two" is not a number`,
	"x1,x2\n1,\n":                   "not a finite number",
	"x1,x2\n#N/A,1\n":               "not a finite number",
	"x1;x2\n1,234;2\n":              "thousands separator",
	"x1;x2\n1.234;2\n":              "thousands separator",
	"x1;x2\n0,5;1\n0.5;1\n":         "decimal mark",
	"x1,x2\n1,2\n\"3,4\n5,6\n7,8\n": "line 3",
	"x1;x2\n1;2\n#NV;3\n":           "line 3",
	"x1,x2\n1,2\n#N/D,3\n":          "line 3",
	"x1,x2\n1,2\n########,3\n":      "line 3",
	"x1,x2\n1,2\n# 0.5,3\n":         "line 3",
	"x1,x2,u\n1,2,3\n#4,5\n":        "too like a row",
	"1,2\n#NV,3\n":                  "line 2",
	"x1,x2\n1,2\n# x2,x1\n3,4\n":    "another order",
	"3,4,5\nx1,x2,u\n1,2,3\n":       "above the header",
	"# x2 (m/s), x1 (m)\n1,2\n":     "seems to name the columns",
	"# speed angle\n1 2\n":          "seems to name the columns",
	"\"x1\" \"x2\"\n\"1\" 0.5 2\n":  "row.names",
	"0,1\n0.5,0.25\n":               "pandas",
}

func TestBadTextsNameTheCause(t *testing.T) {
	check := func(text, want string) {
		if _, err := readStates(strings.NewReader(text), stateNames); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
	for text, want := range badTexts {
		check(text, want)
	}
	check("x1,x2"+strings.Repeat(",c", MaxColumns), "limit")
}

func TestNamesThatDifferOnlyInCase(t *testing.T) {
	got, err := readStates(strings.NewReader("X,x\n1,2\n"), []string{"x", "X"})
	if err != nil || !slices.Equal(got[0], []float64{2, 1}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := readStates(strings.NewReader("X,y\n1,2\n"), []string{"x", "X"}); err == nil {
		t.Error("one column served as both x and X")
	}
	s, err := readCSV(strings.NewReader("v,V\n1,Inf\n"), []string{"v"}, false)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s[1].load(); err != nil {
		t.Errorf("V was held to the rules of the state v: %v", err)
	}
}

func TestWrittenNamesStayText(t *testing.T) {
	var out bytes.Buffer
	names := []string{"=1+1", "@x", "-y", "z"}
	if err := WriteCSV(&out, names, [][]float64{{-1, 2, 3, math.Inf(1)}}); err != nil {
		t.Fatal(err)
	}
	if want := "'=1+1,'@x,'-y,z\n-1,2,3,Inf\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
	if _, err := readStates(&out, names[:3]); err != nil {
		t.Error(err)
	}
}

func TestWrittenStatesReadBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		short := rapid.Map(rapid.IntRange(-9999, 9999), func(i int) float64 { return float64(i) / 1000 })
		want := rapid.SliceOfN(rapid.SliceOfN(rapid.OneOf(rapid.Float64(), short), 2, 2), 1, 5).Draw(t, "states")
		var out bytes.Buffer
		if err := WriteCSV(&out, stateNames, want); err != nil {
			t.Fatal(err)
		}
		if got, err := readStates(&out, stateNames); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func FuzzCSV(f *testing.F) {
	for _, text := range savedForms {
		f.Add(text)
	}
	for text := range badTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		states, err := readStates(strings.NewReader(text), stateNames)
		if err != nil {
			return
		}
		var out bytes.Buffer
		if err := WriteCSV(&out, stateNames, states); err != nil {
			t.Fatal(err)
		}
		if again, err := readStates(&out, stateNames); err != nil || !reflect.DeepEqual(again, states) {
			t.Errorf("read %v, but after writing it %v, %v", states, again, err)
		}
	})
}

func TestALoneColumn(t *testing.T) {
	for _, text := range []string{"x\n0,5\n-1,25\n", "0,5\n-1,25\n", ",0\n0,0.5\n1,-1.25\n", "####\nx\n0.5\n# x again\n-1.25\n"} {
		if got, err := readStates(strings.NewReader(text), []string{"x"}); err != nil || !reflect.DeepEqual(got, [][]float64{{0.5}, {-1.25}}) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"x\n1\n#NV\n", "x\n1\n########\n", "########\n1\n", "0\n0.5\n"} {
		if got, err := readStates(strings.NewReader(text), []string{"x"}); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
