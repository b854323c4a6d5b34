package interp

import (
	"fmt"
	"math"

	"example.org/costogo/grid"
	"example.org/costogo/internal/vec"
)

// A Table interpolates values given at the nodes of a grid. It is safe for concurrent use.
type Table struct {
	layout *Layout
	stored []float64
	rough  grid.Set
}

// New returns the interpolant of values, one per node of g. They may be +Inf.
func New(g grid.Grid, values []float64, m Method) (*Table, error) {
	if len(g) == 0 || len(values) == 0 || len(values) != g.Len() {
		return nil, fmt.Errorf("interp: %d values for a grid of shape %v", len(values), g.Shape())
	}
	t := &Table{layout: NewLayout(g, m)}
	t.stored = t.layout.Store(values)
	if m == Cubic {
		t.rough = t.layout.RoughCells(t.stored, Kinks(g, values))
	}
	return t, nil
}

// At returns the value at x, after wraps and clamps. It is +Inf if a node with a
// positive weight is, and NaN if x lies beyond an open or walled edge, or has not one coordinate for each axis.
func (t *Table) At(x ...float64) float64 { return t.AtEach([][]float64{x})[0] }

// AtEach is [Table.At] for many points, and much faster than as many calls.
func (t *Table) AtEach(points [][]float64) []float64 {
	l, r := t.layout, t.layout.NewReader()
	values := make([]float64, vec.Pad(len(points)))
	s := make([][]float64, len(l.Grid))
	for start := 0; start < len(points); start += vec.Batch {
		batch := points[start:min(start+vec.Batch, len(points))]
		dst, stray := values[start:][:vec.Pad(len(batch))], false
		for d := range s {
			s[d] = append(s[d][:0], dst...)
			for i := range s[d] {
				s[d][i] = math.NaN()
				if x := batch[min(i, len(batch)-1)]; len(x) == len(s) {
					s[d][i] = x[d]
				}
			}
			outside, nan := l.Locate(d, s[d], s[d])
			stray = stray || outside || nan
		}
		r.Values(dst, t.stored, s, t.rough)
		for i, x := range batch {
			if dst[i] > Finite {
				dst[i] = math.Inf(1)
			}
			for d := 0; stray && d < len(s); d++ {
				if len(x) != len(s) || !l.Grid[d].Contains(l.Grid[d].Confine(x[d])) {
					dst[i] = math.NaN()
				}
			}
		}
	}
	return values[:len(points)]
}
