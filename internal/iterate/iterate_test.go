package iterate

import (
	"math"
	"slices"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/bellman/bellmantest"
	"example.org/costogo/internal/gpi"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/plant/planttest"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/viability"
)

// The scheme is exact on quadratics, so values are off only by the iteration's distance of 1e-9 and the snap onto nodes.
const exact = 1e-7

var refinedCubic = bellman.Scheme{Method: stencil.Cubic, Refine: true}

// integrator is x' = x + u with the cost x² + r·u². For V = p·x², TV = (1 + rp/(r + p))·x².
func integrator(t *testing.T, r string) *plant.Plant {
	t.Helper()
	return planttest.Scalar(t, plant.State{Min: -1, Max: 1, Points: 21}, plant.Control{Min: -2, Max: 2}, "x + u", "x^2 + u^2*"+r)
}

func square(p float64) func(float64) float64 { return func(x float64) float64 { return p * x * x } }

func control(iterations int) Control {
	return Control{Distance: 1e-9, Iterations: iterations, Report: func(float64) error { return nil }}
}

func solve(t *testing.T, T *bellman.Operator, c Control) *Iteration {
	t.Helper()
	nodes, V, err := viability.Classify(t.Context(), T, viability.Options{CostScale: 1})
	planttest.Must(t, err)
	it := New(T, V, nodes, 1<<20)
	planttest.Must(t, it.Inexact(t.Context(), c, true))
	return it
}

func TestInexactPolicyIterationReachesTheRiccatiSolution(t *testing.T) {
	it := solve(t, bellmantest.Operator(t, integrator(t, "1"), refinedCubic), control(100))
	if it.Status != Converged {
		t.Fatalf("the status is %v", it.Status)
	}
	bellmantest.Check(t, "V", it.T, it.V, square(math.Phi), exact)
}

func TestEachWayToEndHasItsStatus(t *testing.T) {
	walk := func(next, cost string, discount float64) *plant.Plant {
		p := planttest.Scalar(t, plant.State{Max: 4, Points: 5, Edge: grid.Wall}, plant.Control{Values: []float64{0}}, next, cost)
		p.Discount = discount
		return p
	}
	for want, c := range map[Status]struct {
		plant      *plant.Plant
		iterations int
	}{
		Converged: {walk("x", "1", 0.5), 100}, Unfinished: {walk("x", "1", 0.5), 1}, Diverged: {walk("x", "x", 1), 1000}, Infeasible: {walk("x + 1", "1", 0.5), 100},
	} {
		if got := solve(t, bellmantest.Operator(t, c.plant, bellman.Scheme{}), control(c.iterations)).Status; got != want {
			t.Errorf("the status is %v, want %v", got, want)
		}
	}
}

func TestASumAlongTheLawLeavesTheSolutionAlone(t *testing.T) {
	p := planttest.Scalar(t, plant.State{Max: 20, Points: 21, Edge: grid.Wall}, plant.Control{Values: []float64{-1}}, "x + u", "3")
	p.Goal = planttest.Function(t, p, "x")
	it := solve(t, bellmantest.Operator(t, p, bellman.Scheme{}), control(100))
	sum := it.Sum(t.Context(), 0, func(w *bellman.Workspace) []float64 { return w.Weight }, 0) // 1 for each step that does not end
	for node := 1; node <= 20; node++ {
		if sum.At(node) != float64(node-1) || it.V.At(node) != 3*float64(node) {
			t.Errorf("at %d the sum is %v, and V is %v", node, sum.At(node), it.V.At(node))
		}
	}
}

func TestBackwardInductionIsTheRiccatiRecursion(t *testing.T) {
	p := integrator(t, "1")
	p.Horizon, p.TerminalCost = 4, planttest.Function(t, p, "5*x^2")
	s, riccati := AtHorizon(bellmantest.Operator(t, p, refinedCubic)), 5.0
	for k := 3; k >= 0; k-- {
		var err error
		s, err = StepBack(t.Context(), s, 1e-14)
		planttest.Must(t, err)
		riccati = 1 + riccati/(1+riccati)
		planttest.Near(t, "the step", float64(s.T.K), float64(k), 0)
		bellmantest.Check(t, "V", s.T, s.V, square(riccati), exact)
	}
}

// The candidates are p₀ = 1 and p ← T(p) + 1, which knows nothing of J*; (67) is T(p) ≤ p.
func TestAlgorithm2SearchesWithoutTheAnswer(t *testing.T) {
	const r = 100.0
	psi, candidates := 1.0, 1
	for ; 1+r*psi/(r+psi) > psi; candidates++ {
		psi = 2 + r*psi/(r+psi)
	}
	it, c := solve(t, bellmantest.Operator(t, integrator(t, "100"), refinedCubic), control(100)), control(1000)
	var atOne []float64
	c.Observe = func(_ gpi.Index, s *Solution) error {
		atOne = append(atOne, s.V.At(20))
		return nil
	}
	recursion, err := it.Synchronous(t.Context(), Recursion{Sweeps: []int{2}}, c, 1)
	planttest.Must(t, err)
	if s := it.Start; !s.Searched || !s.Holds || s.Candidates != candidates || candidates < 5 {
		t.Errorf("the start is %+v, want %d candidates", s, candidates)
	}
	bellmantest.Check(t, "Ψ", it.T, it.V, square(psi), exact)
	planttest.Must(t, recursion.Run(t.Context()))
	bellmantest.Check(t, "V", it.T, it.V, square((1+math.Sqrt(1+4*r))/2), exact)
	for i := 1; i < len(atOne); i++ {
		if atOne[i] > atOne[i-1]+exact {
			t.Fatalf("the iterates rise: %v", atOne[:i+1])
		}
	}
}

func TestAnObserverChangesNothing(t *testing.T) {
	T, observed := bellmantest.Operator(t, integrator(t, "1"), bellman.Scheme{}), control(100)
	var last []int
	observed.Observe = func(at gpi.Index, _ *Solution) error {
		if at.Last {
			last = append(last, at.I)
		}
		return nil
	}
	with, without := solve(t, T, observed), solve(t, T, control(100))
	if !slices.Equal(with.V.Block(0, 21), without.V.Block(0, 21)) || len(last) != len(without.History)+1 || !slices.IsSorted(last) {
		t.Errorf("it saw the iterates %v of %d", last, len(without.History))
	}
}
