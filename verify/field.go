package verify

import (
	"math"
	"slices"

	"example.org/costogo/grid"
)

// A Field holds the largest value that a measure took at each node, or NaN where it was not taken. Of a grid
// with more than [MaxField] nodes it keeps only some, each with the largest value of those nearest to it.
type Field struct {
	Grid   grid.Grid
	Values []float64

	// nearest[d][i] is the field's node nearest to node i of the measured grid, on axis d. It is nil if the grids are the
	// same.
	nearest [][]int32
}

// MaxField is the most nodes of a [Field], and about the most states of an [Errors]: more than a picture shows.
const MaxField = 1 << 18

func newField(g grid.Grid) *Field {
	f := &Field{Grid: g}
	kept := g.Whole()
	for kept.Len() > MaxField {
		longest := slices.Index(kept.Shape, slices.Max(kept.Shape))
		kept.Shape[longest] = kept.Shape[longest] * 9 / 10
	}
	if kept.Len() < g.Len() {
		picks := make([][]int, len(g))
		f.nearest = make([][]int32, len(g))
		for d, axis := range g {
			picks[d] = grid.Spread(axis.Len(), kept.Shape[d])
			for i := range axis.Len() {
				f.nearest[d] = append(f.nearest[d], int32(math.Round(float64(i)*float64(kept.Shape[d]-1)/float64(axis.Len()-1))))
			}
		}
		f.Grid = g.Pick(picks)
	}
	f.Values = slices.Repeat([]float64{math.NaN()}, kept.Len())
	return f
}

// raise records a value at a node of the measured grid, keeping the maximum.
func (f *Field) raise(node int, value float64) {
	if f.nearest != nil {
		rest, stride := node, 1
		node = 0
		for d, along := range slices.Backward(f.nearest) {
			node += int(along[rest%len(along)]) * stride
			rest /= len(along)
			stride *= f.Grid[d].Len()
		}
	}
	if value > f.Values[node] || math.IsNaN(f.Values[node]) {
		f.Values[node] = value
	}
}
