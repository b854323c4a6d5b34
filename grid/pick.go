package grid

import (
	"iter"
	"math"
	"sort"
)

// Spread returns at most count of the numbers below n, evenly spread, with the first and the last.
func Spread(n, count int) []int {
	picks := make([]int, min(n, count))
	for i := 1; i < len(picks); i++ {
		picks[i] = int(math.Round(float64(i) * float64(n-1) / float64(len(picks)-1)))
	}
	return picks
}

// Pick returns the grid of some of g's nodes. picks holds their increasing numbers along
// each axis, which begin with 0 if it wraps. To interpolate on it, each axis needs two.
func (g Grid) Pick(picks [][]int) Grid {
	part := make(Grid, len(g))
	for d, a := range g {
		if part[d] = a; len(picks[d]) == a.Len() {
			continue
		}
		part[d].nodes, part[d].even = make([]float64, len(picks[d])), false
		for i, node := range picks[d] {
			part[d].nodes[i] = a.nodes[node]
		}
		if a.edge != Wrap {
			part[d].max = a.nodes[picks[d][len(picks[d])-1]]
		}
	}
	return part
}

// Picked yields, for each node of [Grid.Pick] that lies in w, its number within w and its number among those picked.
func (w Window) Picked(picks [][]int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		var visit func(d, within, among int) bool
		visit = func(d, within, among int) bool {
			if d == len(picks) {
				return yield(within, among)
			}
			for i := sort.SearchInts(picks[d], w.Start[d]); i < len(picks[d]) && picks[d][i] < w.Start[d]+w.Shape[d]; i++ {
				if !visit(d+1, within*w.Shape[d]+picks[d][i]-w.Start[d], among*len(picks[d])+i) {
					return false
				}
			}
			return true
		}
		visit(0, 0, 0)
	}
}
