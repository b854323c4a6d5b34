package verify_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

func simulate(t *testing.T, s *solver.Solution, how verify.Simulation, starts ...float64) []verify.Rollout {
	t.Helper()
	rollouts, err := verify.Simulate(t.Context(), s, slices.Collect(slices.Chunk(starts, 1)), how)
	if err != nil {
		t.Fatal(err)
	}
	return rollouts
}

func feedback(gain float64) verify.Law {
	return func(_ int, states [][]float64) (controls [][]float64, err error) {
		for _, x := range states {
			controls = append(controls, []float64{gain * x[0]})
		}
		return controls, nil
	}
}

func TestEndings(t *testing.T) {
	regulator := line{bottom: "[solver]\n" + sharp}
	steps := "range = [0, 4]\npoints = 5\nedge = 'wall'"
	race := line{cost: "cost = '1'", top: "goal = 'x == 0'\nterminal_cost = '8'\ndiscount = 0.5", state: steps, control: "values = [-1, 0, 1]"}
	timed := line{cost: "reward = 'k*u'", top: "horizon = 3\nterminal_reward = 'x'", state: steps, control: "values = [0, 1]"}
	constant := line{cost: "cost = '1'", top: "discount = 0.5", state: steps, control: "values = [0]"}
	for _, c := range []struct {
		name    string
		problem line
		how     verify.Simulation
		start   float64
		end     verify.Ending
		total   float64
		sum     float64 // NaN if it is not known
	}{
		{"the table's law", regulator, verify.Simulation{}, 1, verify.AtEquilibrium, math.Phi, math.NaN()},
		{"another law", regulator, verify.Simulation{Law: feedback(-0.5)}, 1, verify.AtEquilibrium, 1.25 / 0.75, 1.25 / 0.75},
		{"a limit on steps", regulator, verify.Simulation{Law: feedback(-0.5), Steps: 1}, 1, verify.OutOfSteps, 1.25 + math.Phi/4, 1.25},
		{"an idle law", regulator, verify.Simulation{Law: feedback(0)}, 1, verify.Stalled, 1024, 1024},
		{"a NaN", regulator, verify.Simulation{Law: feedback(math.NaN())}, 1, verify.Infeasible, math.Inf(1), 0},
		{"a goal", race, verify.Simulation{Law: func(int, [][]float64) ([][]float64, error) { return [][]float64{{-1}}, nil }}, 2, verify.AtGoal, 3.5, 10},
		{"a start at the goal", race, verify.Simulation{}, 0, verify.AtGoal, 8, 8},
		{"a horizon", timed, verify.Simulation{}, 2, verify.AtHorizon, 7, 7},
		{"a wall", timed, verify.Simulation{Law: feedback(0.25)}, 4, verify.Infeasible, math.Inf(-1), 0},
		{"a discount", constant, verify.Simulation{}, 1, verify.TailVanished, 2, 20},
		{"a plain sum", constant, verify.Simulation{Steps: 500}, 1, verify.OutOfSteps, 2, 500},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.how.KeepPaths = true
			r := simulate(t, solveProblem(t, c.problem), c.how, c.start)[0]
			// The tables are exact but for the 1e-8 at which the iteration stops.
			if r.End != c.end || r.Total != c.total && !(math.Abs(r.Total-c.total) < 1e-7) || math.Abs(r.Sum-c.sum) > 1e-7 {
				t.Errorf("%s with total %.10g and sum %.10g, want %s, %.10g and %.10g", r.End, r.Total, r.Sum, c.end, c.total, c.sum)
			}
			if len(r.States) != r.Steps+1 || len(r.Controls) != r.Steps || r.States[r.Steps][0] != r.Final[0] {
				t.Errorf("%d states and %d controls for %d steps", len(r.States), len(r.Controls), r.Steps)
			}
		})
	}
}

func TestAnUnstableLawIsNotAtRestBesideTheEquilibrium(t *testing.T) {
	if r := simulate(t, solveProblem(t, line{}), verify.Simulation{Law: feedback(1)}, 0.001)[0]; r.End != verify.Diverged {
		t.Errorf("the run ended as %s", r.End)
	}
}

func TestNoiseIsSeededAndHasItsMoments(t *testing.T) {
	s := solveProblem(t, line{next: "w + z + 0*u", top: "horizon = 1", control: "values = [0]", bottom: `
[[noise]]
name = "w"
values = [0, 4]
weights = [0.75, 0.25]
[[noise]]
name = "z"
normal = [2, 3]`})
	const n, mean, variance = 40000, 1 + 2, 3 + 9
	run := func(seed uint64) (finals []float64) {
		for _, r := range simulate(t, s, verify.Simulation{Seed: seed}, make([]float64, n)...) {
			finals = append(finals, r.Final[0])
		}
		return finals
	}
	first := run(1)
	if !reflect.DeepEqual(first, run(1)) || reflect.DeepEqual(first, run(2)) {
		t.Error("the seed does not fix the noise")
	}
	// Four standard errors.
	if m, v := stat.MeanVariance(first, nil); math.Abs(m-mean) > 4*math.Sqrt(1.0*variance/n) || math.Abs(v/variance-1) > 4*math.Sqrt(2.0/n) {
		t.Errorf("mean %g and variance %g", m, v)
	}
}

func TestSimulateRefuses(t *testing.T) {
	s, one := solveProblem(t, line{}), [][]float64{{1}}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := verify.Simulate(cancelled, s, one, verify.Simulation{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	silent := func(int, [][]float64) ([][]float64, error) { return nil, nil }
	if _, err := verify.Simulate(t.Context(), s, one, verify.Simulation{Law: silent}); err == nil {
		t.Error("a law that gives no controls was accepted")
	}
	for _, start := range [][]float64{{1e9}, {math.NaN()}, {0, 0}} {
		if _, err := verify.Simulate(t.Context(), s, [][]float64{start}, verify.Simulation{}); err == nil {
			t.Errorf("the start %v was accepted", start)
		}
	}
}

func BenchmarkSimulate(b *testing.B) {
	s := solveProblem(b, twoStates(pendulumSpeed, 101, ""))
	starts, _ := verify.Points(s, nil, 1000, 1)
	for b.Loop() {
		if _, err := verify.Simulate(b.Context(), s, starts, verify.Simulation{}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestStepsThatAreAskedForAreAllTaken(t *testing.T) {
	r := simulate(t, solveProblem(t, line{}), verify.Simulation{Steps: 200}, 1)[0]
	if r.Steps != 200 || r.End != verify.OutOfSteps {
		t.Errorf("%s after %d steps", r.End, r.Steps)
	}
}

func TestRunsBeginAtTheirOwnSteps(t *testing.T) {
	s := solveProblem(t, line{top: "horizon = 3", bottom: "[solver]\n" + sharp})
	for i, r := range simulate(t, s, verify.Simulation{StartSteps: []int{2, 0, 1}}, 1, 1, 1) {
		// P ← 1 + P/(1 + P), back from 0. A cubic is exact on a quadratic.
		if want := []float64{1, 1.6, 1.5}[i]; math.Abs(r.Total-want) > 1e-9 || r.End != verify.AtHorizon {
			t.Errorf("run %d: %s with the total %g, want %g", i, r.End, r.Total, want)
		}
	}
}
