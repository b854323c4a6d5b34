package grid

import (
	"iter"
	"slices"
)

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

// Blocks cuts w into windows of at most size nodes, each a run of consecutive ones.
// It yields them in order, with the number that their first node has within w.
func (w Window) Blocks(size int) iter.Seq2[int, Window] {
	// A block takes whole axes from the last, and some layers of the first that does not fit.
	cut, layer := len(w.Shape)-1, 1
	for ; cut > 0 && layer*w.Shape[cut] <= size; cut-- {
		layer *= w.Shape[cut]
	}
	return func(yield func(int, Window) bool) {
		for first := 0; first < w.Len(); {
			block := Window{slices.Clone(w.Start), slices.Clone(w.Shape)}
			for d, rest := cut, first/layer; d >= 0; d-- {
				block.Start[d] += rest % w.Shape[d]
				block.Shape[d] = 1
				rest /= w.Shape[d]
			}
			block.Shape[cut] = min(max(size/layer, 1), w.Start[cut]+w.Shape[cut]-block.Start[cut])
			if !yield(first, block) {
				return
			}
			first += block.Len()
		}
	}
}

// Whole returns the window that holds every node.
func (g Grid) Whole() Window { return Window{make([]int, len(g)), g.Shape()} }

// Holds reports whether w is a window of g, with at least one node.
func (g Grid) Holds(w Window) bool {
	if len(w.Start) != len(g) || len(w.Shape) != len(g) {
		return false
	}
	for d, a := range g {
		if w.Start[d] < 0 || w.Shape[d] < 1 || w.Start[d]+w.Shape[d] > a.Len() {
			return false
		}
	}
	return true
}

// Crop returns the grid of the nodes in w. To interpolate on it, w must hold
// every wrapped axis whole and at least two nodes of the others.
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

// Extract returns the entries of data, one per node of g, that lie in w. If they are
// consecutive it returns that part of data itself, and if data is nil, nil.
func Extract[T float64 | ~uint8](g Grid, w Window, data []T) []T {
	if data == nil {
		return nil
	}
	first, last := 0, 0
	for d, stride := range g.Strides() {
		first += w.Start[d] * stride
		last += (w.Start[d] + w.Shape[d] - 1) * stride
	}
	if last-first+1 == w.Len() {
		return data[first : last+1 : last+1]
	}
	part := make([]T, w.Len())
	for to, from := range g.Rows(w) {
		copy(part[to:to+w.Shape[len(g)-1]], data[from:])
	}
	return part
}
