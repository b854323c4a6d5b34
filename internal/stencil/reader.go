package stencil

import (
	"example.org/costogo/grid"
	"example.org/costogo/internal/vec"
)

// A Reader interpolates stored values at batches of positions, which come from
// [Layout.Locate], one column per axis. It serves one goroutine.
type Reader struct {
	*Layout
	weights []float64 // four columns for each axis
	first   []float64 // the stored node at which each point's stencil begins
	zero    []float64
	terms   []float64 // a column for each axis that is summed outside the kernels
}

// NewReader returns a reader for storage in this layout.
func (l *Layout) NewReader() *Reader {
	column := func(count int) []float64 { return make([]float64, count*vec.Batch) }
	return &Reader{l, column(4 * len(l.axes)), column(1), column(1), column(len(l.axes) + 1)}
}

// Values sets dst to the interpolant by the layout's method, which is multilinear
// in the given cells; see [Layout.RoughCells].
func (r *Reader) Values(dst, stored []float64, s [][]float64, rough grid.Set) {
	if r.Method == Multilinear {
		r.Linear(dst, stored, s)
		return
	}
	r.cubic(dst, stored, s)
	if len(rough) == 0 {
		return
	}
	n := len(dst)
	cells, column := r.first[:n], r.terms[:n]
	clear(cells)
	for d, stride := range r.strides {
		r.cell(column, d, s[d])
		vec.Fill(r.weights[:vec.Lanes], float64(stride))
		vec.MulAdd(cells, column, r.weights[:vec.Lanes], cells)
	}
	var lanes [vec.Batch]uint8
	count := 0
	for i, cell := range cells {
		if rough.Contains(uint32(cell)) {
			lanes[count] = uint8(i)
			count++
		}
	}
	if count > 0 {
		linear := r.terms[len(r.axes)*vec.Batch:][:n]
		r.Linear(linear, stored, s)
		for _, i := range lanes[:count] {
			dst[i] = linear[i]
		}
	}
}

// cell sets dst to the cell of each position on axis d.
func (r *Reader) cell(dst []float64, d int, s []float64) {
	last := r.weight(d, 3, vec.Lanes)
	vec.Fill(last, r.last[d])
	vec.Floor(dst, s)
	vec.Min(dst, dst, last)
}

func (r *Reader) weight(d, k, n int) []float64 { return r.weights[(4*d+k)*vec.Batch:][:n] }

// Linear sets dst to the multilinear interpolant.
func (r *Reader) Linear(dst, stored []float64, s [][]float64) {
	n, outer := len(dst), len(r.axes)-vec.LinearAxes
	if outer <= 0 {
		vec.Linear(dst, stored, r.zero, s, r.last, r.strides)
		return
	}
	first := r.first[:n]
	clear(first)
	for d := range outer {
		low, high, stride := r.weight(d, 0, n), r.weight(d, 1, n), r.weight(d, 2, vec.Lanes)
		vec.Fill(stride, float64(r.strides[d]))
		r.cell(low, d, s[d])
		vec.MulAdd(first, low, stride, first)
		vec.Sub(high, s[d], low)
		vec.Sub(low, vec.One, high)
	}
	r.sum(dst, stored, 0, outer, 2, func(dst, stored []float64) {
		vec.Linear(dst, stored, first, s[outer:], r.last[outer:], r.strides[outer:])
	})
}

func (r *Reader) cubic(dst, stored []float64, s [][]float64) {
	first := r.first[:len(dst)]
	clear(first)
	for d := range r.axes {
		a, weights, stride := &r.axes[d], r.weights[4*d*vec.Batch:], float64(r.strides[d])
		if a.buckets == nil && len(a.ends) >= 4 {
			vec.CubicWeights(weights, first, s[d][:len(dst)], float64(len(a.ends)-4), stride)
		} else {
			a.lagrange(weights, first, s[d], stride)
		}
	}
	outer := max(len(r.axes)-vec.CubicAxes, 0)
	r.sum(dst, stored, 0, outer, 4, func(dst, stored []float64) {
		vec.Cubic(dst, stored, first, r.weights[4*outer*vec.Batch:], r.strides[outer:])
	})
}

// sum weighs the results of inner over the stencil's nodes on axes d to outer − 1.
func (r *Reader) sum(dst, stored []float64, d, outer, nodes int, inner func(dst, stored []float64)) {
	if d == outer {
		inner(dst, stored)
		return
	}
	term := r.terms[d*vec.Batch:][:len(dst)]
	clear(dst)
	for k := range nodes {
		r.sum(term, stored[k*r.strides[d]:], d+1, outer, nodes, inner)
		vec.MulAdd(dst, r.weight(d, k, len(dst)), term, dst)
	}
}

// stencil returns the first of the stored nodes that cubic interpolation uses in a cell, and their number.
func (a *axis) stencil(cell int) (first, count int) {
	count = min(4, len(a.ends))
	return min(max(cell-1, 0), len(a.ends)-count), count
}

// lagrange is [vec.CubicWeights] for an axis that is uneven, or has fewer than four nodes.
func (a *axis) lagrange(weights, first, s []float64, stride float64) {
	for i := range first {
		cell := min(int(s[i]), len(a.ends)-2)
		t := s[i] - float64(cell)
		x := (1-t)*a.ends[cell] + t*a.ends[cell+1]
		start, count := a.stencil(cell)
		first[i] += float64(start) * stride
		nodes := a.ends[start : start+count]
		for k, own := range nodes {
			above, below := 1.0, 1.0
			for j, other := range nodes {
				if j != k {
					above, below = above*(x-other), below*(own-other)
				}
			}
			weights[k*vec.Batch+i] = above / below
		}
		for k := count; k < 4; k++ {
			weights[k*vec.Batch+i] = 0
		}
	}
}
