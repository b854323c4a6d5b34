package solver_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/costogo/grid"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
)

// sameFixedPoint compares two solves of one discrete problem, each of which stops within 1e-8 of the largest value.
func sameFixedPoint(t *testing.T, got, want *solver.Solution) {
	t.Helper()
	a, b := table(t, got, 0), table(t, want, 0)
	if len(a.Value) != len(b.Value) {
		t.Fatalf("the shapes are %v and %v", a.Grid.Shape(), b.Grid.Shape())
	}
	for i, v := range b.Value {
		if near(t, fmt.Sprint("V", b.Grid.Node(i)), a.Value[i], v, 2e-8*want.Largest); t.Failed() {
			t.FailNow()
		}
	}
}

func TestNotConverged(t *testing.T) {
	p, _ := parse(t, noisySwing)
	for _, sweeps := range [][]int{nil, {0}} {
		s, err := solver.Solve(t.Context(), p, solver.Settings{MaxIterations: 2, Sweeps: sweeps})
		if !errors.Is(err, solver.ErrNotConverged) || s == nil {
			t.Fatalf("the error is %v, want ErrNotConverged with a solution", err)
		}
		if s.Converged || len(s.History) != 2 || !(s.Residual > 1e-6) {
			t.Errorf("the report is %+v", s.Report)
		}
	}
}

