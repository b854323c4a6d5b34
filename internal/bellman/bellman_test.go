package bellman_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/bellman/bellmantest"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/plant/planttest"
	"example.org/costogo/internal/pool"
	"example.org/costogo/internal/stencil"
)

// Cubics and the rule for open edges are exact on quadratics, and so is a refined search but for the
// snap onto nodes, 1e-9 of a cell. The argmin is good to the root of that.
const exact, exactControl = 1e-8, 1e-4

var refinedCubic = bellman.Scheme{Method: stencil.Cubic, Refine: true}

// unstable is x' = 2x + u with the cost x² + u². For V = 3x², TV = 4x² and the greedy law is u = −1.5x.
func unstable(t *testing.T, points int) *plant.Plant {
	t.Helper()
	return planttest.Scalar(t, plant.State{Min: -1, Max: 1, Points: points}, plant.Control{Min: -4, Max: 4, Points: 9}, "2*x + u", "x^2 + u^2")
}

func square(p float64) func(float64) float64 { return func(x float64) float64 { return p * x * x } }

func TestImprovementAndEvaluation(t *testing.T) {
	T := bellmantest.Operator(t, unstable(t, 21), refinedCubic)
	V, law, sweeper := bellmantest.Value(T, square(3)), T.NewLaw(), T.NewSweeper(nil, nil, 1<<20)
	sweeper.Arrange(V, false)
	change, err := sweeper.Improve(t.Context(), V, law, bellman.Search{})
	planttest.Must(t, err)
	planttest.Near(t, "the change", change, 1, exact)
	bellmantest.Check(t, "TV", T, V, square(4), exact)
	planttest.Near(t, "the law at x = −1", law.At(0, 0), 1.5, exactControl)
	sweeper.Evaluate(V, law, sweeper.Blocks, nil)
	bellmantest.Check(t, "T_μ TV", T, V, square(1+1.5*1.5+4*0.25), exactControl)
}

func TestTheRuleForOpenEdgesIsExactOnAQuadratic(t *testing.T) {
	T := bellmantest.Operator(t, unstable(t, 21), refinedCubic)
	q, err := T.Q(t.Context(), bellmantest.Value(T, square(3)), [][]float64{{1}, {-7}, {0}}, [][]float64{{4}, {0}, {5}})
	planttest.Must(t, err)
	for i, want := range []float64{1 + 16 + 3*36, 49 + 3*196, stencil.Huge} { // the last control is past its limit
		planttest.Near(t, "Q", q[i], want, exact)
	}
}

func TestTheExpectationAndARewardWithAFunctionForV(t *testing.T) {
	p := unstable(t, 3)
	p.Noises, p.Maximize, p.Discount = []plant.Noise{{Name: "w", SD: 2}}, true, 0.5
	p.Next, p.Cost = planttest.Function(t, p, "2*x + u + w"), planttest.Function(t, p, "-x^2 - u^2")
	V := bellman.Function(func(states [][]float64) (rewards []float64, _ error) {
		for _, x := range states {
			rewards = append(rewards, -6*x[0]*x[0])
		}
		return rewards, nil
	})
	T := bellmantest.Operator(t, p, refinedCubic).Unboxed()
	values, controls, err := T.Lookahead(t.Context(), V, bellman.Search{}, [][]float64{{0.7}}, nil)
	planttest.Must(t, err)
	planttest.Near(t, "TV", values[0], 4*0.49+3*4, exact)
	planttest.Near(t, "the control", controls[0][0], -1.5*0.7, exactControl)

	errCritic := errors.New("no answer")
	broken := bellman.Function(func([][]float64) ([]float64, error) { return nil, errCritic })
	if _, _, err := T.Lookahead(t.Context(), broken, bellman.Search{}, [][]float64{{0.7}}, nil); !errors.Is(err, errCritic) {
		t.Errorf("the error is %v", err)
	}
}

func TestTheRefinedSearchFindsANarrowMinimumBesideAWideOne(t *testing.T) {
	p := planttest.Scalar(t, plant.State{Max: 1, Points: 2}, plant.Control{Min: -4, Max: 4, Points: 9}, "x", "min((u + 2)^2, 8*(u - 2.4)^2 - 0.5)")
	values, controls, err := bellmantest.Operator(t, p, refinedCubic).Lookahead(t.Context(), nil, bellman.Search{}, [][]float64{{0}}, nil)
	planttest.Must(t, err)
	planttest.Near(t, "the least cost", values[0], -0.5, exact)
	planttest.Near(t, "the control", controls[0][0], 2.4, exactControl)
}

func TestOnlyAStrictOperatorRefusesANaN(t *testing.T) {
	p := planttest.Scalar(t, plant.State{Max: 1, Points: 3, Edge: grid.Clamp}, plant.Control{Values: []float64{-1, 4}}, "x", "sqrt(u)")
	T, states := bellmantest.Operator(t, p, bellman.Scheme{}), [][]float64{{0.5}}
	values, _, err := T.Strict(false).Lookahead(t.Context(), nil, bellman.Search{}, states, nil)
	if err != nil || values[0] != 2 {
		t.Errorf("the lenient operator gives %v, %v", values, err)
	}
	if _, _, err := T.Lookahead(t.Context(), nil, bellman.Search{}, states, nil); err == nil || !strings.Contains(err.Error(), "takes sqrt of -1") {
		t.Errorf("the strict one, after it, gives %v", err)
	}
}

func TestThreadsAndTheCacheChangeNoBit(t *testing.T) {
	T, threads := bellmantest.Operator(t, unstable(t, 20001), bellman.Scheme{}), pool.New(3)
	defer threads.Close()
	sweep := func(T *bellman.Operator, cacheBytes int64) []float64 {
		V, law, sweeper := bellmantest.Value(T, square(3)), T.NewLaw(), T.NewSweeper(nil, nil, cacheBytes)
		sweeper.Arrange(V, true)
		_, err := sweeper.Improve(t.Context(), V, law, bellman.Search{})
		planttest.Must(t, err)
		sweeper.Evaluate(V, law, sweeper.Blocks, nil)
		return V.Block(0, T.Layout.Len())
	}
	if !slices.Equal(sweep(T, 1<<30), sweep(T.On(threads), 1<<17)) {
		t.Error("the values differ")
	}
}

// Calls with other values, steps and variants share the operator's workspaces, at the same time.
func TestTheOperatorIsAValue(t *testing.T) {
	p := unstable(t, 21)
	p.Horizon, p.TerminalCost = 2, planttest.Function(t, p, "3*x^2")
	T := bellmantest.Operator(t, p, bellman.Scheme{Method: stencil.Cubic})
	var calls sync.WaitGroup
	for range 8 {
		for _, c := range []struct {
			T       *bellman.Operator
			p, want float64
		}{{T, 3, 1 + 1 + 3}, {T.Refined(), 3, 4}, {T.Refined(), 1, 3}, {T.Refined().At(1), math.NaN(), 4}} {
			calls.Go(func() {
				V := bellmantest.Value(T, square(c.p))
				if math.IsNaN(c.p) { // the last step needs none
					V = nil
				}
				values, _, err := c.T.Lookahead(t.Context(), V, bellman.Search{}, [][]float64{{1}}, nil)
				if err != nil || !(math.Abs(values[0]-c.want) < exact) {
					t.Errorf("for %v·x², TV(1) is %v, %v; want %v", c.p, values, err, c.want)
				}
			})
		}
	}
	calls.Wait()
}
