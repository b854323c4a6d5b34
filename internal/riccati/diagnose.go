package riccati

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"
)

// ErrNoSolution says that the equation has no stabilising solution, to working precision.
var ErrNoSolution = errors.New("no stabilising solution")

// diagnose says why there is no stabilising solution. marginal is nil, or a law that just fails to stabilise.
func (s System) diagnose(marginal *mat.Dense) error {
	n, m := s.B.Dims()
	// With a positive definite cost there is a solution exactly if some law stabilises the plant.
	plain := System{A: s.A, B: s.B, Q: identity(n), R: identity(m), Discount: s.Discount}
	if solution, _ := plain.search(); solution == nil {
		if mode, reach := s.leastReachable(); reach < 1e-7 {
			return fmt.Errorf("%w: the plant is not stabilisable, as the control cannot move its mode at %s", ErrNoSolution, format(mode))
		}
		return fmt.Errorf("%w: the plant is not stabilisable, or so weakly that double precision cannot hold P", ErrNoSolution)
	}
	if !IsSemidefinite(s.Weight()) {
		return fmt.Errorf("%w: the plant can be stabilised, but the cost is indefinite, and has no least value among the laws that do so", ErrNoSolution)
	}
	if marginal != nil {
		if mode := dominant(s.closedLoop(marginal)); math.Abs(cmplx.Abs(mode)-1) < 1e-2 {
			return fmt.Errorf("%w: the cost does not see the mode at %s, on the edge of stability, so the cheapest law leaves it there; give it some weight in Q",
				ErrNoSolution, format(mode/complex(math.Sqrt(s.gamma()), 0)))
		}
	}
	return fmt.Errorf("%w: the plant can be stabilised, but the cost leaves a mode on the edge of stability or the control undetermined, or else P is too ill-conditioned for double precision", ErrNoSolution)
}

// leastReachable returns the mode that does not decay on which the control has least effect, and that effect, from 0 to 1.
func (s System) leastReachable() (mode complex128, reach float64) {
	reach = math.Inf(1)
	var eigen mat.Eigen
	if !eigen.Factorize(s.A, mat.EigenLeft) {
		return 0, reach
	}
	var left mat.CDense
	eigen.LeftVectorsTo(&left)
	n, m := s.B.Dims()
	for i, value := range eigen.Values(nil) {
		effect := 0.0
		for j := range m {
			var sum complex128
			for l := range n {
				sum += left.At(l, i) * complex(s.B.At(l, j), 0)
			}
			effect = math.Hypot(effect, cmplx.Abs(sum))
		}
		effect /= max(norm(s.B), math.SmallestNonzeroFloat64)
		if math.Sqrt(s.gamma())*cmplx.Abs(value) >= 1-circleWidth && effect < reach {
			mode, reach = value, effect
		}
	}
	return mode, reach
}

func format(mode complex128) string {
	if imag(mode) == 0 {
		return fmt.Sprintf("%.4g", real(mode))
	}
	return fmt.Sprintf("%.4g ± %.4gi", real(mode), math.Abs(imag(mode)))
}

// Least returns the least non-negative solution for a cost that is never negative: x'Px is
// the least cost among all laws, stabilising or not. It differs from the stabilising
// solution, and has a DiscountedRadius of 1 or more, where the cost does not see a mode that does not decay.
// For an indefinite cost, Least is [Solve].
func Least(s System) (*Solution, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	if !IsSemidefinite(s.Weight()) {
		return Solve(s)
	}
	// A state that costs nothing for n steps costs nothing for ever.
	n, m := s.B.Dims()
	p, k := mat.NewDense(n, n, nil), mat.NewDense(m, n, nil)
	for range n + 1 {
		p, k = s.Improve(p)
	}
	values, v := spectrum(p)
	free := 0
	for free < n && values[free] <= rankTolerance {
		free++
	}
	if free == 0 {
		return Solve(s)
	}
	solution := &Solution{P: mat.NewDense(n, n, nil), K: k, Minimum: true}
	if free < n {
		// With u = −Kx + w and x = Vz, the free coordinates of z affect neither the cost nor the others.
		var inverse mat.Dense
		if err := inverse.Inverse(v); err != nil {
			return nil, err
		}
		seen, project := block(v, 0, n, free, n), block(&inverse, free, n, 0, n)
		lift := product(graph(k).rounded(), seen)
		weighted := product(lift.T(), s.Weight())
		reduced, err := Solve(System{
			A: product(project, s.dynamics().rounded(), lift), B: product(project, s.B),
			Q: product(weighted, lift), R: s.R, S: block(weighted, 0, n-free, n, n+m), Discount: s.Discount,
		})
		if err != nil {
			return nil, err
		}
		k.Add(k, product(reduced.K, project))
		solution.P, solution.Residual, solution.Error = product(project.T(), reduced.P, project), reduced.Residual, reduced.Error
	}
	solution.DiscountedRadius = cmplx.Abs(dominant(s.closedLoop(k)))
	solution.Radius = solution.DiscountedRadius / math.Sqrt(s.gamma())
	return solution, nil
}
