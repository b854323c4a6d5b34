package grid

import (
	"iter"

	"github.com/kelindar/bitmap"
)

// A Grid is the product of its axes. Nodes are numbered with the first axis
// slowest: node (i₀, i₁, i₂) is number (i₀·n₁ + i₁)·n₂ + i₂.
type Grid []Axis

// A Set is a set of node numbers.
type Set = bitmap.Bitmap

// Len returns the number of nodes.
func (g Grid) Len() int { return g.Whole().Len() }

// Shape returns the number of nodes on each axis.
func (g Grid) Shape() []int {
	shape := make([]int, len(g))
	for d, a := range g {
		shape[d] = a.Len()
	}
	return shape
}

// Strides returns, for each axis, the difference in number between neighbours along it.
func (g Grid) Strides() []int {
	strides := make([]int, len(g))
	for d, stride := len(g)-1, 1; d >= 0; d-- {
		strides[d] = stride
		stride *= g[d].Len()
	}
	return strides
}

// Node returns the coordinates of node number i.
func (g Grid) Node(i int) []float64 {
	x := make([]float64, len(g))
	for d := len(g) - 1; d >= 0; d-- {
		x[d] = g[d].nodes[i%g[d].Len()]
		i /= g[d].Len()
	}
	return x
}

// Contains reports whether x has a coordinate for each axis, which contains it.
func (g Grid) Contains(x []float64) bool {
	if len(x) != len(g) {
		return false
	}
	for d, a := range g {
		if !a.Contains(x[d]) {
			return false
		}
	}
	return true
}

// A Window is a box of nodes: Shape[d] of them along axis d, from number Start[d].
type Window struct {
	Start, Shape []int
}

// Len returns the number of nodes in the window.
func (w Window) Len() int {
	n := 1
	for _, count := range w.Shape {
		n *= count
	}
	return n
}

// Whole returns the window that holds every node.
func (g Grid) Whole() Window { return Window{make([]int, len(g)), g.Shape()} }

// Crop returns the grid of the nodes in w, which must hold every wrapped axis
// whole and at least two nodes of the others.
func (g Grid) Crop(w Window) Grid {
	part := make(Grid, len(g))
	for d, a := range g {
		if w.Shape[d] < a.Len() {
			a.nodes = a.nodes[w.Start[d] : w.Start[d]+w.Shape[d]]
			a.max = a.nodes[len(a.nodes)-1]
		}
		part[d] = a
	}
	return part
}

// Rows yields, for each run of w along the last axis, the number of its first
// node within the window and within the grid.
func (g Grid) Rows(w Window) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		last, strides := len(g)-1, g.Strides()
		for row := range w.Len() / w.Shape[last] {
			first := w.Start[last]
			for d, rest := last-1, row; d >= 0; d-- {
				first += (w.Start[d] + rest%w.Shape[d]) * strides[d]
				rest /= w.Shape[d]
			}
			if !yield(row*w.Shape[last], first) {
				return
			}
		}
	}
}

// Extract returns the entries of data, one per node of g, that lie in w.
// It returns data itself if that is all of them, or if data is nil.
func Extract[T float64 | ~uint8](g Grid, w Window, data []T) []T {
	if data == nil || w.Len() == len(data) {
		return data
	}
	part := make([]T, w.Len())
	for to, from := range g.Rows(w) {
		copy(part[to:to+w.Shape[len(g)-1]], data[from:])
	}
	return part
}
