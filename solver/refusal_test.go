package solver_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// integrator has J* = φx², where φ is the golden ratio.
const integrator = `
cost = "x^2 + u^2"
state = [{ name = "x", range = [-1, 1], points = 21, next = "x + u" }]
control = [{ name = "u", range = [-2, 2], points = 81 }]
`

func constant(c float64) solver.Function {
	return solver.Func(func(*solver.Point) float64 { return c })
}

// input is what Solve is given.
type input struct {
	solver.Problem
	solver.Settings
}

func TestRefusals(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	state := func(s solver.State) func(*input) { return func(in *input) { in.States[0] = s } }
	control := func(c solver.Control) func(*input) { return func(in *input) { in.Controls[0] = c } }
	noise := func(w ...solver.Noise) func(*input) { return func(in *input) { in.Noises = w } }
	of := func(f func(x, u float64) float64) solver.Function {
		return solver.Func(func(p *solver.Point) float64 { return f(p.X[0], p.U[0]) })
	}
	pair, earlier := []float64{0, 1}, solveText(t, integrator)
	for _, c := range []struct {
		key, mentions string
		spoil         func(*input)
	}{
		{"state", "0 states", func(in *input) { in.States = nil }},
		{"state", "9 states", func(in *input) { in.States = unitBox(9) }},
		{"control", "0 controls", func(in *input) { in.Controls = nil }},
		{"control", "5 controls", func(in *input) { in.Controls = make([]solver.Control, 5) }},
		{"noise", "5 noises", noise(make([]solver.Noise, 5)...)},
		{"", "next state", func(in *input) { in.Next = nil }},
		{"", "a cost", func(in *input) { in.Cost = nil }},
		{"", "Next holds a nil", func(in *input) { in.Next = solver.VectorFunc(nil) }},
		{"", "Cost holds a nil", func(in *input) { in.Cost = solver.Reading(solver.Func(nil)) }},
		{"discount", "1.5", func(in *input) { in.Discount = 1.5 }},
		{"discount", "NaN", func(in *input) { in.Discount = nan }},
		{"horizon", "-1", func(in *input) { in.Horizon = -1 }},
		{"horizon", "1000001", func(in *input) { in.Horizon = solver.MaxHorizon + 1 }},
		{"terminal_cost", "never charged", func(in *input) { in.TerminalCost = constant(1) }},
		{"terminal_constraints", "add a horizon", func(in *input) { in.TerminalConstraints = []solver.Function{constant(0)} }},
		{"equilibrium", "each state", func(in *input) { in.Equilibrium = []float64{0} }},

		{"state.0.edge", "unknown", state(solver.State{Max: 1, Edge: 9})},
		{"state.0.range", "finite", state(solver.State{Max: inf})},
		{"state.0.range", "lower end", state(solver.State{Min: 1, Max: -1})},
		{"state.0.range", "positive", state(solver.State{Max: 1, Log: true})},
		{"state.0.points", "at least 2", state(solver.State{Max: 1, Points: 1})},
		{"state.0.spacing", "wrapped", state(solver.State{Min: 1, Max: 2, Log: true, Edge: grid.Wrap})},
		{"state.0.values", "one or the other", state(solver.State{Values: pair, Points: 3})},
		{"state.0.values", "sorted", state(solver.State{Values: []float64{1, 0}})},
		{"state.0.values", "period", state(solver.State{Values: pair, Edge: grid.Wrap})},
		{"control.0.range", "lower end", control(solver.Control{Min: nan})},
		{"control.0.spacing", "finite range", control(solver.Control{Log: true})},
		{"control.0.values", "one or the other", control(solver.Control{Values: pair, Max: 1})},
		{"control.0.values", "finite", control(solver.Control{Values: []float64{nan}})},
		{"noise.0.weights", "need values", noise(solver.Noise{Weights: pair})},
		{"noise.0.normal", "standard deviation", noise(solver.Noise{SD: -1})},
		{"noise.0.points", "65", noise(solver.Noise{SD: 1, Points: 65})},
		{"noise.0.values", "one or the other", noise(solver.Noise{Values: pair, SD: 1})},
		{"noise.0.values", "finite", noise(solver.Noise{Values: []float64{inf}})},
		{"noise.0.weights", "2 values and 0 weights", noise(solver.Noise{Values: pair})},
		{"noise.0.weights", "negative", noise(solver.Noise{Values: pair, Weights: []float64{-1, 2}})},
		{"noise.0.weights", "0.66", noise(solver.Noise{Values: pair, Weights: []float64{0.33, 0.33}})},
		{"noise", "combinations", noise(slices.Repeat([]solver.Noise{{SD: 1, Points: 20}}, 3)...)},

		{"solver.interpolation", "unknown", func(in *input) { in.Interpolation = 7 }},
		{"", "at least 2", func(in *input) { in.Points = 1 }},
		{"", "accuracy is 2", func(in *input) { in.Accuracy = 2 }},
		{"", "one or the other", func(in *input) { in.Accuracy, in.Points = 0.1, 5 }},
		{"solver.tolerance", "NaN", func(in *input) { in.Tolerance = nan }},
		{"solver.max_iterations", "-1", func(in *input) { in.MaxIterations = -1 }},
		{"", "threads", func(in *input) { in.Threads = -1 }},
		{"", "memory", func(in *input) { in.Memory = -1 }},
		{"solver.sweeps", "negative", func(in *input) { in.Sweeps = []int{1, -2} }},
		{"solver", "horizon", func(in *input) { in.Sweeps, in.Horizon = []int{1}, 3 }},
		{"horizon", "earlier table", func(in *input) { in.WarmStart, in.Horizon = earlier, 3 }},
		{"solver", "two starts", func(in *input) { in.WarmStart, in.StartValue = earlier, constant(0) }},
		{"", "same order", func(in *input) { in.WarmStart, in.States[0].Name = earlier, "y" }},
		{"solver.start_value", "finite", func(in *input) { in.StartValue = constant(nan) }},
		{"solver.start_policy", "u = 3", func(in *input) { in.StartPolicy = constant(3) }},

		// Sums that never end.
		{"cost", "discount", func(in *input) { in.Cost = constant(1) }},
		{"cost", "negative", func(in *input) { in.Cost = of(func(x, u float64) float64 { return x + u*u }) }},
		{"cost", "reward is positive", func(in *input) { in.Maximize = true }},
		{"cost", "without limit", func(in *input) { in.Cost, in.Discount = constant(-inf), 0.9 }},
		{"equilibrium", "does not rest", func(in *input) { in.Next = of(func(x, u float64) float64 { return x + u + 0.1 }) }},
		{"equilibrium", "cannot take", func(in *input) { in.Equilibrium = []float64{0, 3} }},
		{"equilibrium", "outside the range", state(solver.State{Min: 1, Max: 2, Edge: grid.Clamp})},
		{"constraints", "breaks a constraint", func(in *input) { in.Constraints = []solver.Function{constant(1)} }},
		{"control.0.range", "no bound", func(in *input) {
			in.Controls[0], in.States[0].Edge = solver.Control{}, grid.Clamp
			in.Cost, in.Discount = of(func(_, u float64) float64 { return u }), 0.9
		}},

		// What is not a number.
		{"cost", "x = -", func(in *input) { in.Cost = of(func(x, u float64) float64 { return math.Sqrt(x) + u*u }) }},
		{"state.0.next", "u = -", func(in *input) { in.Next = of(func(x, u float64) float64 { return x/2 + math.Sqrt(u) }) }},

		// What is too large.
		{"state", "memory", func(in *input) { in.States, in.Points, in.Next = unitBox(6), 1000, solver.VectorFunc(rest) }},
		{"state", "limit is 100 kB", func(in *input) { in.Points, in.Memory = 10001, 100e3 }},
		{"control", "combinations", control(solver.Control{Min: -1, Max: 1, Points: solver.MaxControlPoints + 1})},

		// What cannot be reached.
		{"goal", "reach", func(in *input) { in.Goal, in.States[0].Edge = constant(1), grid.Clamp }},
		{"goal", "reach", func(in *input) {
			in.Goal = solver.Func(func(p *solver.Point) float64 { return 0.85 - p.X[0] })
			in.Cost, in.Next = constant(1), of(func(x, _ float64) float64 { return x / 2 })
		}},
		{"terminal_constraints", "no node", func(in *input) { in.Horizon, in.TerminalConstraints = 2, []solver.Function{constant(1)} }},
		{"constraints", "every node", func(in *input) { in.Discount, in.Constraints = 0.9, []solver.Function{constant(1)} }},
	} {
		t.Run(c.key+" "+c.mentions, func(t *testing.T) {
			var in input
			in.Problem, in.Settings = parse(t, integrator)
			c.spoil(&in)
			s, err := solver.Solve(t.Context(), in.Problem, in.Settings)
			if fault, ok := errors.AsType[*solver.ProblemError](err); !ok || fault.Key != c.key || s != nil {
				t.Errorf("the error is %#v, want a ProblemError for %q, and no solution", err, c.key)
			}
			refused(t, err, c.mentions)
		})
	}
}

