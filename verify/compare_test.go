package verify_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

type thresholds = map[verify.Measure]float64

// gradedPlant is the paper's Example 1, and optimalValue and optimalLaw are its Riccati solution.
var gradedPlant = solver.Problem{
	States:   []solver.State{{Name: "x1", Min: -1, Max: 1, Points: 21}, {Name: "x2", Min: -1, Max: 1, Points: 21}},
	Controls: []solver.Control{{Name: "u"}},
	Next: solver.VectorFunc(func(next []float64, p *solver.Point) {
		next[0], next[1] = p.X[0]+0.1*p.X[1], -2*p.X[0]+0.9*p.X[1]+p.U[0]
	}),
	Cost: solver.Func(func(p *solver.Point) float64 { return p.X[0]*p.X[0] + p.X[1]*p.X[1] + p.U[0]*p.U[0] }),
}

const optimal11, optimal12, optimal22 = 26.612761215, 1.806262983, 1.897527579

func optimalValue(x []float64) float64 {
	return optimal11*x[0]*x[0] + 2*optimal12*x[0]*x[1] + optimal22*x[1]*x[1]
}

func optimalLaw(x []float64) []float64 {
	return []float64{-(optimal12*(x[0]+0.1*x[1]) + optimal22*(-2*x[0]+0.9*x[1])) / (1 + optimal22)}
}

func solvedOnce(p solver.Problem, s solver.Settings) func(testing.TB) *solver.Solution {
	solve := sync.OnceValues(func() (*solver.Solution, error) { return solver.Solve(context.Background(), p, s) })
	return func(t testing.TB) *solver.Solution {
		t.Helper()
		solution, err := solve()
		if err != nil {
			t.Fatal(err)
		}
		return solution
	}
}

var (
	fineTable   = solvedOnce(gradedPlant, solver.Settings{Accuracy: 1e-8})
	coarseTable = solvedOnce(gradedPlant, solver.Settings{})
)

// graded compares, and expects a verdict.
func graded(t *testing.T, want verify.Verdict, s *solver.Solution, c verify.Candidate, how verify.Grading) *verify.Comparison {
	t.Helper()
	comparison, err := verify.Compare(t.Context(), s, c, how)
	if err != nil {
		t.Fatal(err)
	}
	if comparison.Verdict != want {
		t.Errorf("want %s, got\n%v", want, comparison)
	}
	return comparison
}

func scores(t *testing.T, c *verify.Comparison, m verify.Measure, want, tolerance float64) {
	t.Helper()
	if s := c.Score(m); !(math.Abs(s.Value-want) <= tolerance) {
		t.Errorf("%s is %g, want %g within %g (%s)", m, s.Value, want, tolerance, s.NotApplicable)
	}
}

func critic(f func(v float64, x []float64) float64) verify.Candidate {
	return verify.Functions(func(x []float64) float64 { return f(optimalValue(x), x) }, nil)
}

func actor(f func(u float64) float64) verify.Candidate {
	return verify.Functions(nil, func(x []float64) []float64 { return []float64{f(optimalLaw(x)[0])} })
}

// listing returns a candidate that knows only the given states.
func listing(states [][]float64, value func([]float64) float64) verify.Candidate {
	a := &verify.Answers{States: states}
	for _, x := range states {
		a.Values = append(a.Values, value(x))
	}
	return verify.Candidate{Listed: a}
}

func TestTheOptimumPassesEveryMeasure(t *testing.T) {
	all := thresholds{}
	for _, m := range verify.Measures() {
		all[m] = 1e-6
	}
	all[verify.Stabilised] = 1
	c := graded(t, verify.Pass, fineTable(t), verify.Functions(optimalValue, optimalLaw), verify.Grading{Thresholds: all})
	if len(c.Hints)+len(c.Notes) > 0 || len(c.Errors) != 4 || len(c.Errors[verify.Regret].States) != 10_000 {
		t.Errorf("%d maps of errors in\n%v", len(c.Errors), c)
	}
}

