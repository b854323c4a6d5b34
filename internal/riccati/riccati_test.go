package riccati

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// rows returns a matrix of that many rows.
func rows(n int, entries ...float64) *mat.Dense { return mat.NewDense(n, len(entries)/n, entries) }

func diagonal(entries ...float64) *mat.Dense {
	return mat.DenseCopyOf(mat.NewDiagDense(len(entries), entries))
}

func scalar(a, b, q, r float64) System {
	return System{A: rows(1, a), B: rows(1, b), Q: rows(1, q), R: rows(1, r)}
}

func distance(got, want *mat.Dense) float64 {
	var d mat.Dense
	d.Sub(got, want)
	return relative(&d, want)
}

// root is the closed form for one state and R = 1: the larger root of b²p² + (1 − a² − qb²)p − q.
func root(a, b, q float64) float64 {
	half := ((a-1)*(a+1) + q*b*b) / (2 * b * b)
	if half < 0 {
		return q / (b * b) / (math.Sqrt(half*half+q/(b*b)) - half)
	}
	return half + math.Sqrt(half*half+q/(b*b))
}

func TestClosedForms(t *testing.T) {
	discounted := scalar(2, 1, 1, 1)
	discounted.Discount = 0.25
	crossed := scalar(3, 1, 5, 1) // u = w − 2x leaves a = 1 and q = 1
	crossed.S = rows(1, 2)
	for _, c := range []struct {
		name   string
		system System
		want   *mat.Dense
	}{
		{"golden ratio", scalar(1, 1, 1, 1), rows(1, math.Phi)},
		{"discount", discounted, rows(1, root(1, 0.5, 1))},
		{"cross term", crossed, rows(1, math.Phi)},
		{"unseen unstable mode", scalar(2, 1, 0, 1), rows(1, 3)},
		{"free control", scalar(2, 1, 7, 0), rows(1, 7)},
		{"no control", scalar(0.5, 0, 3, 1), rows(1, 4)},
		{"feeble control", scalar(2, 1e-12, 1, 1), rows(1, 3e24)},
		{"violent plant", scalar(1e8, 1, 1, 1), rows(1, root(1e8, 1, 1))},
		{"near the circle", scalar(1-1e-10, 1e-10, 1, 1), rows(1, root(1-1e-10, 1e-10, 1))},
		{"negative weight", scalar(0.5, 1, -0.1, 1), rows(1, root(0.5, 1, -0.1))},
		{"twin free controls", System{A: rows(1, 2), B: rows(1, 1, 1), Q: rows(1, 1), R: diagonal(0, 0)}, rows(1, 1)},
		{"nilpotent and badly scaled", System{A: rows(2, 0, 1e7, 0, 0), B: rows(2, 0, 1), Q: identity(2), R: rows(1, 1)}, diagonal(1, 1+1e14)},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := Solve(c.system)
			if err != nil {
				t.Fatal(err)
			}
			// The closed forms themselves take several roundings.
			if d := distance(got.P, c.want); d > 8*epsilon || got.DiscountedRadius >= 1 || !got.Minimum {
				t.Errorf("P is off by %.1e: %+v", d, got)
			}
		})
	}
}

// backwards builds a system from its solution: a stable closed loop, a gain, P and the Hessian R + B'PB.
// Their entries are small multiples of powers of two, so that nothing is rounded and P is exact.
func backwards(random *rand.Rand, n, m int) (s System, p, k *mat.Dense) {
	draw := func(r, c int) *mat.Dense {
		a := mat.NewDense(r, c, nil)
		a.Apply(func(int, int, float64) float64 { return float64(random.IntN(5) - 2) }, a)
		return a
	}
	sum := func(a, b mat.Matrix) *mat.Dense {
		var c mat.Dense
		c.Add(a, b)
		return &c
	}
	loop, b, k, c := draw(n, n), draw(n, m), draw(m, n), draw(m, m)
	for r := dominant(loop); math.Hypot(real(r), imag(r)) > 0.999; r /= 2 {
		loop.Scale(0.5, loop)
	}
	p = symmetric(draw(n, n)) // indefinite, and so is Q
	p.Set(0, 0, 3)
	hessian, a := sum(product(c.T(), c), identity(m)), sum(loop, product(b, k))
	s = System{
		A: a, B: b,
		Q: sum(sum(p, product(k.T(), hessian, k)), scaled(-1, product(a.T(), p, a))),
		R: sum(hessian, scaled(-1, product(b.T(), p, b))),
		S: sum(product(k.T(), hessian), scaled(-1, product(a.T(), p, b))),
	}
	return s, p, k
}

