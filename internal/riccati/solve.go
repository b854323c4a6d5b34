package riccati

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// A Solution is a solution P of the equation, and its law u = −Kx.
type Solution struct {
	P, K *mat.Dense
	// Residual is the difference between the two sides of the equation, and Error an
	// estimate of the error in P. Both are Frobenius norms, relative to that of P.
	Residual, Error float64
	// Radius is the spectral radius of the closed loop A − BK. Under a discount it may be 1 or more:
	// the cost is finite as long as DiscountedRadius, which is √γ times that, is below 1.
	Radius, DiscountedRadius float64
	// Minimum says that R + γB'PB is positive semidefinite. Otherwise the law is a
	// saddle point, as in a game, and the cost has no least value.
	Minimum bool
}

const (
	// A closed-loop mode this near the unit circle cannot be told from one on it.
	circleWidth = 1e-14
	// A solution whose estimated error is above this is not returned.
	worstError = 1e-6
)

// Solve returns the stabilising solution. If it finds none, its error wraps [ErrNoSolution] and says why.
//
// The error X of any guess P solves a Riccati equation of its own, whose Q is the
// residual of P and whose R is R + γB'PB. Solve finds X by doubling, adds it to P, and
// repeats. Near the solution that is Newton's method, with a residual computed in
// twice the working precision. Far from it, a positive guess removes the two cases
// in which plain doubling fails: a singular R, and unstable modes that the cost does not see.
func Solve(s System) (*Solution, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	balanced, inverse := s.inUnits(s.units())
	solution, marginal := balanced.search()
	if solution == nil {
		return nil, balanced.diagnose(marginal)
	}
	solution.P, solution.K = product(inverse, solution.P, inverse), product(solution.K, inverse)
	solution.Radius = solution.DiscountedRadius / math.Sqrt(s.gamma())
	solution.Residual = relative(s.backup(solution.P).residual(solution.P, solution.K), solution.P)
	return solution, nil
}

// search tries multiples of the identity as guesses. If it fails, it returns the law
// of a solution that leaves a mode on the unit circle, if it met one.
func (s System) search() (best *Solution, marginal *mat.Dense) {
	n, _ := s.B.Dims()
	size := norm(s.Q)
	if g := norm(s.authority()); g > 0 {
		size += 1 / g
	}
	if size == 0 {
		size = 1
	}
	// The odd factors keep a guess from making R + γB'PB singular in a problem of round numbers.
	for _, factor := range []float64{0, 1.1, 1.3e-4, 1.7e4, 1.9e-9, 2.3e9, 2.9e-16} {
		switch found := s.refine(scaled(factor*size, identity(n))); {
		case found == nil || found.DiscountedRadius > 1+1e-6:
		case found.DiscountedRadius >= 1-circleWidth:
			if marginal = found.K; factor > 0 {
				return best, marginal // a positive guess leads to the most stable solution that there is
			}
		case found.Error <= 1e-12:
			return found, nil
		case found.Error <= worstError && (best == nil || found.Error < best.Error):
			best = found
		}
	}
	return best, marginal
}

// refine corrects the guess p until the corrections stop shrinking. It returns nil if they break down.
func (s System) refine(p *mat.Dense) *Solution {
	var k *mat.Dense
	previous, stalls := math.Inf(1), 0
	for pass := 0; ; pass++ {
		b := s.backup(p)
		k = b.gain(k)
		loop := s.closedLoop(k)
		x, settled := double(loop, scaled(s.gamma(), product(s.B, b.inverse, s.B.T())), b.residual(p, k))
		if x == nil {
			return nil
		}
		if !settled {
			p.Add(p, x)
			return &Solution{K: s.backup(p).gain(k), DiscountedRadius: 1}
		}
		step := relative(x, p)
		if step > previous/2 {
			stalls++
		}
		if step <= epsilon || stalls == 3 || pass == 30 {
			if !b.isStationary(k) {
				return nil
			}
			return &Solution{P: p, K: k, Error: step, DiscountedRadius: cmplx.Abs(dominant(loop)), Minimum: IsSemidefinite(b.hessian)}
		}
		p.Add(p, x)
		previous = step
	}
}

// double solves X = H + A'X(I + GX)⁻¹A by the structure-preserving doubling algorithm (Chu, Fan,
// Lin and Wang, 2004): after k rounds H is the value of 2^k steps. It returns nil if that blows up,
// and has not settled if a mode stays on the unit circle.
func double(a, g, h *mat.Dense) (x *mat.Dense, settled bool) {
	n, _ := a.Dims()
	h, pivots := mat.DenseCopyOf(h), make([]int, n)
	for range 64 { // enough for a mode that is circleWidth from the circle
		if norm(a) <= epsilon || norm(h) == 0 {
			return h, true
		}
		w := product(g, h)
		w.Add(w, identity(n))
		if !lapack64.Getrf(w.RawMatrix(), pivots) {
			return nil, false
		}
		var both mat.Dense
		both.Augment(a, g)
		lapack64.Getrs(blas.NoTrans, w.RawMatrix(), both.RawMatrix(), pivots)
		wa, wg := block(&both, 0, n, 0, n), block(&both, 0, n, n, 2*n)
		h.Add(h, symmetric(product(a.T(), h, wa)))
		g.Add(g, symmetric(product(a, wg, a.T())))
		a = product(a, wa)
		if !isFinite(a) || !isFinite(h) {
			return nil, false
		}
	}
	return h, false
}
