package verify

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
)

// defaultTolerance is the fraction of the largest value below which values count as equal. It is the solver's default
// distance from the fixed point.
const defaultTolerance = 1e-8

// partRows is the most states that are worked on at a time: enough for every thread, in a few megabytes.
const partRows = 1 << 14

// blocks yields the states of all nodes of g, a bounded number at a time, with the number of the first.
func blocks(g grid.Grid) iter.Seq2[int, [][]float64] {
	lists := make([][]float64, len(g))
	for d, axis := range g {
		lists[d] = axis.Nodes()
	}
	return func(yield func(int, [][]float64) bool) {
		for first, total := 0, g.Len(); first < total; first += partRows {
			if !yield(first, combinations(lists, first, min(partRows, total-first))) {
				return
			}
		}
	}
}

// combinations returns count rows of the Cartesian product of the lists, from row first, with the first list slowest.
func combinations(lists [][]float64, first, count int) [][]float64 {
	rows := newRows(count, len(lists))
	for i, row := range rows {
		for d, rest := len(lists)-1, first+i; d >= 0; d-- {
			row[d] = lists[d][rest%len(lists[d])]
			rest /= len(lists[d])
		}
	}
	return rows
}

func newRows(count, width int) [][]float64 {
	numbers, rows := make([]float64, count*width), make([][]float64, count)
	for i := range rows {
		rows[i] = numbers[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}

func statesAt(g grid.Grid, nodes []int) [][]float64 {
	states := make([][]float64, len(nodes))
	for i, node := range nodes {
		states[i] = g.Node(node)
	}
	return states
}

// policyAt returns the stored controls of count nodes.
func policyAt(t *solver.Table, first, count int) [][]float64 {
	controls := newRows(count, len(t.Policy))
	for i := range controls {
		for j, u := range t.Policy {
			controls[i][j] = u[first+i]
		}
	}
	return controls
}

// isTestable reports whether a node's value is finite, decided and not at the goal.
func isTestable(t *solver.Table, node int) bool {
	return isFinite(t.Value[node]) && (t.Status == nil || t.Status[node]&(solver.AtGoal|solver.Undecided) == 0)
}

// pickStarts returns up to count testable nodes: the corners of the grid, where paths are longest, and others at
// random.
func pickStarts(t *solver.Table, count int) []int {
	corners := []int{0}
	strides := t.Grid.Strides()
	for d, axis := range t.Grid {
		for _, corner := range corners {
			corners = append(corners, corner+(axis.Len()-1)*strides[d])
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	random.Shuffle(len(corners), func(i, j int) { corners[i], corners[j] = corners[j], corners[i] })
	corners = slices.DeleteFunc(corners[:min(len(corners), count/2)], func(node int) bool { return !isTestable(t, node) })
	picked := slices.Clone(corners)
	seen := 0
	for node := range t.Value { // reservoir sampling
		if !isTestable(t, node) || slices.Contains(corners, node) {
			continue
		}
		seen++
		if len(picked) < count {
			picked = append(picked, node)
		} else if place := len(corners) + random.IntN(seen); place < count {
			picked[place] = node
		}
	}
	return picked
}

// interpolationError estimates the largest error of interpolating a table: the sum over the axes of max |Δ²V|/8, or of
// max |Δ⁴V|/8 if it is cubic, which is an overestimate except at a kink.
func interpolationError(t *solver.Table, scheme solver.Scheme) float64 {
	if scheme.Lattice {
		return 0
	}
	total := 0.0
	for d, stride := range t.Grid.Strides() {
		weights := []float64{1, -2, 1}
		n := t.Grid[d].Len()
		largest := 0.0
		if scheme.Interpolation == interp.Cubic && n >= 5 {
			weights = []float64{1, -4, 6, -4, 1}
		}
		for line := 0; line < len(t.Value); line += n * stride {
			for node := line; node < line+(n-len(weights)+1)*stride; node++ {
				difference := 0.0
				for i, w := range weights {
					difference += w * t.Value[node+i*stride]
				}
				difference = math.Abs(difference)
				if difference > largest && !math.IsInf(difference, 0) {
					largest = difference
				}
			}
		}
		total += largest / 8
	}
	return total
}

// controlSpacing returns the largest spacing of each control's points, or 0 if the control is discrete or refined.
func controlSpacing(s *solver.Solution) []float64 {
	spacing := make([]float64, len(s.Scheme.Controls))
	for j, points := range s.Scheme.Controls {
		if s.Scheme.Refine || len(s.Problem.Controls[j].Values) > 0 {
			continue
		}
		for i := range len(points) - 1 {
			spacing[j] = max(spacing[j], points[i+1]-points[i])
		}
	}
	return spacing
}

func sameNodes(a, b grid.Axis) bool { return slices.Equal(a.Nodes(), b.Nodes()) }

// equilibriumNode returns the number of the node at the equilibrium, or −1 if that is outside g.
func equilibriumNode(p *solver.Problem, g grid.Grid) int {
	x, _ := equilibrium(p)
	if !g.Contains(x) {
		return -1
	}
	node := 0
	for d, axis := range g {
		node = node*axis.Len() + int(math.Round(axis.Position(axis.Confine(x[d]))))%axis.Len()
	}
	return node
}