func TestMeasuresOfTheValue(t *testing.T) {
	s := fineTable(t)
	// The errors are 1, 2, …, 100 thousandths of the scale, all too low.
	var states [][]float64
	for i := range 100 {
		states = append(states, []float64{float64(i+1) / 100, 0.3})
	}
	c := graded(t, verify.Fail, s, listing(states, func(x []float64) float64 { return optimalValue(x) - x[0]/10*s.Largest }), verify.Grading{})
	for m, want := range (thresholds{
		verify.LargestError: 0.1, verify.Percentile95: 0.095, verify.MeanError: -0.0505, verify.RMSError: math.Sqrt(101.0*201/6) / 1000,
	}) {
		scores(t, c, m, want, 1e-8)
	}
	if at := c.Score(verify.LargestError).At; !slices.Equal(at, []float64{1, 0.3}) {
		t.Errorf("the worst state is %v", at)
	}
}

// A control that is off by δ loses (R + B'PB)·δ².
func TestRegretAndClosedLoop(t *testing.T) {
	s := fineTable(t)
	inner := verify.Region{"x1": {-0.1, 0.1}, "x2": {-0.1, 0.1}}
	c := graded(t, verify.Fail, s, actor(func(u float64) float64 { return u + 0.5 }), verify.Grading{Region: inner})
	scores(t, c, verify.Regret, (1+optimal22)*0.25/s.Largest, 1e-8)
	scores(t, c, verify.Stabilised, 0, 0)

	// The true cost of a law that is 10% too strong, summed here step by step.
	c = graded(t, verify.Fail, s, actor(func(u float64) float64 { return 1.1 * u }), verify.Grading{Thresholds: thresholds{verify.ClosedLoop: 1e-4}})
	start := c.Score(verify.ClosedLoop).At
	x, total := start, 0.0
	for range 500 {
		u := 1.1 * optimalLaw(x)[0]
		x, total = []float64{x[0] + 0.1*x[1], -2*x[0] + 0.9*x[1] + u}, total+x[0]*x[0]+x[1]*x[1]+u*u
	}
	scores(t, c, verify.ClosedLoop, (total-optimalValue(start))/s.Largest, 1e-6)
	scores(t, c, verify.Stabilised, 1, 0)

	graded(t, verify.Fail, s, actor(func(float64) float64 { return 0 }), verify.Grading{Thresholds: thresholds{verify.ClosedLoop: 100}})
	graded(t, verify.Fail, s, actor(func(float64) float64 { return 100 }), verify.Grading{Thresholds: thresholds{verify.Regret: 1}})
}