func TestCancellation(t *testing.T) {
	p, _ := parse(t, noisySwing)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, err := solver.Solve(ctx, p, solver.Settings{Progress: func(p solver.Progress) {
		if p.Final && p.Iteration == 1 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || s == nil || s.Converged {
		t.Fatalf("the error is %v, want a cancellation with an unconverged solution", err)
	}
	if e := at(t, s, 1, 1); !math.IsInf(e.Error, 1) {
		t.Errorf("an unfinished table claims the error bar %v", e.Error)
	}
	sameFixedPoint(t, solve(t, p, solver.Settings{WarmStart: s}), solve(t, p, solver.Settings{}))

	if s, err = solver.Solve(ctx, p, solver.Settings{}); !errors.Is(err, context.Canceled) || s != nil {
		t.Errorf("a solve that never began gives the error %v, and a solution: %v", err, s != nil)
	}
}

func TestCheckpoints(t *testing.T) {
	p, _ := parse(t, cart)
	want := solve(t, p, solver.Settings{CheckpointEvery: time.Hour, Checkpoint: func(*solver.Solution) error { return errEnough }})
	var saved []*solver.Solution
	got := solve(t, p, solver.Settings{Checkpoint: func(s *solver.Solution) error { saved = append(saved, s); return nil }})
	identical(t, "with checkpoints", got, want)
	if len(saved) < 2 || saved[0].Converged {
		t.Fatalf("there are %d checkpoints, or the first claims to have converged", len(saved))
	}
	for _, s := range []*solver.Solution{saved[0], saved[len(saved)-1]} {
		sameFixedPoint(t, solve(t, p, solver.Settings{WarmStart: s}), want)
	}
	if _, err := solver.Solve(t.Context(), p, solver.Settings{Checkpoint: func(*solver.Solution) error { return errEnough }}); !errors.Is(err, errEnough) {
		t.Errorf("the error is %v, want that of the checkpoint", err)
	}
}

func TestWarmStart(t *testing.T) {
	for name, text := range map[string]string{"discounted": noisySwing, "walls": cart} {
		t.Run(name, func(t *testing.T) {
			p, _ := parse(t, text)
			cold := solve(t, p, solver.Settings{})
			warm := solve(t, p, solver.Settings{WarmStart: cold})
			if sameFixedPoint(t, warm, cold); len(warm.History) >= len(cold.History) {
				t.Errorf("it takes %d improvements from the answer, and %d without it", len(warm.History), len(cold.History))
			}
			// A start from another cost, on another grid, leaves no trace.
			other, _ := parse(t, strings.Replace(text, `cost = "`, `cost = "9*u^2 + 5*`, 1))
			sameFixedPoint(t, solve(t, p, solver.Settings{WarmStart: solve(t, other, solver.Settings{Points: 90})}), cold)
		})
	}
}

// With no cost on the state, 3x² solves the Bellman equation too; J* is the least solution.
func TestWarmStartKeepsTheLeastSolution(t *testing.T) {
	text := strings.Replace(integrator, "x + u", "2*x + u", 1)
	p, _ := parse(t, strings.Replace(text, "x^2 + u^2", "u^2", 1))
	near(t, "V(1)", at(t, solve(t, p, solver.Settings{WarmStart: solveText(t, text)}), 1).Value, 0, 1e-12)
}

func TestAccuracyIsReached(t *testing.T) {
	// Built backwards from J* = 1 − cos x + x², with the law u = 0.
	p, _ := parse(t, `
cost = "cos(y) - cos(x) + x^2 - y^2 + 3*u^2"
define = { y = "0.6*sin(x) + u/2" }
state = [{ name = "x", range = [-2, 2], next = "y" }]
control = [{ name = "u", range = [-1, 1] }]`)
	for _, accuracy := range []float64{1e-3, 1e-6, 1e-9} {
		s := solve(t, p, solver.Settings{Accuracy: accuracy})
		near(t, "the error bar", s.Error.Total, 0, accuracy*s.Largest)
		for _, x := range grid.Span(-2, 2, 38) {
			near(t, fmt.Sprintf("V(%v) for %v", x, accuracy), at(t, s, x).Value, 1-math.Cos(x)+x*x, accuracy*s.Largest)
		}
	}
}

func TestAccuracyOutOfReach(t *testing.T) {
	p, _ := parse(t, pendulum)
	s, err := solver.Solve(t.Context(), p, solver.Settings{Accuracy: 1e-12, Memory: 500e3})
	if !errors.Is(err, solver.ErrAccuracy) || s == nil {
		t.Fatalf("the error is %v, want ErrAccuracy with the best solution", err)
	}
	e := at(t, s, 1, -1)
	near(t, "the best V(1, -1)", e.Value, 70.564240863, min(e.Error, 0.1))
}

// Of two wells, the deeper lies between control points and so looks the shallower on them.
func TestRefinedArgminIsGlobal(t *testing.T) {
	s := solveText(t, `
cost = "min(4*(u - 0.55)^2 - x, 4*(u + 0.6)^2 + x)"
horizon = 1
state = [{ name = "x", range = [-0.01, 0.01], points = 20, edge = "clamp", next = "x" }]
control = [{ name = "u", range = [-1, 1], points = 21 }]
solver = { refine = true }`)
	table := table(t, s, 0)
	for i, v := range table.Value {
		x, want := table.Grid.Node(i)[0], 0.55
		if x < 0 {
			want = -0.6
		}
		near(t, fmt.Sprintf("V(%v)", x), v, -math.Abs(x), 1e-12)
		near(t, fmt.Sprintf("the law at %v", x), table.Policy[0][i], want, 1e-6)
		near(t, fmt.Sprintf("the lookahead at %v", x), at(t, s, x).Control[0], want, 1e-6)
	}
}

// A tally counts the nodes that are read from a solution's tables.
type tally struct {
	solver.Source
	nodes int
}

func (c *tally) Read(k int, w grid.Window) (*solver.Table, error) {
	c.nodes += w.Len()
	return c.Source.Read(k, w)
}

func TestEvalReadsOnlyAWindowOfALargeTable(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	const text = `
cost = "1 - cos(a) + w^2 + u^2"
discount = 0.5
state = [
  { name = "a", range = [-3, 3], points = 370, edge = "%s", next = "a + 0.1*w" },
  { name = "w", range = [-2, 2], points = 370, edge = "%s", next = "0.9*w + 0.1*sin(a) + 0.1*u" },
]
control = [{ name = "u", range = [-1, 1], points = 5 }]
solver = { interpolation = "%s" }`
	states := [][]float64{{0.123, -0.456}, {-3, -2}, {2.999, 1.99}, {-2.99, 0.7}, {0, 0}, {2.9, 1.5}}
	for _, kind := range [][3]string{{"wrap", "clamp", "cubic"}, {"wall", "wall", "multilinear"}, {"open", "open", "multilinear"}} {
		s := solveText(t, fmt.Sprintf(text, kind[0], kind[1], kind[2]))
		reopen := func(tables solver.Source) *solver.Solution { // with nothing cached
			return &solver.Solution{Problem: s.Problem, Box: s.Box, Range: s.Range, Tables: tables, Scheme: s.Scheme, Report: s.Report}
		}
		many := states
		for len(many) < 1000 {
			many = append(many, states...)
		}
		whole, err := reopen(s.Tables).Eval(0, many)
		if err != nil {
			t.Fatal(err)
		}
		for i, x := range states {
			read := &tally{Source: s.Tables}
			got, want, name := at(t, reopen(read), x...), whole[i], fmt.Sprint(kind, x)
			// Positions are counted from the window's corner, which changes their rounding.
			near(t, "the value, "+name, got.Value, want.Value, 1e-12*s.Largest)
			near(t, "the error bar, "+name, got.Error, want.Error, 1e-12*s.Largest)
			if fmt.Sprint(got.Control, got.Status) != fmt.Sprint(want.Control, want.Status) || read.nodes > s.Box.Len()/2 {
				t.Errorf("%s: %+v from %d nodes, want %+v from few of %d", name, got, read.nodes, want, s.Box.Len())
			}
		}
	}
}

func TestReadingKeepsTheAnswer(t *testing.T) {
	const x, v, u = 1, 2, 4
	p, _ := parse(t, cart+"discount = 0.9")
	for d := range p.States {
		p.States[d].Edge = grid.Clamp
	}
	p.Next = solver.VectorFunc(func(y []float64, p *solver.Point) { y[0], y[1] = p.X[0]+0.1*p.X[1], p.X[1]+0.1*p.U[0] })
	p.Constraints = []solver.Function{solver.Func(func(p *solver.Point) float64 { return p.U[0]*p.X[1] - 1 })}
	for _, method := range []interp.Method{interp.Multilinear, interp.Cubic} {
		declared, settings := p, solver.Settings{Interpolation: method}
		declared.Next = solver.Reading(p.Next, x|v, v|u)
		declared.Constraints = []solver.Function{solver.Reading(p.Constraints[0], v|u)}
		sameFixedPoint(t, solve(t, declared, settings), solve(t, p, settings))
	}
	if f := solver.Reading(p.Next, x|v); f.Reads(0) != x|v || f.Reads(1) != solver.AllInputs {
		t.Errorf("the outputs read %b and %b; one that is not declared reads everything", f.Reads(0), f.Reads(1))
	}
}

// The state can be held at 0.55, between nodes, where a step costs 0.45². From 0.5, to go there at once is worth
// 0.25 + 0.05² + 9·0.45², and no node beyond 0.5 is feasible, so to stay on the nodes is worth 2.5.
func TestAGoConstraintOnTheStateGetsTheSchemeOfAFile(t *testing.T) {
	const x, u = 1, 2
	p, _ := parse(t, `cost = "(x - 1)^2 + u^2"
discount = 0.9
constraints = ["x <= 0.55"]
state = [{ name = "x", range = [-1, 1], points = 21, next = "x + u" }]
control = [{ name = "u", range = [-1, 1] }]`)
	want := solve(t, p, solver.Settings{})
	near(t, "the file's V(0.5)", at(t, want, 0.5).Value, 2.075, 0.1) // a cell's width, over which V changes by less than that
	plain := solver.Func(func(p *solver.Point) float64 { return p.X[0] - 0.55 - 1e-12 })
	for name, c := range map[string]solver.Function{"no hint": plain, "the state": solver.Reading(plain, x), "too much": solver.Reading(plain, x|u)} {
		p.Constraints = []solver.Function{c}
		got := solve(t, p, solver.Settings{})
		if a, b := table(t, got, 0), table(t, want, 0); fmt.Sprint(a.Value, a.Policy, a.Error, a.Continued) != fmt.Sprint(b.Value, b.Policy, b.Error, b.Continued) {
			t.Errorf("%s: the values are %v, want %v", name, a.Value, b.Value)
		}
		if e := at(t, got, 0.56); !math.IsInf(e.Value, 1) || at(t, got, 0.54).Value != at(t, want, 0.54).Value {
			t.Errorf("%s: past the constraint, %+v", name, e)
		}
	}
}

func TestWatchingTheIteratesChangesNoBit(t *testing.T) {
	p, _ := parse(t, pendulum)
	var last solver.Iterate
	got := solve(t, p, solver.Settings{Observe: func(it solver.Iterate) error {
		last = it
		return nil
	}})
	want := solve(t, p, solver.Settings{})
	for name, s := range map[string]*solver.Solution{"the solution": got, "the last iterate": last.Solution} {
		if !slices.Equal(table(t, s, 0).Value, table(t, want, 0).Value) || s.Start != nil || last.I != len(want.History) {
			t.Errorf("%s differs, after %d improvements for %d", name, last.I, len(want.History))
		}
	}
}
