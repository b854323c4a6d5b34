package verify

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// sign is the factor that turns a problem's values into costs.
func sign(p *solver.Problem) float64 {
	if p.Maximize {
		return -1
	}
	return 1
}

// equilibrium returns the state and control of the equilibrium.
func equilibrium(p *solver.Problem) (x, u []float64) {
	n := len(p.States)
	point := make([]float64, n+len(p.Controls))
	copy(point, p.Equilibrium)
	return point[:n:n], point[n:]
}

// cellsFromEquilibrium returns the ∞-norm distance of x from the equilibrium, in cells.
func cellsFromEquilibrium(p *solver.Problem, g grid.Grid, x []float64) float64 {
	cells := 0.0
	for d, axis := range g {
		centre := 0.0
		if p.Equilibrium != nil {
			centre = p.Equilibrium[d]
		}
		along := axis.Position(axis.Confine(x[d])) - axis.Position(axis.Confine(centre))
		if axis.Edge() == grid.Wrap {
			along = math.Remainder(along, float64(axis.Cells()))
		}
		cells = max(cells, math.Abs(along))
	}
	return cells
}

// scalars evaluates a function with one output at each point.
func scalars(p *solver.Problem, f solver.Function, points []solver.Point) []float64 {
	values := make([]float64, len(points))
	for i, row := range p.Apply(f, 1, points) {
		values[i] = row[0]
	}
	return values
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

// ends returns the ends of a state's range.
func ends(s solver.State) (lo, hi float64) {
	if len(s.Values) > 0 && s.Edge != grid.Wrap {
		return s.Values[0], s.Values[len(s.Values)-1]
	}
	return s.Min, s.Max
}

// inputSizes returns a length typical of each state and control: half its range, or 1 if it has none.
func inputSizes(p *solver.Problem) (sizes []float64) {
	for _, s := range p.States {
		lo, hi := ends(s)
		sizes = append(sizes, (hi-lo)/2)
	}
	for _, c := range p.Controls {
		size := (c.Max - c.Min) / 2
		if len(c.Values) > 0 {
			size = (slices.Max(c.Values) - slices.Min(c.Values)) / 2
		}
		if size == 0 || math.IsInf(size, 0) {
			size = 1
		}
		sizes = append(sizes, size)
	}
	return sizes
}

// equilibriumTolerance is the fraction of a range by which rounding may move the equilibrium.
const equilibriumTolerance = 1e-9

// stateDifference returns a − b for state d, modulo the period if it wraps.
func stateDifference(p *solver.Problem, d int, a, b float64) float64 {
	if s := p.States[d]; s.Edge == grid.Wrap {
		return math.Remainder(a-b, s.Max-s.Min)
	}
	return a - b
}

// relativeOffset returns the distance of next from the equilibrium of state d, as a fraction of its range.
func relativeOffset(p *solver.Problem, d int, next float64) float64 {
	centre := 0.0
	if p.Equilibrium != nil {
		centre = p.Equilibrium[d]
	}
	lo, hi := ends(p.States[d])
	return math.Abs(stateDifference(p, d, next, centre)) / (hi - lo)
}

func meanNoise(p *solver.Problem) []float64 {
	w := make([]float64, len(p.Noises))
	for i, noise := range p.Noises {
		w[i] = noise.Mean
		if len(noise.Values) > 0 {
			w[i] = floats.Dot(noise.Values, noise.Weights)
		}
	}
	return w
}

// pointAt returns the point with these states and then controls, and every noise at its mean.
func pointAt(p *solver.Problem, inputs []float64) solver.Point {
	n := len(p.States)
	return solver.Point{X: inputs[:n:n], U: inputs[n:], W: meanNoise(p)}
}

func pointsOf(states [][]float64) []solver.Point {
	points := make([]solver.Point, len(states))
	for i, x := range states {
		points[i].X = x
	}
	return points
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func allFinite(x []float64) bool {
	return !slices.ContainsFunc(x, func(y float64) bool { return !isFinite(y) })
}
