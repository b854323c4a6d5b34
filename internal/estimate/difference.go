package estimate

import (
	"context"
	"math"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A Difference is how far one solution is from another, at its own stored nodes.
type Difference struct {
	field     []float64 // 0 where either is infinite
	undecided grid.Set  // where just one is

	// Over the range:
	Most     float64
	Typical  float64 // the square of the mean root, which a few large differences do not sway
	Disputed float64 // the fraction of undecided nodes
}

// Compare measures how far s is from other.
func Compare(ctx context.Context, s, other *iterate.Solution) (Difference, error) {
	d := Difference{field: s.T.Layout.New()}
	d.undecided.Grow(uint32(len(d.field)))
	err := other.T.ForNodesOf(ctx, s.T.Layout, func(w *bellman.Workspace, first, _ int) {
		for lane, v := range w.Values(other.V) {
			switch own := s.V.At(first + lane); {
			case w.IsBeyond(lane): // a coarser box may reach one cell further
				d.field[first+lane] = -1
			case own < stencil.Finite && v < stencil.Finite:
				d.field[first+lane] = math.Abs(own - v)
			case own < stencil.Finite || v < stencil.Finite:
				d.undecided.Set(uint32(first + lane))
			}
		}
	})
	var roots, finite, disputed, nodes float64
	for first, end := range s.Rows {
		for i := first; i < end; i++ {
			if d.field[i] > d.Most {
				d.Most = d.field[i]
			}
			if d.undecided.Contains(uint32(i)) {
				disputed++
			} else if s.V.IsFinite(i) && d.field[i] >= 0 {
				roots += math.Sqrt(d.field[i])
				finite++
			}
		}
		nodes += float64(end - first)
	}
	vec.Max(d.field, d.field, vec.Zero)
	d.Typical, d.Disputed = math.Pow(roots/max(finite, 1), 2), disputed/nodes
	return d, err
}

// prolong shows use the multilinear interpolant of a field on from's mesh at the stored nodes of to's.
func prolong(ctx context.Context, field []float64, from, to *bellman.Operator, use func(first int, values []float64)) error {
	return from.ForNodesOf(ctx, to.Layout, func(w *bellman.Workspace, first, end int) {
		w.Locate()
		use(first, w.Linear(field)[:end-first])
	})
}

// dilate replaces each entry of a field by the largest around it. Entries further
// than one node away fade: a smeared jump may lie several cells from the true one.
func dilate(T *bellman.Operator, field []float64) {
	m, outer := T.Mesh, T.Layout.Len()
	for d, stride := range T.Layout.Strides() {
		// The lines along the axis lie side by side in slabs, and a task takes up to a batch of them.
		count, slab := outer/stride, outer
		outer = stride
		if m.Exact[d] {
			continue
		}
		across := (stride + vec.Batch - 1) / vec.Batch
		entries := [2]int{m.Range.Start[d], m.Box[d].Len() - m.Range.Start[d] - m.Range.Shape[d]}
		T.Pool.For(T.Layout.Len()/slab*across, func(_, task int) {
			first := task % across * vec.Batch
			dilateLines(field[task/across*slab+first:], count, stride, min(vec.Batch, stride-first), entries)
		})
	}
}

// dilateLines dilates width adjacent lines of count nodes, forwards and then backwards.
// Each way enters the range after entries nodes. Nothing is carried in from
// beyond, where the edge of the box makes errors that no path from the range meets.
func dilateLines(field []float64, count, stride, width int, entries [2]int) {
	const fade = 0.5
	var before, carried [vec.Batch]float64
	for way, step := range [...]int{stride, -stride} {
		clear(before[:width])
		clear(carried[:width])
		for i, first := 0, max(-step, 0)*(count-1); i < count; i, first = i+1, first+step {
			if i == entries[way] {
				clear(carried[:width])
			}
			for j, own := range field[first:][:width] {
				carried[j] *= fade
				if before[j] > carried[j] {
					carried[j] = before[j]
				}
				if carried[j] > own {
					field[first+j] = carried[j]
				}
				before[j] = own
			}
		}
	}
}
