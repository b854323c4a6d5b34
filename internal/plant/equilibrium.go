package plant

import (
	"math"
	"slices"

	"example.org/costogo/grid"
)

// MaxDrift is the fraction of a state's range by which rounding may move the equilibrium in a step.
const MaxDrift = 1e-9

// Rest returns the equilibrium, with its controls moved onto allowed ones, and the mean of each noise.
func (p *Plant) Rest() Point {
	n, given := len(p.States), make([]float64, len(p.States)+len(p.Controls))
	copy(given, p.Equilibrium)
	rest := Point{X: given[:n:n], U: given[n:]}
	for j, c := range p.Controls {
		rest.U[j] = c.Nearest(rest.U[j])
	}
	for _, w := range p.Noises {
		rest.W = append(rest.W, w.mean())
	}
	return rest
}

// RestState returns coordinate d of the equilibrium.
func (p *Plant) RestState(d int) float64 {
	if p.Equilibrium == nil {
		return 0
	}
	return p.Equilibrium[d]
}

// AtRest returns the points with these states, the rest control and the mean noise.
func (p *Plant) AtRest(states ...[]float64) []Point {
	points := slices.Repeat([]Point{p.Rest()}, len(states))
	for i, x := range states {
		points[i].X = x
	}
	return points
}

// CheckEquilibrium makes sure that the sum of a regulator's costs can end.
func (p *Plant) CheckEquilibrium() error {
	const fix = "add a discount, a goal or a horizon, or set equilibrium to a rest point that costs nothing"
	n, rest := len(p.States), p.Rest()
	at := "the equilibrium " + p.Describe(slices.Concat(rest.X, rest.U))
	for j, c := range p.Controls {
		if p.Equilibrium != nil && !c.Allows(p.Equilibrium[n+j]) {
			return Errorf("equilibrium", "the equilibrium has %s = %g, which that control cannot take", p.ControlName(j), p.Equilibrium[n+j])
		}
	}
	nearby := make([]float64, n) // its cost gives the scale for rounding
	for d, s := range p.States {
		if lo, hi := s.Range(); (s.Edge == grid.Clamp || s.Edge == grid.Wall) && (rest.X[d] < lo || rest.X[d] > hi) {
			return Errorf("equilibrium", "%s lies outside the range of %s, so costs never stop: %s", at, p.InputName(d), fix)
		}
		nearby[d] = rest.X[d] + s.Width()/16
	}
	for _, w := range p.Quadrature().Draws {
		points := []Point{{X: rest.X, U: rest.U, W: w}, {X: nearby, U: rest.U, W: w}}
		if costs := p.Scalars(p.Cost, points...); costs[0] != 0 && !(math.Abs(costs[0]) <= roundoff*math.Abs(costs[1])) {
			return Errorf("cost", "a step at %s is charged %g, so the sum never ends: %s", at, costs[0], fix)
		}
		for d, y := range p.Apply(p.Next, n, points[:1])[0] {
			s, confined := p.States[d], y
			if lo, hi := s.Range(); s.Edge == grid.Clamp {
				confined = min(max(y, lo), hi)
			}
			if !(math.Abs(p.Offset(d, confined, rest.X[d])) <= MaxDrift*s.Width()) {
				return Errorf("equilibrium", "the plant does not rest at %s, where %s moves to %.10g, so costs never stop: %s", at, p.InputName(d), y, fix)
			}
		}
		for _, c := range p.Constraints {
			if !(p.Scalars(c, points[0])[0] <= 0) {
				return Errorf("constraints", "%s breaks a constraint, so costs never stop: %s", at, fix)
			}
		}
	}
	return nil
}
