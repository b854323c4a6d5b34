package formula

import (
	"fmt"
	"math"
	"sort"

	"example.org/costogo/grid"
)

// MaxAxes is the most axes of a [Lookup].
const MaxAxes = maxArgs

// A Lookup is a table of data that formulas call as a function. It is
// multilinear between its nodes, and NaN outside them.
type Lookup struct {
	Name   string
	Axes   [][]float64 // each with at least two increasing nodes
	Values []float64   // finite; the first axis is slowest
}

// A place is a point of an axis: the fraction t of the way from node cell to the next.
type place struct {
	cell int
	t    float64
}

// find returns the place of x, with t NaN outside the axis.
func find(axis []float64, x float64) (p place) {
	p.cell = sort.Search(len(axis)-2, func(i int) bool { return x < axis[i+1] })
	p.t = (x - axis[p.cell]) / (axis[p.cell+1] - axis[p.cell])
	if p.t < -grid.Snap || p.t > 1+grid.Snap {
		p.t = math.NaN()
	} else if p.t < 0 || p.t > 1 {
		p.t = math.Round(p.t)
	}
	return p
}

func (l *Lookup) locate(x [maxArgs]float64) (places [maxArgs]place) {
	for j, axis := range l.Axes {
		places[j] = find(axis, x[j])
	}
	return places
}

func (l *Lookup) at(x [maxArgs]float64) float64 {
	places := l.locate(x)
	return l.blend(&places, 0, 0)
}

// blend interpolates along axis j and those after it, within a block of the values.
func (l *Lookup) blend(places *[maxArgs]place, j, block int) float64 {
	p := places[j]
	i := block*len(l.Axes[j]) + p.cell
	switch len(l.Axes) - j {
	case 1:
		return p.mix(l.Values[i], l.Values[i+1])
	case 2: // spelt out, for speed
		q, row := places[j+1], len(l.Axes[j+1])
		v := l.Values[i*row+q.cell:]
		return p.mix(q.mix(v[0], v[1]), q.mix(v[row], v[row+1]))
	}
	return p.mix(l.blend(places, j+1, i), l.blend(places, j+1, i+1))
}

func (p place) mix(low, high float64) float64 { return (1-p.t)*low + p.t*high }

// outside says which coordinate of x lies outside the data.
func (l *Lookup) outside(x [maxArgs]float64) string {
	places, j := l.locate(x), 0
	for j < len(l.Axes)-1 && !math.IsNaN(places[j].t) {
		j++
	}
	axis, which := l.Axes[j], ""
	if len(l.Axes) > 1 {
		which = fmt.Sprintf(" on axis %d", j+1)
	}
	return fmt.Sprintf("asks lookup %s at %.12g%s, outside its data, which run from %g to %g",
		l.Name, x[j], which, axis[0], axis[len(axis)-1])
}

// AtEach sets dst to the lookup at a batch of points, as an [Evaluator] gives them: a column for each axis.
func (l *Lookup) AtEach(dst []float64, args [MaxAxes][]float64) {
	const block = 8
	var places [block][maxArgs]place
	for from := 0; from < len(dst); from += block {
		for j, axis := range l.Axes {
			if from >= len(args[j]) {
				continue // uniform, and already placed
			}
			p := places[block-1][j]
			for i, x := range args[j][from : from+block] {
				// Neighbouring nodes mostly fall in the same cell.
				if low, high := axis[p.cell], axis[p.cell+1]; low <= x && x < high {
					p.t = (x - low) / (high - low)
				} else {
					p = find(axis, x)
				}
				places[i][j] = p
			}
		}
		for i := range places {
			dst[from+i] = l.blend(&places[i], 0, 0)
		}
	}
}
