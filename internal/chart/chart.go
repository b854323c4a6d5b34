// Package chart draws line plots and heat maps with gonum/plot. A figure is plain
// data, in which numbers that are not finite are gaps and text is never markup.
package chart

import (
	"bytes"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.org/costogo/internal/atomicfile"
)

// A Figure is a grid of panels, filled row by row.
type Figure struct {
	Title   string
	Columns int // 0 puts all panels in one row
	Panels  []Panel
}

// A Panel is one pair of axes: lines, over a heat map if it has one.
type Panel struct {
	Title, XLabel, YLabel string
	LogY                  bool // for lines alone; values that are not positive are gaps
	LegendBelow           bool // at the bottom right, not the top right
	Heat                  *Heat
	Lines                 []Line
}

const (
	panelWidth  = 12 * vg.Centimeter
	panelHeight = 9 * vg.Centimeter
	gap         = 4 * vg.Millimeter
	titleHeight = 9 * vg.Millimeter
)

// Save writes the figure in the format that the path's extension names.
func (f Figure) Save(path string) error {
	var picture bytes.Buffer
	if err := f.Write(&picture, strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))); err != nil {
		return err
	}
	return atomicfile.Write(path, picture.Bytes())
}

// Write draws the figure as "png", "svg" or "pdf".
func (f Figure) Write(w io.Writer, format string) error {
	tiles := draw.Tiles{Cols: f.Columns, PadX: gap, PadY: gap, PadLeft: gap, PadRight: gap, PadTop: gap, PadBottom: gap}
	if tiles.Cols == 0 {
		tiles.Cols = max(len(f.Panels), 1)
	}
	tiles.Rows = (len(f.Panels) + tiles.Cols - 1) / tiles.Cols
	if f.Title != "" {
		tiles.PadTop += titleHeight
	}
	canvas, err := newCanvas(panelWidth*vg.Length(tiles.Cols), panelHeight*vg.Length(tiles.Rows)+tiles.PadTop, format)
	if err != nil {
		return err
	}
	page := draw.New(canvas)
	if f.Title != "" {
		style := newPlot().Title.TextStyle
		style.Font.Size = 13
		page.FillText(style, vg.Point{X: page.Center().X, Y: page.Max.Y - gap}, f.Title)
	}
	for i, panel := range f.Panels {
		panel.draw(tiles.At(page, i%tiles.Cols, i/tiles.Cols))
	}
	_, err = canvas.WriteTo(w)
	return err
}

func (panel Panel) draw(c draw.Canvas) {
	p := newPlot()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = wrap(panel.Title), panel.XLabel, panel.YLabel
	p.Legend.Top, p.Legend.XOffs, p.Legend.Padding = !panel.LegendBelow, -vg.Millimeter, vg.Millimeter
	if panel.Heat != nil {
		panel.drawOverHeat(p, c)
		return
	}
	rules := plotter.NewGrid()
	rules.Vertical.Color, rules.Horizontal.Color = color.Gray{Y: 230}, color.Gray{Y: 230}
	p.Add(rules)
	addLines(p, panel.Lines, panel.LogY)
	p.Y.Min, p.Y.Max = spread(p.Y.Min, p.Y.Max)
	margin := (p.Y.Max - p.Y.Min) / 40 // so that a line at a limit does not hide on the axis
	if panel.LogY {
		p.Y.Tick.Marker, margin = decades{}, max(margin, 0.3)
	}
	p.Y.Min, p.Y.Max = p.Y.Min-margin, p.Y.Max+margin
	p.X.Min, p.X.Max = spread(p.X.Min, p.X.Max)
	p.Draw(c)
}

// wrap breaks a title that is too wide for its panel after its commas.
func wrap(title string) string {
	const letters = 48
	var lines []string
	for part := range strings.SplitAfterSeq(title, ", ") {
		if n := len(lines); n > 0 && utf8.RuneCountInString(lines[n-1]+part) <= letters {
			lines[n-1] += part
		} else {
			lines = append(lines, part)
		}
	}
	return strings.Join(lines, "\n")
}

func newPlot() *plot.Plot {
	p := plot.New()
	sans := func(size vg.Length) font.Font { return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size} }
	p.Title.TextStyle.Font, p.Legend.TextStyle.Font, p.Title.Padding = sans(11), sans(9), 2*vg.Millimeter
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font, axis.Tick.Marker, axis.Padding = sans(10), sans(9), roundTicks{}, 0
	}
	return p
}

// spread returns a range that can be drawn: it widens one that is empty, or no more than rounding.
func spread(lo, hi float64) (float64, float64) {
	size := max(math.Abs(lo), math.Abs(hi))
	switch {
	case lo > hi || size < 1e-300:
		return -1, 1
	case hi-lo <= 1e-12*size:
		return lo - size/10, hi + size/10
	}
	return lo, hi
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
