package verify_test

import (
	"math"
	"slices"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// altered is a source whose table for one step has been changed.
type altered struct {
	solver.Source
	step  int
	table *solver.Table
}

func (a altered) Read(k int, w grid.Window) (*solver.Table, error) {
	if k == a.step {
		return a.table.Crop(w), nil
	}
	return a.Source.Read(k, w)
}

// auditAltered audits a copy of s, in which change has seen the value and control of each node of step k.
func auditAltered(t *testing.T, s *solver.Solution, k int, change func(x float64, value, control *float64)) *verify.Findings {
	t.Helper()
	own, err := s.Tables.Read(k, s.Box.Whole())
	if err != nil {
		t.Fatal(err)
	}
	table := *own
	table.Value, table.Policy = slices.Clone(own.Value), [][]float64{slices.Clone(own.Policy[0])}
	for node := range table.Value {
		change(s.Box.Node(node)[0], &table.Value[node], &table.Policy[0][node])
	}
	f, err := verify.Audit(t.Context(), &solver.Solution{
		Problem: s.Problem, Box: s.Box, Range: s.Range, Scheme: s.Scheme, Report: s.Report, Tables: altered{s.Tables, k, &table},
	})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAuditFindsOneAlteredNode(t *testing.T) {
	s := solveProblem(t, line{bottom: "[solver]\n" + sharp})
	passes(t, auditAltered(t, s, 0, func(float64, *float64, *float64) {}))

	f := auditAltered(t, s, 0, func(x float64, value, _ *float64) {
		if x == 0.9 {
			*value += 1e-3
		}
	})
	for _, name := range []string{"bellman-residual", "dare-value", "rollouts"} {
		if c := finds(t, f, name, verify.Violated, ""); c.At[0] != 0.9 || math.Abs(c.Worst-1e-3) > 1e-7 {
			t.Errorf("%s: %g at %v", name, c.Worst, c.At)
		}
	}
	field := f.Check("bellman-residual").Field
	if worst := slices.Index(field.Values, slices.Max(field.Values)); field.Grid.Node(worst)[0] != 0.9 {
		t.Errorf("the field peaks at %v", field.Grid.Node(worst))
	}

	f = auditAltered(t, s, 0, func(x float64, _, control *float64) {
		if x == -0.5 {
			*control += 0.1
		}
	})
	finds(t, f, "bellman-residual", verify.Holds, "")
	for name, want := range map[string]float64{"dare-law": 0.1, "bellman-policy": (1 + math.Phi) * 0.1 * 0.1} {
		if c := finds(t, f, name, verify.Violated, ""); c.At[0] != -0.5 || math.Abs(c.Worst-want) > 1e-6 {
			t.Errorf("%s: %g at %v, want %g", name, c.Worst, c.At, want)
		}
	}
}

func TestAuditNamesTheStepOfAHorizon(t *testing.T) {
	s := solveProblem(t, line{top: "horizon = 5", control: "range = [-1, 1]"})
	f := auditAltered(t, s, 3, func(x float64, value, _ *float64) {
		if x == 1 {
			*value = math.Inf(1)
		}
	})
	if c := finds(t, f, "bellman-residual", verify.Violated, ""); c.Step != 3 || c.At[0] != 1 {
		t.Errorf("step %d at %v", c.Step, c.At)
	}
	finds(t, f, "dare-value", verify.NotApplicable, "horizon")
}

func TestRiccatiCheck(t *testing.T) {
	audit := func(problem line) *verify.Findings {
		problem.bottom = "[solver]\n" + sharp
		f, err := verify.Audit(t.Context(), solveProblem(t, problem))
		if err != nil {
			t.Fatal(err)
		}
		passes(t, f)
		return f
	}
	if fit := audit(line{}).Fit; !fit.Exact || math.Abs(fit.Fitted.At(0, 0)-math.Phi) > 1e-7 || math.Abs(fit.K.At(0, 0)-1/math.Phi) > 1e-15 {
		t.Errorf("fitted %g, gain %g", fit.Fitted.At(0, 0), fit.K.At(0, 0))
	}
	// u = −x/φ is within ±0.2 for |x| < 0.324, which is six nodes on each side.
	if fit := audit(line{control: "range = [-0.2, 0.2]"}).Fit; fit.Nodes != 12 {
		t.Errorf("compared at %d nodes", fit.Nodes)
	}
	if fit := audit(line{next: "sin(x) + u"}).Fit; fit.Exact || math.Abs(fit.Fitted.At(0, 0)/math.Phi-1) > 0.05 {
		t.Errorf("fitted %g", fit.Fitted.At(0, 0))
	}
	unseen := audit(line{cost: "cost = 'u^2'", next: "2*x + u"})
	if finds(t, unseen, "dare-value", verify.Holds, "unobservable from the cost"); unseen.Fit.P.At(0, 0) != 0 {
		t.Errorf("J* is %g·x², not 0", unseen.Fit.P.At(0, 0))
	}
	// At its clamp the state runs no further, which is cheaper than holding it.
	audit(line{cost: "cost = '0.01*x^2 + u^2'", next: "2*x + u", top: "discount = 0.9", state: "range = [-1, 1]\npoints = 41\nedge = 'clamp'"})
	// The equilibrium is a local minimum of the cost, but a better place is one step away.
	finds(t, audit(line{cost: "cost = 'x^2 - 2*x^4 + u^2'", top: "discount = 0.9", state: "range = [-1, 1]\npoints = 41\nedge = 'wall'"}),
		"dare-value", verify.NotApplicable, "leaving the equilibrium")
}
