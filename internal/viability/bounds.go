package viability

import (
	"cmp"
	"context"
	"math"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// CostBounds returns T's rule for open edges with the least costs on its mesh, and the size of a
// step's cost. It refuses a regulator with a negative cost.
func CostBounds(ctx context.Context, T *bellman.Operator) (b bellman.Beyond, scale float64, err error) {
	const stepsSampled, roundoff = 8, 1e-12
	p, all := T.Plant, newExtremes()
	batches := make([]extremes, (T.Layout.Len()+vec.Batch-1)/vec.Batch)
	for k := 0; k < max(p.Horizon, 1); k += 1 + p.Horizon/stepsSampled {
		if err := T.At(k).ForNodes(ctx, func(w *bellman.Workspace, first, _ int) { batches[first/vec.Batch] = extremesOf(w) }); err != nil {
			return b, 0, err
		}
		for _, e := range batches {
			all.merge(e)
		}
	}
	b, scale = T.Scheme.Beyond, cmp.Or(all.scale, 1)
	lower(&all.rest, p.Sign()*p.Scalars(p.Cost, p.AtRest(b.Centre)...)[0])
	b.LeastCost, b.LeastRestCost, b.LeastTerminal = finiteOrZero(min(all.least, all.rest)), finiteOrZero(all.rest), finiteOrZero(all.terminal)
	switch {
	case math.IsInf(all.least, -1):
		err = plant.Errorf("cost", "at %s a step gains without limit: narrow the range, or guard the formula", p.Describe(all.at.Inputs()))
	case p.IsRegulator() && all.least < -roundoff*scale:
		err = p.NegativeCost(all.at.Inputs())
	case p.IsRegulator():
		b.LeastCost, b.LeastRestCost = 0, 0
	}
	return b, scale, err
}

func finiteOrZero(x float64) float64 {
	if math.Abs(x) < stencil.Finite {
		return x
	}
	return 0
}

// lower is min, except that it passes over a NaN.
func lower(least *float64, x float64) {
	if x < *least {
		*least = x
	}
}

// extremes are those of the cost over some nodes.
type extremes struct {
	least          float64 // under any admissible control,
	at             plant.Point
	rest, terminal float64 // the least under the rest control, and the least terminal cost
	scale          float64 // the largest magnitude under the rest control, in the range
}

func newExtremes() extremes {
	return extremes{least: math.Inf(1), rest: math.Inf(1), terminal: math.Inf(1)}
}

func (e *extremes) merge(other extremes) {
	if other.least < e.least {
		e.least, e.at = other.least, other.at
	}
	e.rest, e.terminal, e.scale = min(e.rest, other.rest), min(e.terminal, other.terminal), max(e.scale, other.scale)
}

func extremesOf(w *bellman.Workspace) extremes {
	p, e := w.T.Plant, newExtremes()
	for lane, cost := range w.Of(&p.Cost, w.T.K) {
		lower(&e.rest, p.Sign()*cost)
		if size := math.Abs(cost); size > e.scale && size < stencil.Finite && p.InRange(w.Point(lane).X) {
			e.scale = size
		}
	}
	if p.TerminalCost != nil {
		for _, cost := range w.Of(&p.TerminalCost, p.Horizon) {
			lower(&e.terminal, p.Sign()*cost)
		}
	}
	w.ForControls(func(int) {
		for lane, cost := range w.Stage {
			if cost < e.least && w.Inadmissible[lane] == 0 {
				e.least, e.at = cost, w.Point(lane)
			}
		}
	}, nil)
	return e
}
