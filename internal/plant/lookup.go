package plant

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/formula"
)

// A tabulated function may call lookups, which are NaN outside their data.
type tabulated interface {
	Explainer
	// HoldingEnds returns the function in which each lookup keeps its last value beyond its data, or nil if it calls none.
	HoldingEnds() formula.Function
}

// A LookupEnd is a state beyond the range at which a lookup has run out of data.
type LookupEnd struct {
	State []float64
	Why   string
}

// HoldingEnds returns the plant whose lookups hold their ends, and some states near the box at which that changes it.
func (p *Plant) HoldingEnds(box []Interval) (held Plant, ends []LookupEnd) {
	held = *p
	if !p.HasEdge(grid.Open) {
		return held, nil
	}
	hold := func(f formula.Function, outputs int) formula.Function {
		original, ok := f.(tabulated)
		if !ok {
			return f
		}
		extended := original.HoldingEnds()
		if extended == nil {
			return f
		}
		points := p.pointsBeyondRange(box)
		before, after, atEdge := p.Apply(f, outputs, points), p.Apply(extended, outputs, points), p.Apply(f, outputs, p.intoRange(points))
		for i, at := range points {
			// A lookup that the same step runs off at the edge of the range is not ended by the state.
			if hasNaN(before[i]) && !hasNaN(after[i]) && !hasNaN(atEdge[i]) {
				ends = append(ends, LookupEnd{at.X, original.Explain(at.Inputs())})
			}
		}
		return extended
	}
	held.Next, held.Cost, held.Goal, held.TerminalCost = hold(p.Next, len(p.States)), hold(p.Cost, 1), hold(p.Goal, 1), hold(p.TerminalCost, 1)
	held.Constraints, held.TerminalConstraints = slices.Clone(p.Constraints), slices.Clone(p.TerminalConstraints)
	for _, list := range [][]formula.Function{held.Constraints, held.TerminalConstraints} {
		for i, c := range list {
			list[i] = hold(c, 1)
		}
	}
	return held, ends
}

func hasNaN(row []float64) bool { return slices.ContainsFunc(row, math.IsNaN) }

func (p *Plant) intoRange(points []Point) (moved []Point) {
	for _, at := range points {
		at.X = slices.Clone(at.X)
		for d, s := range p.States {
			lo, hi := s.Range()
			at.X[d] = min(max(at.X[d], lo), hi)
		}
		moved = append(moved, at)
	}
	return moved
}

// pointsBeyondRange samples the box, and as much again around it along the open axes, less the range.
func (p *Plant) pointsBeyondRange(box []Interval) (points []Point) {
	const samples, stepsSampled = 1024, 8
	draws, random := p.Quadrature().Draws, rand.New(rand.NewPCG(3, 3))
	for i := range samples {
		at := Point{U: p.Rest().U, W: draws[random.IntN(len(draws))], K: i * stepsSampled / samples * max(p.Horizon-1, 0) / (stepsSampled - 1)}
		for d, v := range box {
			if p.States[d].Edge == grid.Open {
				v = v.Scaled((v.Lo+v.Hi)/2, 2)
			}
			at.X = append(at.X, v.Lo+random.Float64()*v.Width())
		}
		for j, c := range p.Controls {
			if lo, hi := c.Limits(); c.IsBounded() {
				at.U[j] = c.Nearest(lo + random.Float64()*(hi-lo))
			}
		}
		if !p.InRange(at.X) {
			points = append(points, at)
		}
	}
	return points
}
