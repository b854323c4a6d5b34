package verify

import (
	"math"
	"slices"
	"testing"

	"example.org/costogo/grid"
)

func TestAThinnedFieldKeepsOneBadNodeNearItsPlace(t *testing.T) {
	long, _ := grid.Even(0, 1, 2001, grid.Open)
	short, _ := grid.Even(0, 1, 301, grid.Open)
	g, bad := grid.Grid{long, short}, 1237*301+58
	f := newField(g)
	for node := range g.Len() {
		f.raise(node, 0)
	}
	f.raise(bad, 1)
	if len(f.Values) > MaxField || slices.ContainsFunc(f.Values, math.IsNaN) {
		t.Fatalf("it has %d nodes, or some have no value", len(f.Values))
	}
	for d, x := range f.Grid.Node(slices.Index(f.Values, 1)) {
		if cell := 1 / float64(f.Grid[d].Cells()); math.Abs(x-g.Node(bad)[d]) > cell {
			t.Errorf("axis %d: it is shown at %g, and lies at %g", d, x, g.Node(bad)[d])
		}
	}
}
