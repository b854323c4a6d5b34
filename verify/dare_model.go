package verify

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// A model is a problem's linearisation and the Riccati solution that gives its J*.
type model struct {
	*Linearization
	problem *solver.Problem
	optimum *Riccati
}

// newModel returns an error with the reason if the Riccati equation does not apply to the problem.
func newModel(p *solver.Problem) (*model, error) {
	switch {
	case p.Horizon > 0:
		return nil, errors.New("the algebraic Riccati equation is for an infinite horizon, and this problem has a finite one")
	case p.Goal != nil:
		return nil, errors.New("the algebraic Riccati equation is for an infinite horizon, and this problem ends at a goal")
	case len(p.Noises) > 0:
		return nil, errors.New("noise carries the state away from the equilibrium, so the value there is not that of the linearisation")
	case slices.ContainsFunc(p.Controls, func(c solver.Control) bool { return len(c.Values) > 0 }):
		return nil, errors.New("a control takes listed values only, and so cannot follow u = −Kx")
	}
	l, err := Linearize(p)
	if err != nil {
		return nil, err
	}
	m := &model{Linearization: l, problem: p}
	m.optimum, err = Cheapest(l.Linear)
	if err != nil {
		return nil, err
	}
	if !m.optimum.Minimum {
		return nil, errors.New("the matrix R + γB'PB is indefinite, so the Riccati solution is a saddle point and not a least cost")
	}
	return m, nil
}

// offset returns x minus the equilibrium.
func (m *model) offset(x []float64) []float64 {
	y := make([]float64, len(x))
	for d := range y {
		y[d] = plantOf(m.problem).Offset(d, x[d], m.State[d])
	}
	return y
}

// equilibriumValue is the cost of staying at the equilibrium for ever.
func (m *model) equilibriumValue() float64 {
	if m.Discount == 1 {
		return 0
	}
	return m.RestCost / (1 - m.Discount)
}

func (m *model) quadratic(p *mat.Dense, x []float64) (sum float64) {
	y := m.offset(x)
	for d := range y {
		sum += y[d] * floats.Dot(p.RawRowView(d), y)
	}
	return sum
}

func (m *model) control(k *mat.Dense, x []float64) []float64 {
	y := m.offset(x)
	u := slices.Clone(m.Control)
	for j := range u {
		u[j] -= floats.Dot(k.RawRowView(j), y)
	}
	return u
}

// hessian returns R + γB'PB.
func (m *model) hessian(p *mat.Dense) *mat.Dense {
	var h mat.Dense
	h.Product(m.B.T(), p, m.B)
	h.Scale(m.Discount, &h)
	h.Add(&h, m.R)
	return &h
}

// controlError bounds the error of one backup of x'Px from searching only the control points: Σ |H_ij|·h_i·h_j/4, for
// spacings h.
func (m *model) controlError(p *mat.Dense, spacing []float64) float64 {
	h := m.hessian(p)
	sum := 0.0
	for i, a := range spacing {
		for j, b := range spacing {
			sum += math.Abs(h.At(i, j)) * a * b / 4
		}
	}
	return sum
}

// hasShortcuts reports whether a clamp or a wrap may offer a path that is cheaper than any of the linear plant.
func hasShortcuts(p *solver.Problem) bool {
	return slices.ContainsFunc(p.States, func(s solver.State) bool { return s.Edge == grid.Clamp || s.Edge == grid.Wrap })
}

func hasLimits(p *solver.Problem) bool {
	return len(p.Constraints) > 0 || slices.ContainsFunc(p.States, func(s solver.State) bool { return s.Edge != grid.Open }) ||
		slices.ContainsFunc(p.Controls, func(c solver.Control) bool {
			lo, hi := c.Limits()
			return isFinite(lo) || isFinite(hi)
		})
}

// A quadraticFit is the least-squares fit of x'Px to some values, by the normal equations.
type quadraticFit struct {
	*model
	sizes        []float64
	normal       *mat.SymDense
	terms, right *mat.VecDense
}

func (m *model) newFit() *quadraticFit {
	count := len(m.State) * (len(m.State) + 1) / 2
	return &quadraticFit{m, inputSizes(m.problem), mat.NewSymDense(count, nil), mat.NewVecDense(count, nil), mat.NewVecDense(count, nil)}
}

func (f *quadraticFit) add(x []float64, value float64) {
	y := f.offset(x)
	at := 0
	for a := range y {
		for b := range a + 1 {
			f.terms.SetVec(at, y[a]*y[b]/(f.sizes[a]*f.sizes[b]))
			at++
		}
	}
	f.normal.SymRankOne(f.normal, 1, f.terms)
	f.right.AddScaledVec(f.right, value, f.terms)
}

// solve returns nil if the states do not determine P.
func (f *quadraticFit) solve() *mat.Dense {
	if f.terms.SolveVec(f.normal, f.right) != nil {
		return nil
	}
	n := len(f.State)
	p := mat.NewDense(n, n, nil)
	at := 0
	for a := range n {
		for b := range a + 1 {
			half := f.terms.AtVec(at) / (2 * f.sizes[a] * f.sizes[b])
			p.Set(a, b, half)
			p.Set(b, a, p.At(b, a)+half)
			at++
		}
	}
	return p
}
