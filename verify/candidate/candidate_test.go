package candidate

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// exact is the Riccati solution of the paper's Example 1, which the files in testdata hold.
func exact(x []float64) (value, u float64) {
	const p11, p12, p22 = 26.612761215, 1.806262983, 1.897527579
	y1, y2 := x[0]+0.1*x[1], -2*x[0]+0.9*x[1]
	return p11*x[0]*x[0] + 2*p12*x[0]*x[1] + p22*x[1]*x[1], -(p12*y1 + p22*y2) / (1 + p22)
}

// nodesOnly returns as much of a table of Example 1 as reading needs.
func nodesOnly(t testing.TB, shape ...int) *solver.Solution {
	s := &solver.Solution{Problem: solver.Problem{
		States: []solver.State{{Name: "x1"}, {Name: "x2"}}, Controls: []solver.Control{{Name: "u"}},
	}}
	for _, n := range shape {
		axis, err := grid.Even(-1, 1, n, grid.Open)
		if err != nil {
			t.Fatal(err)
		}
		s.Box = append(s.Box, axis)
	}
	s.Range = s.Box.Whole()
	return s
}

func saved(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "answers")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func fixture(t testing.TB, name string) []byte {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// holdsTheExactAnswer reads a file. The tolerance is float32's rounding of the states and of values up to 32.
func holdsTheExactAnswer(t *testing.T, name string, o Options, hasControl bool) {
	t.Helper()
	const tolerance = 1e-5
	source, err := Open(name, nodesOnly(t, 7, 5), o)
	if err != nil {
		t.Error(err)
		return
	}
	a := source.Listed
	if len(a.States) != 35 || len(a.Values) != 35 || hasControl != (a.Controls != nil) {
		t.Errorf("%s: %d states, %d values, %d controls", name, len(a.States), len(a.Values), len(a.Controls))
		return
	}
	for i, x := range a.States {
		value, u := exact(x)
		if !(math.Abs(a.Values[i]-value) <= tolerance) || hasControl && !(math.Abs(a.Controls[i][0]-u) <= tolerance) {
			t.Errorf("%s: row %d, at %v, is not value %g and control %g", name, i, x, value, u)
			return
		}
	}
}

func TestArraysFromNumPy(t *testing.T) {
	for _, name := range []string{
		"value.npy", "value-fortran-float32.npy", "value-big-endian.npy", "value-column.npy", "unnamed.npz",
		"value-version-2.npy", "value-version-3.npy",
	} {
		holdsTheExactAnswer(t, filepath.Join("testdata", name), Options{}, false)
	}
	// NumPy writes a last comma in the header, and other programs need not.
	holdsTheExactAnswer(t, saved(t, bytes.Replace(fixture(t, "value.npy"), []byte("), }"), []byte(")}  "), 1)), Options{}, false)
	for _, name := range []string{"rows.npy", "axes.npz", "meshgrid-xy.npz", "mesh.npz", "batch-float32.npz"} {
		holdsTheExactAnswer(t, filepath.Join("testdata", name), Options{}, true)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	whole, archive := fixture(t, "value.npy"), fixture(t, "axes.npz")
	flipped := slices.Clone(archive)
	flipped[bytes.Index(archive, []byte("value.npy"))+300] ^= 1
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{fixture(t, "bad-shape.npy"), "[7 2], where the axes \"x1\", \"x2\" have [7 5]"},
		{fixture(t, "bad-axis.npz"), "[7 5], where the axes \"x1\", \"x2\" have [6 5]"},
		{fixture(t, "bad-complex.npy"), "c16"},
		{fixture(t, "bad-records.npy"), "plain numbers"},
		{fixture(t, "bad-name.npz"), "--column value=NAME"},
		{whole[:len(whole)-4], "cut short"},
		{whole[:40], "header is damaged"},
		{slices.Concat(whole, whole), "savez"},
		{bytes.Replace(whole, []byte("(7, 5), }             "), []byte("(7000000, 50000000), }"), 1), "limit"},
		{archive[:len(archive)/2], "cut short"},
		{flipped, "checksum"},
		{[]byte("MATLAB 5.0 MAT-file"), "from MATLAB, save it with -v7.3; from SciPy, use numpy.savez"},
		{[]byte("# Created by Octave 9.4.0\n# name: x1\n"), "from Octave, write a CSV"},
		{[]byte("\x1f\x8b\x08\x00"), "gunzip"},
		{[]byte("CDF\x01\x00\x00"), "netCDF 4"},
		{[]byte(`{"value": [1]}`), "costogo train"},
		{[]byte("x1,x2,cost\n0,0,1\n"), `there are "x1", "x2", "cost"`},
		{[]byte("x1,x2,value\n0,0,tensor(1.5)\n"), `line 2, column "value"`},
	} {
		if _, err := Open(saved(t, c.content), nodesOnly(t, 7, 5), Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAModelIsSentToAProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "actor.onnx")
	if err := os.WriteFile(path, []byte("\x08\x07\x12\x07pytorch"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(path, nodesOnly(t, 7, 5), Options{}); err == nil || !strings.Contains(err.Error(), "onnxruntime") {
		t.Errorf("got %v", err)
	}
}

func TestNumbersThatCouldBeTheMissingColumnAreReported(t *testing.T) {
	for text, want := range map[string][]string{
		"x1,x2,V,u\n0,0,0,1\n0,1,0,1\n":                        {"V"},
		",x1,x2,u\n0.5,0,0,1\n1.5,0,1,1\n":                     {"column_1"},
		",x1,x2,u\n7,0,0,1\n3,0,1,1\n":                         nil,
		"x1,x2,,u\n0,0,7,1\n0,1,7,1\n":                         {"column_3"},
		"x1,x2,V,u\n0,0,tensor(7.),1\n0,1,tensor(7.),1\n":      {"V"},
		"x1,x2,value,a\n0,0,0,[-2.5]\n0,1,0,[5.]\n":            {"a"},
		"x1,x2,value,torque\n0,0,0,5\n0,1,0,5\n":               {"torque"},
		"x1,x2,value,u,seconds\n0,0,0,1,7\n0,1,0,1,7\n":        nil,
		"n,x1,x2,value,error,note\n1,0,0,0,5,a\n2,0,1,0,5,b\n": nil,
	} {
		source, err := Open(saved(t, []byte(text)), nodesOnly(t, 7, 5), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(source.Unread, want) {
			t.Errorf("%q: got %q, want %q", text, source.Unread, want)
		}
	}
}

func TestAFilePastTheLimitIsRefusedUnread(t *testing.T) {
	path := saved(t, []byte("x1,x2,value\n"))
	if err := os.Truncate(path, MaxBytes+1); err != nil { // it is sparse, and takes no room
		t.Fatal(err)
	}
	if _, err := Open(path, nodesOnly(t, 7, 5), Options{}); !errors.Is(err, errTooLong) {
		t.Errorf("got %v", err)
	}
	if _, err := ReadStates(path, stateNames); !errors.Is(err, errTooLong) {
		t.Errorf("got %v", err)
	}
}

func TestColumnsByFormula(t *testing.T) {
	path := saved(t, []byte("cos(x1),sin(x1),x2,Critic output,action\n0,1,3,-4,0.25\n"))
	source, err := Open(path, nodesOnly(t, 7, 5), Options{Columns: map[string]string{
		"x1": "atan2(sin_x1, cos_x1)", "value": "-2*critic_output", "u": "4*action + x1/pi",
	}})
	if err != nil {
		t.Fatal(err)
	}
	want := &verify.Answers{States: [][]float64{{math.Pi / 2, 3}}, Values: []float64{8}, Controls: [][]float64{{1.5}}}
	if !reflect.DeepEqual(source.Listed, want) {
		t.Errorf("got %v, want %v", source.Listed, want)
	}
	for column, want := range map[[2]string]string{
		{"cost", "x2"}: `none of "x1"`, {"value", "2*"}: "the formula", {"value", "3"}: "no column", {"value", "-W"}: `names "W"`,
	} {
		_, err := Open("testdata/axes.npz", nodesOnly(t, 7, 5), Options{Columns: map[string]string{column[0]: column[1]}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", column, err, want)
		}
	}
}

func TestABareArrayCanBeALaw(t *testing.T) {
	source, err := Open("testdata/value.npy", nodesOnly(t, 7, 5), Options{Columns: map[string]string{"u": "array"}})
	if err != nil || source.Listed.Values != nil || len(source.Listed.Controls) != 35 {
		t.Errorf("got %v, %v", source, err)
	}
}

func TestAnEmptyValueIsNaN(t *testing.T) {
	source, err := Open(saved(t, []byte("x1,x2,value,u\n0,1,,#N/A\n")), nodesOnly(t, 7, 5), Options{})
	if err != nil || !math.IsNaN(source.Listed.Values[0]) || !math.IsNaN(source.Listed.Controls[0][0]) {
		t.Errorf("got %v, %v", source, err)
	}
}

func TestStepsOfAHorizon(t *testing.T) {
	table := nodesOnly(t, 5)
	table.Problem.States, table.Problem.Horizon = table.Problem.States[:1], 7
	source, err := Open("testdata/value.npy", table, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if a := source.Listed; a.Steps[11] != 2 || a.States[11][0] != -0.5 {
		t.Errorf("row 11 is step %d at %v", a.Steps[11], a.States[11])
	}
	if source, err = Open(saved(t, []byte("k,x1,value\n3,0,1\n")), table, Options{}); err != nil || source.Listed.Steps[0] != 3 {
		t.Errorf("got %v, %v", source, err)
	}
	if _, err = Open(saved(t, []byte("k,x1,value\n0.5,0,1\n")), table, Options{}); err == nil {
		t.Error("half a step was accepted")
	}
}

func TestATimeIsNotTakenForTheStepNorIgnored(t *testing.T) {
	table := nodesOnly(t, 5)
	table.Problem.States, table.Problem.Horizon = table.Problem.States[:1], 7
	path := saved(t, []byte("t,x1,value\n3,0,1\n"))
	if _, err := Open(path, table, Options{Step: verify.EveryStep}); err == nil || !strings.Contains(err.Error(), `"t" may give the step`) {
		t.Errorf("got %v", err)
	}
	if _, _, err := ReadPoints(path, &table.Problem, true); err == nil {
		t.Error("the states were read without their time")
	}
	for _, o := range []Options{{Step: 2}, {Step: verify.EveryStep, Columns: map[string]string{"k": "t"}}} {
		if _, err := Open(path, table, o); err != nil {
			t.Error(err)
		}
	}
}

func FuzzNPY(f *testing.F) {
	for _, name := range []string{"value.npy", "value-fortran-float32.npy", "rows.npy", "bad-records.npy"} {
		f.Add(fixture(f, name))
	}
	table := nodesOnly(f, 7, 5)
	m, _ := newMapping(&table.Problem, nil)
	f.Fuzz(func(t *testing.T, content []byte) {
		source, err := m.list(sheet{{name: bareName, load: func() (array, error) { return readNPY(bufio.NewReader(bytes.NewReader(content)), int64(len(content))) }}}, table)
		if err == nil && len(source.Listed.Values) != len(source.Listed.States) {
			t.Errorf("%d values at %d states", len(source.Listed.Values), len(source.Listed.States))
		}
	})
}
