package mesh

import (
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/plant"
)

// axis returns the nodes of state d that cover an interval. If pinned is set, the equilibrium is one
// of them. Where the plant is undefined beyond the range, so are the ends of the range.
func (s Spec) axis(d int, state plant.State, points int, cover plant.Interval, pinned bool) (a grid.Axis, err error) {
	lo, hi := state.Range()
	rest, keepEnds := s.Plant.RestState(d), s.undefinedBeyond[d]
	if state.Edge == grid.Wrap {
		return wrappedAxis(state, points, rest, pinned)
	}
	nodes := state.Values
	if nodes == nil {
		nodes = spaced(lo, hi, points, state.Log)
	}
	a, err = grid.Uneven(nodes, state.Edge)
	if err == nil && pinned && !hasNode(a, rest) && (state.Edge != grid.Open || keepEnds && a.Contains(rest)) && state.Values == nil {
		// A hard limit never moves, so each side of the rest point is spaced on its own.
		cells := max(a.Cells(), 2)
		left := min(max(int(math.Round(a.Position(rest))), 1), cells-1)
		nodes = append(spaced(lo, rest, left+1, state.Log), spaced(rest, hi, cells-left+1, state.Log)[1:]...)
		a, err = grid.Uneven(nodes, state.Edge)
	}
	switch {
	case err != nil:
		return a, err
	case state.Edge != grid.Open:
	case a.IsEven() && (!keepEnds || !pinned || hasNode(a, rest)):
		nodes = extendEvenly(a, cover, rest, pinned)
	default:
		nodes = extendUnevenly(nodes, cover, gentleGrowth, state.Log && (!pinned || rest > 0))
	}
	if pinned {
		nodes = withNode(nodes, rest)
	}
	return grid.Uneven(nodes, state.Edge)
}

func wrappedAxis(s plant.State, points int, rest float64, pinned bool) (grid.Axis, error) {
	period, nodes := s.Max-s.Min, s.Values
	if nodes == nil {
		nodes = grid.Span(s.Min, s.Max, points+1)[:points]
	}
	a, err := grid.Periodic(nodes, period)
	if err != nil || !pinned {
		return a, err
	}
	rest -= period * math.Floor((rest-s.Min)/period)
	if hasNode(a, a.Confine(rest)) {
		return a, nil
	}
	if s.Values == nil {
		first := s.Min + math.Mod(rest-s.Min, period/float64(points))
		nodes = grid.Span(first, first+period, points+1)[:points]
	}
	return grid.Periodic(withNode(nodes, rest), period)
}

func spaced(lo, hi float64, n int, log bool) []float64 {
	if !log {
		return grid.Span(lo, hi, n)
	}
	points := grid.Span(math.Log(lo), math.Log(hi), n)
	for i, x := range points {
		points[i] = math.Exp(x)
	}
	points[0], points[n-1] = lo, hi
	return points
}

func hasNode(a grid.Axis, x float64) bool {
	s := a.Position(x)
	return s == math.Floor(s)
}

// withNode returns the sorted nodes with x among them, in place of one within rounding of it.
func withNode(nodes []float64, x float64) []float64 {
	nodes = slices.Clone(nodes)
	i, _ := slices.BinarySearch(nodes, x)
	cell := min(max(i, 1), len(nodes)-1)
	for _, near := range []int{cell - 1, cell} {
		if math.Abs(nodes[near]-x) < grid.Snap*(nodes[cell]-nodes[cell-1]) {
			nodes[near] = x
			return nodes
		}
	}
	return slices.Insert(nodes, i, x)
}

// extendEvenly keeps the spacing, and shifts the nodes if it must to put one at rest.
func extendEvenly(a grid.Axis, cover plant.Interval, rest float64, pinned bool) []float64 {
	h, origin := (a.Max()-a.Min())/float64(a.Cells()), a.Min()
	if pinned && !hasNode(a, rest) {
		origin = rest
	}
	first := math.Floor((min(cover.Lo, a.Min())-origin)/h + grid.Snap)
	last := math.Ceil((max(cover.Hi, a.Max())-origin)/h - grid.Snap)
	nodes := grid.Span(origin+first*h, origin+last*h, int(last-first)+1)
	if origin == a.Min() {
		copy(nodes[int(-first):], a.Nodes())
	}
	return nodes
}

// gentleGrowth is the growth from cell to cell that costs little accuracy.
const gentleGrowth = 1.05

// extendUnevenly goes on from each end cell with ever wider ones. A logarithmic
// axis keeps its ratio, and approaches 0 by at most as many nodes as it has.
func extendUnevenly(nodes []float64, cover plant.Interval, growth float64, log bool) []float64 {
	extension := func(inner, end, target float64) (more []float64) {
		for outwards := end - inner; (target-end)*outwards > 0 && !(log && outwards < 0 && len(more) == len(nodes)); {
			next := end + growth*(end-inner)
			if log {
				next = end * (end / inner)
			}
			inner, end = end, next
			more = append(more, next)
		}
		return more
	}
	last := len(nodes) - 1
	below := extension(nodes[1], nodes[0], cover.Lo)
	slices.Reverse(below)
	return slices.Concat(below, nodes, extension(nodes[last-1], nodes[last], cover.Hi))
}
