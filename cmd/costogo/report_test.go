package main

import (
	"context"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// picturesIn returns the titles of the pictures on a page.
func picturesIn(page string) []string {
	var titles []string
	for _, match := range regexp.MustCompile(`<img alt="([^"]*)" src="data:image/png;base64,`).FindAllStringSubmatch(page, -1) {
		titles = append(titles, match[1])
	}
	return titles
}

// chromium opens a page with no network, and returns what the browser prints.
func chromium(t *testing.T, page string, flags ...string) string {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("it needs Chromium, and some seconds")
	}
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // it will not start as root with one
	}
	path, _ := filepath.Abs(page)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, program, append(flags, "file://"+path)...).Output()
	if err != nil {
		t.Fatalf("chromium: %v", err)
	}
	return string(output)
}

func TestABrowserShowsThePicturesAndKeepsTextAsText(t *testing.T) {
	t.Chdir(t.TempDir())
	const markup = `</title></pre><b id=loose>"<img src=x>`
	text := strings.Replace(expect(t, 0, "examples", "torsional-pendulum").stdout, `"Torsional pendulum"`, "'"+markup+"'", 1)
	expect(t, 0, "solve", writeFile(t, "a.toml", text), "--points", "41")
	expect(t, 0, "report", "a.h5")

	dom := chromium(t, "a.html", "--dump-dom")
	want := []string{"Value", "Law", "Error bar", "State x1", "State x2", "Control u", "Residual on the last grid"}
	if got := picturesIn(dom); !slices.Equal(got, want) || strings.Count(dom, "<img") != len(want) {
		t.Errorf("pictures %q, want %q", got, want)
	}
	if strings.Count(dom, `&lt;/pre&gt;&lt;b id=loose&gt;`) != 3 || regexp.MustCompile(`<b |<script|<link|https?:`).MatchString(dom) {
		t.Error("the name is not text in the title, the heading and the listing, or the page refers to something else")
	}

	chromium(t, "a.html", "--screenshot=shot.png", "--window-size=1400,900")
	shot, err := png.Decode(strings.NewReader(readFile(t, "shot.png")))
	if err != nil {
		t.Fatal(err)
	}
	coloured := 0
	for y := range shot.Bounds().Dy() {
		for x := range shot.Bounds().Dx() {
			if r, g, b, _ := shot.At(x, y).RGBA(); max(r, g, b)-min(r, g, b) > 0x2000 {
				coloured++
			}
		}
	}
	if coloured < 100_000 { // three maps of about 300 × 250 pixels
		t.Errorf("only %d pixels have colour: the maps were not drawn", coloured)
	}
}

const threeStates = `cost = "a^2 + b^2 + c^2 + u^2"
discount = 0.9
state = [
  { name = "a", range = [-1, 1], points = 9, edge = "clamp", next = "a/2" },
  { name = "b", range = [-1, 3], points = 5, edge = "clamp", next = "b/2" },
  { name = "c", range = [2, 4], points = 5, edge = "clamp", next = "c + u" },
]
control = [{ name = "u", values = [-1, 0] }]
`

func TestReportSlicesThroughTheEquilibriumOrWhereItIsTold(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws dozens of pictures")
	}
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", threeStates))
	for slice, want := range map[string][]string{
		"":            {"Value at c = 3", "Value at b = 0", "Value at a = 0"},
		"b=2.1":       {"Value at b = 2"},
		"a=0.5,c=4.0": {"Value at a = 0.5, c = 4"},
	} {
		expect(t, 0, "report", "a.h5", "--slice", slice)
		got := slices.DeleteFunc(picturesIn(readFile(t, "a.html")), func(title string) bool { return !strings.HasPrefix(title, "Value") })
		if !slices.Equal(got, want) {
			t.Errorf("--slice %q: %q, want %q", slice, got, want)
		}
	}
	for slice, want := range map[string]string{"d=1": `no state "d"`, "a=7": "outside", "a=0,b=0,c=3": "nothing to draw", "a": "NAME=VALUE", "a=b": "not a finite"} {
		mentions(t, expect(t, exitBadInput, "report", "a.h5", "--slice", slice).stderr, want)
	}
}

func TestReportSavesPicturesAndHarmsNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws every picture in three formats")
	}
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", "horizon = 4\n"+ledge))
	for format, magic := range map[string]string{"png": "\x89PNG", "svg": "<?xml", "pdf": "%PDF"} {
		got := ask[struct{ Files []string }](t, 0, "report", "a.h5", "--step", "1", "-o", "sheet."+format, "--pictures", "out", "--format", format)
		for _, name := range []string{"sheet", "out/value", "out/policy_u-horizon", "out/path-x"} {
			if !strings.HasPrefix(readFile(t, name+"."+format), magic) || !slices.Contains(got.Files, name+"."+format) {
				t.Errorf("%s is not listed, or is not %s", name, format)
			}
		}
	}
	writeFile(t, "a.html", "<p>My notes")
	mentions(t, expect(t, exitBadInput, "report", "a.h5").stderr, "left as it is")
	mentions(t, expect(t, exitBadInput, "report", "a.h5", "-o", "a.toml").stderr, "end its name in .html")
	mentions(t, expect(t, exitBadInput, "verify", "a.toml", "--report", "no/such.html").stderr, "no folder")
	if readFile(t, "a.html") != "<p>My notes" {
		t.Error("a page of the user's was replaced")
	}
}

func TestVerifyAndCompareReportTheirFindings(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws dozens of pictures")
	}
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", golden))
	expect(t, 0, "verify", "a.h5", "--report", "audit.html")
	mentions(t, readFile(t, "audit.html"), "Passed: no check is violated.", "Riccati solution", "<img")

	expect(t, exitFailed, "verify", writeFile(t, "low.toml", golden+`solver = { start_value = "x^2" }`), "--report", "low.html")
	mentions(t, readFile(t, "low.html"), "Violated: ", "Where the checks are violated", ": violated\" src=")

	var rows strings.Builder
	for i := range 21 {
		x := float64(i-10) / 10
		fmt.Fprintf(&rows, "%g,%g\n", x, 2*x*x)
	}
	expect(t, exitFailed, "compare", "a.h5", writeFile(t, "b.csv", "x,value\n"+rows.String()), "--report", "graded.html")
	mentions(t, readFile(t, "graded.html"), "b.csv, graded against a.h5", "FAIL: ", `<img alt="largest value error"`)
}