func rest(next []float64, _ *solver.Point) { clear(next) }

func TestQueriesAreRefused(t *testing.T) {
	s := solveText(t, integrator)
	_, err := s.At(1e6)
	refused(t, err, "x = 1e+06", "outside")
	_, err = s.At(math.NaN())
	refused(t, err, "NaN")
	_, err = s.At(0, 0)
	refused(t, err, "2 numbers")
	_, err = s.Eval(1, [][]float64{{0}})
	refused(t, err, "no step 1")
}

func TestANextThatLeavesOutAStateIsRefused(t *testing.T) {
	p, settings := parse(t, spring)
	for want, next := range map[string]solver.Function{
		"VectorFunc": solver.Func(func(p *solver.Point) float64 { return p.X[0]/2 + p.U[0] }),
		"x2":         solver.VectorFunc(func(next []float64, p *solver.Point) { next[0] = p.X[0]/2 + p.U[0] }),
	} {
		p.Next = next
		_, err := solver.Solve(t.Context(), p, settings)
		refused(t, err, want)
	}
}

func TestAPanicInAPlantReachesTheCaller(t *testing.T) {
	p, settings := parse(t, pendulum)
	settings.Threads = 4
	var calls atomic.Int64
	p.Cost = solver.Func(func(p *solver.Point) float64 {
		if calls.Add(1) > 1e6 { // by then the sweeps run on every thread
			panic("the user's own")
		}
		return p.X[0]*p.X[0] + p.X[1]*p.X[1] + p.U[0]*p.U[0]
	})
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "the user's own") {
			t.Errorf("recovered %s", got)
		}
	}()
	_, _ = solver.Solve(t.Context(), p, settings)
}
