package grid

import (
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
