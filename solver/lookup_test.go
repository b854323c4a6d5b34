package solver_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"example.org/costogo/solver"
	"example.org/costogo/solver/problemfile"
)

// solveWithLookup solves a problem whose lookup is |x| on just the range.
func solveWithLookup(t *testing.T, top, state string, s solver.Settings) (*solver.Solution, error) {
	t.Helper()
	file, err := problemfile.Parse("test", fmt.Appendf(nil, `%s
state = [{ name = "x", range = [-1, 1], points = 101, %s }]
control = [{ name = "u", range = [-1, 1], points = 101 }]
lookup.price = { axes = [-1, 0, 1], values = [1, 0, 1] }`, top, state), nil)
	if err != nil {
		t.Fatal(err)
	}
	return solver.Solve(t.Context(), file.Problem, s)
}

func TestALookupWhoseEndsDecideTheAnswerIsAnError(t *testing.T) {
	for _, c := range []struct {
		top, state string
		settings   solver.Settings
	}{
		{"discount = 0.9\ncost = 'price(x) + 10*u^2'", "next = '2*x + u'", solver.Settings{}},
		{"discount = 0.9\ncost = 'price(x) + 10*u^2'", "next = '2*x + u'", solver.Settings{Accuracy: 1e-2}},
		{"discount = 0.9\nreward = 'price(x) - 10*u^2'", "next = 'x + 0.1 + u'", solver.Settings{}},
		{"discount = 0.9\ncost = 'min(x^2, 1) + 10*u^2'", "next = 'x + price(x) + u'", solver.Settings{}},
		{"horizon = 1\ncost = 'u^2'\nterminal_cost = 'price(x)'", "next = '2*x + u'", solver.Settings{}},
		{"discount = 0.9\ncost = 'price(x)'", "next = 'x + 0.3 + u/10'", solver.Settings{}}, // every path leaves
	} {
		s, err := solveWithLookup(t, c.top, c.state, c.settings)
		if text := fmt.Sprint(err); s != nil || !strings.Contains(text, "lookup price") || !strings.Contains(text, "clip") || !strings.Contains(text, `"wall"`) {
			t.Errorf("%q, %s: got %v", c.top, c.state, err)
		}
	}
}

func TestALookupThatIsClippedWalledOrNeverLeftIsFine(t *testing.T) {
	// From x = 1 on x' = 2x + u, to leave costs 1 a step, and to stay 1 + 10.
	const cost = "discount = 0.9\ncost = '%s + 10*u^2'"
	for _, c := range []struct {
		top, state string
		want       float64
	}{
		{fmt.Sprintf(cost, "price(clip(x, -1, 1))"), "next = '2*x + u'", 10},
		{fmt.Sprintf(cost, "price(x)"), "next = '2*x + u', edge = 'wall'", 110},
		{fmt.Sprintf(cost, "price(x)") + "\nconstraints = ['abs(x) <= 1']", "next = '2*x + u'", 110},
		{"discount = 0.9\ncost = 'price(x) + u^2'", "next = 'x/2'", 1 / (1 - 0.45)},
	} {
		s, err := solveWithLookup(t, c.top, c.state, solver.Settings{})
		if err != nil {
			t.Fatal(c.top, err)
		}
		// These values are linear between the nodes that the path visits, so only the iteration errs.
		if got, err := s.At(1); err != nil || !(math.Abs(got.Value-c.want) <= 1e-6*c.want) {
			t.Errorf("%q, %s: got %+v, %v, want %g", c.top, c.state, got, err, c.want)
		}
	}
}
