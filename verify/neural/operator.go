package neural

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/viability"
)

// coverBox lays a coarse grid over the box, and finds on it the constants of the rule for open edges. The tables' rule
// applies there, since a network's own extrapolation flattens out, and would draw the law away from the box.
func (t *trainer) coverBox(ctx context.Context) (err error) {
	const nodes = 2000
	points := 2*int(math.Pow(nodes, 1/float64(len(t.Box)))/2) + 1
	t.beyond.Centre = t.plant.Rest().X
	for d, ends := range t.Box {
		axis, err := grid.Even(ends[0], ends[1], points, t.plant.States[d].Edge)
		if err != nil {
			return err
		}
		t.grid = append(t.grid, axis)
		if !t.plant.IsRegulator() {
			t.beyond.Centre[d] = (ends[0] + ends[1]) / 2
		}
	}
	t.beyond, _, err = viability.CostBounds(ctx, t.operator(1))
	return err
}

// operator returns the Bellman operator. Where a control has no limit, it searches that many times as far from rest as the present law goes.
func (t *trainer) operator(factor float64) *bellman.Operator {
	const points, leastPoints, noLaw = 9, 3, 1e-6 // for all controls together, and for each; a law this near to rest gives no scale
	m := mesh.Mesh{Box: t.grid, Quadrature: t.plant.Quadrature()}
	for j, c := range t.plant.Controls {
		rest, radius := t.plant.Rest().U[j], 0.0
		for _, u := range t.controls {
			radius = max(radius, math.Abs(u[j]-rest))
		}
		if radius < noLaw {
			radius = 1
		}
		lo, hi := c.Limits()
		if math.IsInf(lo, 0) {
			lo = rest - factor*radius
		}
		if math.IsInf(hi, 0) {
			hi = rest + factor*radius
		}
		m.Controls = append(m.Controls, c.Values)
		if c.IsContinuous() {
			m.Controls[j] = grid.Span(lo, hi, max(leastPoints, points/len(t.plant.Controls)))
		}
	}
	return bellman.New(t.plant, m, bellman.Scheme{Refine: m.ControlPoints() <= mesh.MaxRefinedPoints, Beyond: t.beyond}).On(t.threads)
}

// value returns the critic network.
func (t *trainer) value() *bellman.Value {
	return bellman.Function(func(states [][]float64) ([]float64, error) { return t.Values(states), nil })
}

// greedy returns TV at each state, as a cost, and the control that reaches it (72). It searches further while that is at the end of the search.
func (t *trainer) greedy(ctx context.Context, states, seeds [][]float64) (values []float64, controls [][]float64, err error) {
	const tolerance, mostFactor = settled * settled, 512 // an error in Q of that size is one of about settled in the control
	for factor, saturated := 2.0, true; saturated && factor <= mostFactor && err == nil; factor *= 4 {
		T := t.operator(factor)
		values, controls, err = T.Lookahead(ctx, t.value(), bellman.Search{Tolerance: tolerance * largest(t.values)}, states, seeds)
		saturated = false
		for j, points := range T.Mesh.Controls {
			lo, hi := t.plant.Controls[j].Limits()
			used := column(controls, j)
			saturated = saturated || math.IsInf(lo, 0) && floats.Min(used) <= points[0] || math.IsInf(hi, 0) && floats.Max(used) >= points[len(points)-1]
		}
	}
	return values, controls, err
}
