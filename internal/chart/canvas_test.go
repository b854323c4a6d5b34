package chart

import (
	"bytes"
	"encoding/xml"
	"image"
	"image/png"
	"math"
	"os/exec"
	"strconv"
	"testing"
)

func written(t *testing.T, f Figure, format string) *bytes.Buffer {
	t.Helper()
	var out bytes.Buffer
	if err := f.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return &out
}

// shadeOf returns the mean green of a square of pixels, from 0 to 1.
func shadeOf(picture image.Image, left, top, side int) (mean float64) {
	for i := range side * side {
		_, green, _, _ := picture.At(left+i%side, top+i/side).RGBA()
		mean += float64(green) / 0xffff / float64(side*side)
	}
	return mean
}

func TestAPDFLooksLikeThePNG(t *testing.T) {
	if _, err := exec.LookPath("pdftoppm"); err != nil {
		t.Skip(err)
	}
	figure := Figure{Panels: []Panel{{Title: "θ − Ψ − θ − Ψ − θ", Heat: bowl(0.6)}}}
	command := exec.CommandContext(t.Context(), "pdftoppm", "-png", "-r", strconv.Itoa(dotsPerInch))
	command.Stdin = written(t, figure, "pdf")
	printed, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	got, err := png.Decode(bytes.NewReader(printed))
	if err != nil {
		t.Fatal(err)
	}
	want, _ := png.Decode(written(t, figure, "png"))
	const side = 30
	for left := 0; left+side < want.Bounds().Dx(); left += side {
		for top := 0; top+side < want.Bounds().Dy(); top += side {
			// Two renderers may put an edge two pixels apart.
			if d := math.Abs(shadeOf(got, left, top, side) - shadeOf(want, left, top, side)); d > 2.0/side {
				t.Fatalf("the square at (%d, %d) differs in shade by %.2f", left, top, d)
			}
		}
	}
}

func TestImagesOfAnSVGFillTheirAxes(t *testing.T) {
	svg := written(t, Figure{Panels: []Panel{{Heat: bowl(1)}}}, "svg").Bytes()
	if n := bytes.Count(svg, []byte(`<image preserveAspectRatio="none"`)); n != 2 {
		t.Errorf("%d images stretch, want the map and its colour bar", n)
	}
}

func TestAnSVGIsWellFormedWhateverItsText(t *testing.T) {
	const text = "a\x00b\x1b[0m\x0c\ufffe\xff <&> θ"
	figure := Figure{Title: text, Panels: []Panel{{Title: text, XLabel: text, Lines: []Line{{X: []float64{0, 1}, Y: []float64{0, 1}, Label: text}}}}}
	svg := written(t, figure, "svg")
	if n := bytes.Count(svg.Bytes(), []byte("&lt;&amp;&gt; θ")); n != 4 {
		t.Errorf("the text stands %d times, want 4", n)
	}
	if err := xml.NewDecoder(svg).Decode(new(struct{})); err != nil {
		t.Error(err)
	}
}
