package chart

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"io"
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

const dotsPerInch = 144

func newCanvas(width, height vg.Length, format string) (vg.CanvasWriterTo, error) {
	switch format {
	case "png":
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}, nil
	case "svg":
		return svgCanvas{vgsvg.New(width, height)}, nil
	case "pdf":
		return pdfCanvas{vgpdf.New(width, height)}, nil
	}
	return nil, fmt.Errorf("there is no format %q: use png, svg or pdf", format)
}

// svgCanvas mends the library's, whose images keep their own proportions and so
// miss their axes, and whose text may hold characters that XML forbids.
type svgCanvas struct{ *vgsvg.Canvas }

func (c svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.Canvas.FillString(face, at, strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text))
}

func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var svg bytes.Buffer
	if _, err := c.Canvas.WriteTo(&svg); err != nil {
		return 0, err
	}
	n, err := w.Write(bytes.ReplaceAll(svg.Bytes(), []byte("<image "), []byte(`<image preserveAspectRatio="none" `)))
	return int64(n), err
}

// pdfCanvas mends the library's, which draws images upside down and with the
// transparency of the last colour, and garbles all text but ASCII.
type pdfCanvas struct{ *vgpdf.Canvas }

func (c pdfCanvas) DrawImage(r vg.Rectangle, picture image.Image) {
	c.Push()
	defer c.Pop()
	c.SetColor(color.Black)
	c.Translate(vg.Point{Y: r.Min.Y + r.Max.Y})
	c.Scale(1, -1)
	c.Canvas.DrawImage(r, picture)
}

func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		c.Canvas.FillString(face, at, text)
		return
	}
	for _, r := range text {
		if path := outline(face, at, r); path != nil {
			c.Fill(path)
		}
		at.X += face.Width(string(r))
	}
}

// outline returns the shape of a letter whose baseline starts at a point.
func outline(face font.Face, at vg.Point, r rune) (path vg.Path) {
	const em = 1000
	glyph, _ := face.Face.GlyphIndex(nil, r) // 0, the font's own mark for a letter that it lacks
	segments, _ := face.Face.LoadGlyph(nil, glyph, fixed.I(em), nil)
	scale := face.Font.Size / vg.Length(fixed.I(em))
	var pen vg.Point
	for _, s := range segments {
		var p [3]vg.Point
		for i, arg := range s.Args {
			p[i] = vg.Point{X: at.X + scale*vg.Length(arg.X), Y: at.Y - scale*vg.Length(arg.Y)}
		}
		switch s.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(p[0])
		case sfnt.SegmentOpLineTo:
			path.Line(p[0])
		case sfnt.SegmentOpQuadTo: // PDF has only cubics
			pull := p[0].Scale(2.0 / 3)
			path.CubeTo(pull.Add(pen.Scale(1.0/3)), pull.Add(p[1].Scale(1.0/3)), p[1])
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(p[0], p[1], p[2])
		}
		pen = path[len(path)-1].Pos
	}
	return path
}
