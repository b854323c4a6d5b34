package verify

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/riccati"
	"example.org/costogo/solver"
)

// A Linear is the plant x' = Ax + Bu with the cost x'Qx + u'Ru + 2x'Su, and a Discount.
// A and R may be singular, and the cost indefinite. A nil S stands for 0.
type Linear = riccati.System

// A Riccati is a solution P of the Riccati equation with its law u = −Kx, its
// relative Residual and estimated Error, and the spectral Radius of its closed loop A − BK.
// Under a discount γ that may be 1 or more; only DiscountedRadius, √γ times it, has to be below 1.
type Riccati = riccati.Solution

// ErrNoRiccati comes from [DARE], wrapped with the reason, if there is no stabilising solution.
var ErrNoRiccati = riccati.ErrNoSolution

// DARE returns the stabilising solution of the discrete algebraic Riccati equation
//
//	P = Q + γA'PA − (γA'PB + S)(R + γB'PB)⁻¹(γB'PA + S').
func DARE(l Linear) (*Riccati, error) { return riccati.Solve(l) }

// Cheapest returns the solution for which x'Px is J*, the least cost under any law. That is the solution of [DARE] if
// the plant is detectable from the cost. Otherwise the optimal law leaves the undetectable modes alone, and its Radius
// is 1 or more.
func Cheapest(l Linear) (*Riccati, error) { return riccati.Least(l) }

// A Linearization is a problem about its equilibrium: the plant to first order and
// the cost to second, in the offsets from State and Control. A reward is negated.
type Linearization struct {
	Linear
	State, Control []float64
	// RestCost is the cost of a step at the equilibrium, which adds RestCost/(1 − γ) to the value.
	RestCost float64
	// Exact says that the plant is linear and the cost quadratic.
	Exact bool
}

// Linearize expands p about its equilibrium, with every noise at its mean. Formulas are differentiated
// exactly, and Go functions by finite differences. Limits, goals and horizons play no part.
func Linearize(p *solver.Problem) (*Linearization, error) {
	if p == nil || p.Next == nil || p.Cost == nil {
		return nil, solver.ErrNoPlant
	}
	if err := p.Validate(); err != nil {
		return nil, err
	}
	x, u := equilibrium(p)
	n, m := len(x), len(u)
	where := fmt.Sprintf("the state %s and control %s", stateText(x), stateText(u))
	cost := expand(p, p.Cost, 1, 2)[0]
	next := expand(p, p.Next, n, 1)
	dynamics := mat.NewDense(n, n+m, nil)
	exact := cost.exact
	for d, e := range next {
		if !plant.AllFinite(e.gradient...) {
			return nil, fmt.Errorf("the next %s has no derivative at %s", p.States[d].Name, where)
		}
		if relativeOffset(p, d, e.value) > plant.MaxDrift {
			return nil, fmt.Errorf("the plant does not rest at %s, where the next %s is %g: set equilibrium to a point where it does",
				where, p.States[d].Name, e.value)
		}
		dynamics.SetRow(d, e.gradient)
		exact = exact && e.exact
	}
	if !plant.AllFinite(cost.hessian...) || !plant.AllFinite(cost.gradient...) {
		return nil, errors.New("the cost has no second derivative at " + where)
	}
	sizes := inputSizes(p)
	for i, slope := range cost.gradient {
		curvature := math.Abs(cost.hessian[i*(n+m)+i]) * sizes[i] * sizes[i]
		if math.Abs(slope)*sizes[i] > plant.MaxDrift*(curvature+math.Abs(cost.value)) {
			return nil, fmt.Errorf("the cost has a slope at %s, so the best law does not rest there: set equilibrium to its minimum", where)
		}
	}
	weight := mat.NewDense(n+m, n+m, cost.hessian)
	weight.Scale(plantOf(p).Sign()/2, weight)
	return &Linearization{
		Linear: Linear{
			A: part(dynamics, 0, n, 0, n), B: part(dynamics, 0, n, n, n+m),
			Q: part(weight, 0, n, 0, n), R: part(weight, n, n+m, n, n+m), S: part(weight, 0, n, n, n+m), Discount: p.Gamma(),
		},
		State: x, Control: u, RestCost: plantOf(p).Sign() * cost.value, Exact: exact,
	}, nil
}

func part(a *mat.Dense, top, bottom, left, right int) *mat.Dense {
	return mat.DenseCopyOf(a.Slice(top, bottom, left, right))
}

// An expansion is the Taylor series of one output in the states and controls.
type expansion struct {
	value             float64
	gradient, hessian []float64 // the Hessian row by row
	exact             bool      // the series ends at the degree asked for
}

// A symbolic function knows its own derivatives, as formulas do.
type symbolic interface {
	Degree(output int) int
	Taylor(in []float64, output int) (value float64, gradient []float64, hessian [][]float64)
}

// expand returns the series of each output of f at the equilibrium, up to a degree of 1 or 2.
func expand(p *solver.Problem, f solver.Function, outputs, degree int) []expansion {
	formula, ok := f.(symbolic)
	if !ok {
		return differentiate(p, f, outputs, degree)
	}
	x, u := equilibrium(p)
	in := slices.Concat(x, u, plantOf(p).Rest().W, []float64{0})
	size := len(x) + len(u)
	series := make([]expansion, outputs)
	for i := range series {
		value, gradient, hessian := formula.Taylor(in, i)
		series[i] = expansion{value: value, gradient: gradient[:size], exact: formula.Degree(i) >= 0 && formula.Degree(i) <= degree}
		for _, row := range hessian[:size] {
			series[i].hessian = append(series[i].hessian, row[:size]...)
		}
	}
	return series
}