func TestSystemsBuiltBackwards(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 1000 {
		n, m := 1+random.IntN(8), 1+random.IntN(3)
		if trial == 0 {
			n, m = 120, 10
		}
		s, p, k := backwards(random, n, m)
		units := mat.NewDiagDense(n, nil)
		for i := range n {
			units.SetDiag(i, math.Ldexp(1, trial%2*(random.IntN(61)-30)))
		}
		s, back := s.inUnits(units)
		got, err := Solve(s)
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		got.P, got.K = product(back, got.P, back), product(got.K, back)
		// Solve returns as soon as its estimate of the error is below 1e-12.
		if d := distance(got.P, p); d > 1e-12 || norm(k) > 0 && distance(got.K, k) > 1e-9 {
			t.Errorf("trial %d: P is off by %.1e and K by %.1e", trial, d, distance(got.K, k))
		}
	}
}

func TestRefusals(t *testing.T) {
	rotation := rows(2, 0.6, 0.8, -0.8, 0.6)
	for _, c := range []struct {
		system System
		want   string
	}{
		{scalar(2, 0, 1, 1), "cannot move its mode at 2"},
		{System{A: rotation, B: rows(2, 0, 0), Q: identity(2), R: rows(1, 1)}, "cannot move its mode at 0.6 ± 0.8i"},
		{System{A: diagonal(2, 2), B: rows(2, 1, 1), Q: identity(2), R: rows(1, 1)}, "not stabilisable"},
		{scalar(1, 1, 0, 1), "does not see the mode at 1,"},
		{System{A: rows(2, 1, 0.1, 0, 1), B: rows(2, 0, 0.1), Q: diagonal(0, 1), R: rows(1, 1)}, "does not see the mode at 1,"},
		{scalar(0.5, 1, -1, 1), "indefinite"},
	} {
		if _, err := Solve(c.system); !errors.Is(err, ErrNoSolution) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	for want, s := range map[string]System{
		"Q is 1 × 1":     {A: identity(2), B: rows(2, 0, 1), Q: rows(1, 1), R: rows(1, 1)},
		"A has an entry": scalar(math.NaN(), 1, 1, 1),
		"needs A":        {},
	} {
		if _, err := Solve(s); err == nil || errors.Is(err, ErrNoSolution) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSaddlePointIsFlagged(t *testing.T) {
	if got, err := Solve(scalar(0.5, 1, 1, -10)); err != nil || got.Minimum {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLeastLeavesUnseenModesAlone(t *testing.T) {
	// In turned coordinates, so that the unseen mode is hidden only to rounding.
	turn := rows(2, 0.6, 0.8, -0.8, 0.6)
	turned := func(a *mat.Dense) *mat.Dense { return product(turn, a, turn.T()) }
	s := System{A: turned(rows(2, 1, 0, 5, 2)), B: product(turn, rows(2, 1, 1)), Q: turned(diagonal(1, 0)), R: rows(1, 1)}
	got, err := Least(s)
	if err != nil {
		t.Fatal(err)
	}
	if d := distance(got.P, turned(diagonal(math.Phi, 0))); d > 1e-13 || math.Abs(got.Radius-2) > 1e-13 {
		t.Errorf("P is off by %.1e, and the radius is %g", d, got.Radius)
	}
	if got, err := Least(scalar(2, 1, 0, 1)); err != nil || got.P.At(0, 0) != 0 || got.Radius != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRecursion(t *testing.T) {
	s := scalar(2, 1, 1, 1)
	p, k := s.Improve(rows(1, 3)) // k = 2·3/(1 + 3), p = 1 + k² + 3(2 − k)²
	if p.At(0, 0) != 4 || k.At(0, 0) != 1.5 || s.Evaluate(p, k).At(0, 0) != 4.25 {
		t.Errorf("P = %g, K = %g", p.At(0, 0), k.At(0, 0))
	}
}

func BenchmarkSolve(b *testing.B) {
	for _, n := range []int{4, 30, 200} {
		s, _, _ := backwards(rand.New(rand.NewPCG(1, 2)), n, 1+n/10)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := Solve(s); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
