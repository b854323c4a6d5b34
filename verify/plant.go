package verify

import (
	"context"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/plant"
	"example.org/costogo/solver"
)

func plantOf(p *solver.Problem) *plant.Plant { return (*plant.Plant)(p) }

// equilibrium returns the state and control of the equilibrium.
func equilibrium(p *solver.Problem) (x, u []float64) {
	rest := plantOf(p).Rest()
	return rest.X, rest.U
}

// cellsFromEquilibrium returns the ∞-norm distance of x from the equilibrium, in cells.
func cellsFromEquilibrium(p *solver.Problem, g grid.Grid, x []float64) float64 {
	cells := 0.0
	for d, axis := range g {
		along := axis.Position(axis.Confine(x[d])) - axis.Position(axis.Confine(plantOf(p).RestState(d)))
		if axis.Edge() == grid.Wrap {
			along = math.Remainder(along, float64(axis.Cells()))
		}
		cells = max(cells, math.Abs(along))
	}
	return cells
}

// valuesAnywhere interpolates table k at the states in its box, and looks one step ahead from the others.
func valuesAnywhere(s *solver.Solution, k int, states [][]float64) ([]float64, error) {
	var inside, outside [][]float64
	isInside := make([]bool, len(states))
	for i, x := range states {
		isInside[i] = s.Box.Contains(x)
		if isInside[i] {
			inside = append(inside, x)
		} else {
			outside = append(outside, x)
		}
	}
	var (
		estimates []solver.Estimate
		beyond    []float64
		err       error
	)
	if len(inside) > 0 {
		estimates, err = s.Values(k, inside)
	}
	if len(outside) > 0 && err == nil {
		beyond, _, err = s.Lookahead(k, outside)
	}
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(states))
	for i := range values {
		if isInside[i] {
			values[i], estimates = estimates[0].Value, estimates[1:]
		} else {
			values[i], beyond = beyond[0], beyond[1:]
		}
	}
	return values, nil
}

// inputSizes returns a length typical of each state and control: half its range, or 1 if it has none.
func inputSizes(p *solver.Problem) (sizes []float64) {
	for _, s := range p.States {
		sizes = append(sizes, s.Width()/2)
	}
	for _, c := range p.Controls {
		size := plant.Between(c.Limits()).Width() / 2
		if size == 0 || math.IsInf(size, 0) {
			size = 1
		}
		sizes = append(sizes, size)
	}
	return sizes
}

// relativeOffset returns the distance of x from the equilibrium of state d, as a fraction of its range.
func relativeOffset(p *solver.Problem, d int, x float64) float64 {
	return math.Abs(plantOf(p).Offset(d, x, plantOf(p).RestState(d))) / p.States[d].Width()
}

// pointAt returns the point with these states and then controls, and every noise at its mean.
func pointAt(p *solver.Problem, inputs []float64) solver.Point {
	n := len(p.States)
	return solver.Point{X: inputs[:n:n], U: inputs[n:], W: plantOf(p).Rest().W}
}

func pointsOf(states [][]float64) []solver.Point {
	points := make([]solver.Point, len(states))
	for i, x := range states {
		points[i].X = x
	}
	return points
}

func isFinite(x float64) bool { return plant.AllFinite(x) }

// forDraws shows visit the transitions under each draw of the noise, with the draw's probability.
func forDraws(s *solver.Solution, k int, states, controls [][]float64, visit func([]solver.Transition, float64) error) error {
	draws, weights := s.Problem.Draws()
	for i, draw := range draws {
		transitions, err := s.Step(k, states, controls, slices.Repeat([][]float64{draw}, len(states)))
		if err == nil {
			err = visit(transitions, weights[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// functionOperator returns T at step k for a value that is a function, which holds beyond the box too.
// It searches a few points of each continuous control, and refines between them.
func functionOperator(s *solver.Solution, k int) *bellman.Operator {
	const points, leastPoints = 17, 5 // for all controls together, and for each
	p := plantOf(&s.Problem)
	m := mesh.Mesh{Box: s.Box, Controls: slices.Clone(s.Scheme.Controls), Quadrature: p.Quadrature()}
	for j, own := range m.Controls {
		if p.Controls[j].IsContinuous() {
			m.Controls[j] = grid.Span(slices.Min(own), slices.Max(own), max(leastPoints, points/len(m.Controls)))
		}
	}
	return bellman.New(p, m, bellman.Scheme{Refine: m.ControlPoints() <= mesh.MaxRefinedPoints}).At(k)
}

// backUp returns TV at each state, in the problem's own sign. The search also tries the seeds.
func backUp(ctx context.Context, s *solver.Solution, k int, V *bellman.Value, states, seeds [][]float64) ([]float64, error) {
	const tolerance = 1e-9 // of the largest value: below what any check allows
	values, _, err := functionOperator(s, k).Lookahead(ctx, V, bellman.Search{Tolerance: tolerance * s.Largest}, states, seeds)
	for i, cost := range values {
		values[i] = plantOf(&s.Problem).Published(cost)
	}
	return values, err
}
