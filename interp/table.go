package interp

import (
	"errors"
	"fmt"
	"math"

	"example.org/costogo/grid"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A Table interpolates values given at the nodes of a grid. It is safe for concurrent use.
type Table struct {
	layout   *stencil.Layout
	stored   []float64
	rough    grid.Set
	isLinear bool // whatever the layout's method
}

// New returns the interpolant of values, one per node of g. They may be +Inf.
func New(g grid.Grid, values []float64, m Method) (*Table, error) {
	if len(values) != g.Len() {
		return nil, fmt.Errorf("interp: %d values for a grid of shape %v", len(values), g.Shape())
	}
	return Build(g, m, func(own []float64) error {
		copy(own, values)
		return nil
	})
}

// Build is [New] for values too many to hold twice: fill sets them in the table's own storage.
func Build(g grid.Grid, m Method, fill func(values []float64) error) (*Table, error) {
	if len(g) == 0 || g.Len() == 0 || fill == nil {
		return nil, errors.New("interp: there are no nodes, or no values")
	}
	t := &Table{layout: stencil.NewLayout(g, stencil.Method(m))}
	t.stored = t.layout.New()
	if err := fill(t.stored[:g.Len()]); err != nil {
		return nil, err
	}
	var kinks grid.Set
	if m == Cubic {
		kinks = stencil.Kinks(g, t.stored[:g.Len()])
	}
	t.layout.Wrap(t.stored)
	t.rough = t.layout.RoughCells(t.stored, kinks)
	return t, nil
}

// Multilinear returns the multilinear interpolant of the same values, which it shares.
func (t *Table) Multilinear() *Table {
	return &Table{layout: t.layout, stored: t.stored, isLinear: true}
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
		if t.isLinear {
			r.Linear(dst, t.stored, s)
		} else {
			r.Values(dst, t.stored, s, t.rough)
		}
		for i, x := range batch {
			if dst[i] > stencil.Finite {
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
