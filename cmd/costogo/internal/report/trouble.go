package report

import (
	"image/color"
	"maps"
	"math"
	"slices"
	"sort"

	"example.org/costogo/grid"
	"example.org/costogo/internal/chart"
)

// A Trouble is an error or a violation, measured at many states.
type Trouble struct {
	Name, Title, Label string
	States             []string // their names
	// Values are NaN where nothing was measured, and infinite for a failure without a magnitude.
	Values []float64
	// Coordinate returns that of state d at which value i was taken.
	Coordinate func(i, d int) float64
	Kind       Kind
	Worst      []float64 // a state to mark, or nil
}

// A Kind says what a negative value of a [Trouble] means.
type Kind uint8

// The kinds of trouble.
const (
	Excess   Kind = iota // no error: drawn as 0, so that it does not set the colour scale
	Margin               // the margin by which a check holds
	TwoSided             // as bad as a positive one
)

// TroubleLegend says how to read the pictures of a [Trouble].
const TroubleLegend = "Each point shows the worst value found there, over all other states; grey is where nothing was measured. " +
	"A black dot marks the worst state, and pink dots mark faults that have no size, such as a NaN or a run that fails."

// OnGrid is the [Trouble].Coordinate of values at the nodes of g.
func OnGrid(g grid.Grid) func(i, d int) float64 {
	strides := g.Strides()
	return func(i, d int) float64 { return g[d].At(i / strides[d] % g[d].Len()) }
}

// Pictures maps the values on pairs of axes that together cover every state. A pixel shows the worst of its values, so
// that a single bad node is visible on any grid.
func (t Trouble) Pictures() []Picture {
	n := len(t.States)
	if len(t.Values) == 0 {
		return nil
	}
	if n == 1 {
		return []Picture{{t.Name, t.along()}}
	}
	var pictures []Picture
	for d := 0; d < n; d += 2 {
		a := min(d, n-2)
		name := t.Name
		if n > 2 {
			name += "-" + t.States[a] + "-" + t.States[a+1]
		}
		pictures = append(pictures, Picture{name, t.over(a, a+1)})
	}
	return pictures
}

var sizeless = color.NRGBA{R: 230, G: 20, B: 160, A: 255}

func (t Trouble) along() chart.Panel {
	x := t.bins(0, resolution)
	z, faults := t.gather(len(x), func(i int) int { return nearest(x, t.Coordinate(i, 0)) })
	marks := chart.Line{Color: sizeless, Style: chart.Dots}
	worst := chart.Line{Color: color.Black, Style: chart.Dots}
	for _, bin := range faults {
		marks.X, marks.Y = append(marks.X, x[bin]), append(marks.Y, 0)
	}
	if t.Worst != nil {
		worst.X = t.Worst
		worst.Y = []float64{z[nearest(x, t.Worst[0])]}
	}
	return chart.Panel{Title: t.Title, XLabel: t.States[0], YLabel: t.Label, Lines: []chart.Line{{X: x, Y: z}, marks, worst}}
}

func (t Trouble) over(a, b int) chart.Panel {
	// About four scattered values to a bin leave few bins empty.
	count := min(max(int(math.Sqrt(float64(len(t.Values))/4)), 4), resolution)
	x, y := t.bins(a, count), t.bins(b, count)
	z, faults := t.gather(len(x)*len(y), func(i int) int {
		return nearest(x, t.Coordinate(i, a))*len(y) + nearest(y, t.Coordinate(i, b))
	})
	marks := chart.Line{Color: sizeless, Style: chart.Dots}
	worst := chart.Line{Color: color.Black, Style: chart.Dots}
	for _, i := range grid.Spread(len(faults), resolution) {
		marks.X = append(marks.X, x[faults[i]/len(y)])
		marks.Y = append(marks.Y, y[faults[i]%len(y)])
	}
	if t.Worst != nil {
		worst.X, worst.Y = []float64{t.Worst[a]}, []float64{t.Worst[b]}
	}
	return chart.Panel{
		Title: t.Title, XLabel: t.States[a], YLabel: t.States[b], Lines: []chart.Line{marks, worst},
		Heat: &chart.Heat{X: x, Y: y, Z: z, Label: t.Label, Signed: true},
	}
}

// bins returns the centres of bins along state d: the coordinates themselves if they lie
// on a grid that a picture can show, and otherwise that many, evenly spaced.
func (t Trouble) bins(d, count int) []float64 {
	lo, hi, distinct := math.Inf(1), math.Inf(-1), map[float64]bool{}
	for i := range t.Values {
		x := t.Coordinate(i, d)
		lo, hi = min(lo, x), max(hi, x)
		if len(distinct) <= resolution {
			distinct[x] = true
		}
	}
	switch n := len(distinct); {
	case n == 1:
		pad := max(math.Abs(lo), 1) / 10
		return []float64{lo - pad, lo, lo + pad}
	case n <= resolution && (len(t.States) == 1 || 2*n <= len(t.Values)):
		return slices.Sorted(maps.Keys(distinct))
	}
	return grid.Span(lo, hi, count)
}

// gather returns the worst finite value in each bin, and the bins with an infinite one.
func (t Trouble) gather(bins int, binOf func(i int) int) (worst []float64, faults []int) {
	worst = slices.Repeat([]float64{math.NaN()}, bins)
	for i, z := range t.Values {
		if t.Kind == Excess {
			z = max(z, 0)
		}
		if math.IsNaN(z) || math.IsInf(z, -1) && t.Kind == Margin {
			continue
		}
		switch bin := binOf(i); {
		case math.IsInf(z, 0):
			faults = append(faults, bin)
		case math.IsNaN(worst[bin]), t.Kind == TwoSided && math.Abs(z) > math.Abs(worst[bin]), t.Kind != TwoSided && z > worst[bin]:
			worst[bin] = z
		}
	}
	slices.Sort(faults)
	return worst, slices.Compact(faults)
}

func nearest(centres []float64, x float64) int {
	return sort.Search(len(centres)-1, func(i int) bool { return centres[i]+centres[i+1] > 2*x })
}