// For the critic 0, the best control is 0 and the residual is −x'x.
func TestBellmanResidual(t *testing.T) {
	s, zero := fineTable(t), func([]float64) float64 { return 0 }
	region := verify.Region{"x1": {-0.2, 0.2}, "x2": {-0.2, 0.2}}
	nodes, err := verify.Points(coarseTable(t), nil, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, candidate := range []verify.Candidate{verify.Functions(zero, nil), listing(nodes, zero)} {
		c := graded(t, verify.Fail, s, candidate, verify.Grading{Region: region, States: 500, Thresholds: thresholds{verify.BellmanResidual: 1e-3}})
		scores(t, c, verify.BellmanResidual, 0.08/s.Largest, 1e-9)
	}
	c := graded(t, verify.Pass, s, listing(nodes, optimalValue), verify.Grading{})
	scores(t, c, verify.BellmanResidual, 0, 1e-8)
}

func TestTheVerdictRespectsTheErrorBar(t *testing.T) {
	if testing.Short() {
		t.Skip("it grades eight candidates, some on a large table")
	}
	coarse, exact := coarseTable(t), verify.Functions(optimalValue, optimalLaw)
	for _, m := range []verify.Measure{verify.LargestError, verify.RMSError, verify.MeanError, verify.Regret, verify.ClosedLoop} {
		c := graded(t, verify.Inconclusive, coarse, exact, verify.Grading{Thresholds: thresholds{m: 1e-5}})
		if !(c.Accuracy > 0 && c.Accuracy < 1e-5) || len(c.Hints) > 0 {
			t.Errorf("%s: accuracy %g, hints %q", m, c.Accuracy, c.Hints)
		}
	}
	// The coarse table itself is not right to 1e-5, although it agrees with itself.
	itself, err := verify.TableCandidate(coarse, 0)
	if err != nil {
		t.Fatal(err)
	}
	graded(t, verify.Inconclusive, coarse, itself, verify.Grading{Thresholds: thresholds{verify.LargestError: 1e-5}})
	graded(t, verify.Fail, fineTable(t), itself, verify.Grading{Thresholds: thresholds{verify.LargestError: 1e-5}})
	graded(t, verify.Fail, coarse, critic(func(v float64, _ []float64) float64 { return 3 * v }), verify.Grading{})
}

func TestAnUnconvergedTableDecidesNothing(t *testing.T) {
	s := *fineTable(t)
	s.Converged = false
	for _, factor := range []float64{1, 100} {
		graded(t, verify.Inconclusive, &s, critic(func(v float64, _ []float64) float64 { return factor * v }), verify.Grading{})
		graded(t, verify.Inconclusive, &s, actor(func(u float64) float64 { return factor * u }), verify.Grading{})
	}
}

func TestOneNaNFails(t *testing.T) {
	spoilt := critic(func(v float64, x []float64) float64 {
		if x[0] == 1 && x[1] == 1 {
			return math.NaN()
		}
		return v
	})
	c := graded(t, verify.Fail, fineTable(t), spoilt, verify.Grading{Thresholds: thresholds{verify.Percentile95: 0.5}})
	if !strings.Contains(c.Reason, "NaN at (1, 1)") {
		t.Error(c.Reason)
	}
	graded(t, verify.Fail, fineTable(t), verify.Functions(optimalValue, func([]float64) []float64 { return []float64{math.NaN()} }),
		verify.Grading{Thresholds: thresholds{verify.LargestError: 0.5}})
}

func TestHints(t *testing.T) {
	for want, c := range map[string]verify.Candidate{
		"value has the opposite sign":     critic(func(v float64, _ []float64) float64 { return -1.003 * v }),
		"factor of 0.5, as from a factor": critic(func(v float64, _ []float64) float64 { return v / 2 }),
		"factor of 0.1, as from a time":   critic(func(v float64, _ []float64) float64 { return v / 10 }),
		"offset of +3":                    critic(func(v float64, _ []float64) float64 { return v + 3 }),
		"factor of 2 and an offset of -9": critic(func(v float64, _ []float64) float64 { return 2*v - 9 }),
		"x1 and x2 transposed":            critic(func(_ float64, x []float64) float64 { return optimalValue([]float64{x[1], x[0]}) }),
		"control u has the opposite sign": actor(func(u float64) float64 { return -u }),
		"":                                critic(func(v float64, x []float64) float64 { return v + math.Sin(40*x[0]) }),
	} {
		got := graded(t, verify.Fail, fineTable(t), c, verify.Grading{States: 1000}).Hints
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhatCannotBeGradedIsAnError(t *testing.T) {
	exact := verify.Functions(optimalValue, nil)
	var outside [][]float64
	for i := range 50 {
		outside = append(outside, []float64{0.5 + float64(i), 0})
	}
	var inDegrees, shrunk [][]float64
	for i := range 33 * 33 {
		inDegrees = append(inDegrees, []float64{float64(i/33-16) * 3.5, float64(i%33-16) / 16})
		shrunk = append(shrunk, []float64{float64(i/33-16) / 1000, float64(i%33-16) / 1000})
	}
	unread := exact
	unread.Unread = []string{"action"}
	for _, c := range []struct {
		candidate verify.Candidate
		how       verify.Grading
		want      string
	}{
		{listing(inDegrees, optimalValue), verify.Grading{}, "1056 of the candidate's 1089 states lie outside"},
		{listing(shrunk, func([]float64) float64 { return 0 }), verify.Grading{}, "zeros would pass"},
		{unread, verify.Grading{}, "--column u=NAME"},
		{listing(nil, optimalValue), verify.Grading{}, "too few"},
		{listing(outside, optimalValue), verify.Grading{}, "49 outside the range"},
		{listing(slices.Repeat(outside[:1], 50), optimalValue), verify.Grading{}, "1 distinct"},
		{verify.Candidate{}, verify.Grading{}, "neither values nor controls"},
		{verify.Functions(nil, func(x []float64) []float64 { return x }), verify.Grading{}, "1 controls each"},
		{exact, verify.Grading{Thresholds: thresholds{verify.Regret: 1}}, "gives no controls"},
		{exact, verify.Grading{Thresholds: thresholds{"vibes": 1}}, "no measure"},
		{exact, verify.Grading{Thresholds: thresholds{verify.RMSError: -1}}, "negative"},
		{exact, verify.Grading{Region: verify.Region{"y": {0, 1}}}, `names "y"`},
		{exact, verify.Grading{Region: verify.Region{"x1": {2, 3}}}, "holds nothing"},
		{exact, verify.Grading{Step: 1}, "no horizon"},
	} {
		if _, err := verify.Compare(t.Context(), fineTable(t), c.candidate, c.how); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	// To say what is meant is to accept that the rest goes ungraded.
	graded(t, verify.Pass, fineTable(t), listing(inDegrees, optimalValue), verify.Grading{Region: verify.Region{"x1": {-1, 1}}})
	graded(t, verify.Pass, fineTable(t), unread, verify.Grading{Thresholds: thresholds{verify.LargestError: 0.01}})
}

// The errors are 1, 2, …, n times the scale over n, in an order that mixes large and small.
func TestAListThatComesInPartsHasTheSameMeasures(t *testing.T) {
	const n, stride = 300_000, 7919 // more than a map keeps; a prime
	s := fineTable(t)
	list := &verify.List{Len: n, Rows: func(rows []int) (*verify.Answers, error) {
		a := &verify.Answers{}
		for _, row := range rows {
			x := []float64{float64(row*stride%n+1) / n, 0.3}
			a.States, a.Values = append(a.States, x), append(a.Values, optimalValue(x)+x[0]*s.Largest)
		}
		return a, nil
	}}
	c := graded(t, verify.Fail, s, verify.Candidate{List: list}, verify.Grading{})
	for m, want := range (thresholds{
		verify.LargestError: 1, verify.Percentile95: 0.95, verify.MeanError: (n + 1) / (2.0 * n), verify.RMSError: math.Sqrt((n+1)*(2*n+1)/6.0) / n,
	}) {
		scores(t, c, m, want, 1e-8)
	}
	if kept := c.Errors[verify.LargestError].Error; len(kept) > verify.MaxField || slices.Max(kept)/s.Largest != c.Score(verify.LargestError).Value {
		t.Errorf("the map keeps %d errors, up to %g", len(kept), slices.Max(kept))
	}
}

func TestATableWithoutItsPlantGradesValuesAlone(t *testing.T) {
	s := solver.Solution{Problem: gradedPlant}
	whole := fineTable(t)
	s.Box, s.Range, s.Tables, s.Scheme, s.Report = whole.Box, whole.Range, whole.Tables, whole.Scheme, whole.Report
	s.Problem.Next, s.Problem.Cost = nil, nil
	if c := graded(t, verify.Pass, &s, verify.Functions(optimalValue, optimalLaw), verify.Grading{}); !strings.Contains(c.Score(verify.Regret).NotApplicable, "no plant") {
		t.Error(c)
	}
	if _, err := verify.Compare(t.Context(), &s, verify.Functions(nil, optimalLaw), verify.Grading{}); err == nil {
		t.Error("a law was graded without the plant")
	}
}

type fatalRecorder struct {
	*testing.T
	message string
}

func (r *fatalRecorder) Fatal(args ...any) { r.message = fmt.Sprint(args...) }

func TestRequireEndsATestUnlessItPasses(t *testing.T) {
	exact, strict := verify.Functions(optimalValue, nil), verify.Grading{Thresholds: thresholds{verify.LargestError: 1e-5}}
	verify.Require(t, fineTable(t), exact, strict)
	r := &fatalRecorder{T: t}
	if verify.Require(r, coarseTable(t), exact, strict); !strings.Contains(r.message, "INCONCLUSIVE") {
		t.Errorf("got %q", r.message)
	}
}

func ExampleCompare() {
	table, err := solver.Solve(context.Background(), gradedPlant, solver.Settings{Accuracy: 1e-6})
	if err != nil {
		panic(err)
	}
	halved := func(x []float64) float64 { return optimalValue(x) / 2 }
	comparison, err := verify.Compare(context.Background(), table, verify.Functions(halved, nil), verify.Grading{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s: %.2f\n%s\n", comparison.Verdict, comparison.Score(verify.LargestError).Value, comparison.Hints[0])
	// Output:
	// fail: 0.50
	// The value is off by a constant factor of 0.5, as from a factor of 1/2 in one of the costs: that explains 100% of its error.
}
