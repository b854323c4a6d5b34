package verify

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// A Region narrows the range: it holds the lowest and highest coordinate of some states, by name. On a wrapped axis it
// may cross the end of the period, as from 3 to 3.3.
type Region map[string][2]float64

// MaxPoints is the most states that [Points] returns.
const MaxPoints = 1 << 24

// snapTolerance is the distance, as a fraction of its axis, within which a state or a control is snapped to a limit or
// an allowed value. It covers rounding to float32, or to six printed digits.
const snapTolerance = 1e-5

// A span is the part of an axis that is graded.
type span struct {
	grid.Axis
	lo, hi float64
	named  bool // by the region
}

type spans []span

func (r Region) spans(s *solver.Solution) (spans, error) {
	var all spans
	var names []string
	for d, axis := range s.Grid() {
		name := s.Problem.States[d].Name
		part := span{Axis: axis, lo: axis.Min(), hi: axis.Max()}
		if ends, narrowed := r[name]; narrowed {
			part.named = true
			if axis.Edge() != grid.Wrap {
				part.lo = max(ends[0], part.lo)
				part.hi = min(ends[1], part.hi)
			} else if !(ends[1]-ends[0] >= part.hi-part.lo) {
				part.lo, part.hi = ends[0], ends[1]
			}
			if !(part.lo <= part.hi) {
				return nil, fmt.Errorf("the region from %g to %g holds nothing of %s, whose range is %g to %g", ends[0], ends[1], name, axis.Min(), axis.Max())
			}
		}
		all, names = append(all, part), append(names, name)
	}
	for name := range r {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("the region names %q, but the states are %q", name, names)
		}
	}
	return all, nil
}

// snap wraps or clamps x to the axis, and reports whether it lies in the span.
func (s span) snap(x float64) (float64, bool) {
	width := s.Max() - s.Min()
	slack := snapTolerance * width
	if s.Edge() == grid.Wrap {
		past := x - s.lo + slack
		return s.Confine(x), past-width*math.Floor(past/width) <= s.hi-s.lo+2*slack
	}
	return min(max(x, s.Min()), s.Max()), x >= s.lo-slack && x <= s.hi+slack
}

// snap sets y to x, wrapped or clamped to the range, and reports whether it lies in every span.
func (all spans) snap(y, x []float64) (inside bool) {
	for d, s := range all {
		y[d], inside = s.snap(x[d])
		if !inside {
			break
		}
	}
	return inside
}

// isOutOfRange reports whether x lies outside the range of a state that the region does not name.
func (all spans) isOutOfRange(x []float64) bool {
	for d, s := range all {
		if _, inside := s.snap(x[d]); !inside && !s.named {
			return true
		}
	}
	return false
}

// Points returns states of the region at which to ask a candidate. If count is 0 they are all its
// nodes, with the first state slowest. Otherwise there are at most that many: its corners, where
// approximations are at their worst, then nodes, then random states between them.
func Points(s *solver.Solution, region Region, count int, seed uint64) ([][]float64, error) {
	total, parts, err := PointsInParts(s, region, count, seed)
	if err != nil {
		return nil, err
	}
	points := make([][]float64, 0, total)
	for part := range parts {
		points = append(points, part...)
	}
	return points, nil
}

// PointsInParts returns the number of [Points], and yields them some thousands at a time.
func PointsInParts(s *solver.Solution, region Region, count int, seed uint64) (int, iter.Seq[[][]float64], error) {
	if s == nil || len(s.Box) == 0 || len(s.Box) != len(s.Problem.States) || !s.Box.Holds(s.Range) {
		return 0, nil, errors.New("the solution is nil or has no grid")
	}
	all, err := region.spans(s)
	if err != nil {
		return 0, nil, err
	}
	nodes, ends := make([][]float64, len(all)), make([][]float64, len(all))
	for d, part := range all {
		nodes[d] = slices.DeleteFunc(slices.Clone(part.Nodes()), func(x float64) bool { _, inside := part.snap(x); return !inside })
		ends[d] = slices.Compact([]float64{part.Confine(part.lo), part.Confine(part.hi)})
	}
	total := countCombinations(nodes)
	if n := cmp.Or(count, total); n <= 0 || n > MaxPoints {
		return 0, nil, fmt.Errorf("that would be %d states: ask for a count from 1 to %d", n, MaxPoints)
	}
	onNodes := count / 2
	if s.Scheme.Lattice && total > 0 { // a table that is exact on its lattice is not accurate between the nodes
		onNodes = count
		count = min(count, total)
	}
	var corners [][]float64
	if count == 0 || total == count && onNodes >= count {
		onNodes, count = total, total
	} else if countCombinations(ends) <= onNodes && !s.Scheme.Lattice {
		corners = combinations(ends, 0, countCombinations(ends))
	}
	return count, func(yield func([][]float64) bool) {
		var part [][]float64
		for x := range all.points(corners, nodes, onNodes, count, seed) {
			part = append(part, x)
			if len(part) == partRows {
				if !yield(part) {
					return
				}
				part = nil
			}
		}
		if part != nil {
			yield(part)
		}
	}, nil
}

// points yields the corners; then nodes, all or at random, until there are onNodes states; then random states, until
// there are count.
func (all spans) points(corners, nodes [][]float64, onNodes, count int, seed uint64) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		given := 0
		total := countCombinations(nodes)
		random := rand.New(rand.NewPCG(seed, 0))
		give := func(x []float64) {
			given++
			if !yield(x) {
				given = math.MaxInt32 // past every bound below
			}
		}
		fill := func(upTo int, coordinate func(d int) float64) {
			for given < upTo {
				x := make([]float64, len(all))
				for d := range x {
					x[d] = coordinate(d)
				}
				give(x)
			}
		}
		for given < len(corners) {
			give(slices.Clone(corners[given]))
		}
		if len(corners)+total <= onNodes {
			for node := 0; node < total && given < count; node++ {
				x := combinations(nodes, node, 1)[0]
				if !slices.ContainsFunc(corners, func(corner []float64) bool { return slices.Equal(x, corner) }) {
					give(x)
				}
			}
		} else if total > 0 {
			fill(onNodes, func(d int) float64 { return nodes[d][random.IntN(len(nodes[d]))] })
		}
		fill(count, func(d int) float64 { return all[d].Confine(all[d].lo + random.Float64()*(all[d].hi-all[d].lo)) })
	}
}

func countCombinations(lists [][]float64) int {
	count := 1
	for _, list := range lists {
		count *= len(list)
	}
	return count
}
