package adapt

import (
	"errors"
	"math"
	"strings"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/estimate"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/plant/planttest"
)

// A result is the [Output] that keeps the value at x = 1, with its bar.
type result struct {
	Report
	value, bar float64
	kept       *result
}

func (r *result) Write(s *iterate.Solution, e *estimate.Estimate) error {
	node := int(s.T.Layout.Nearest([]float64{1}))
	r.value, r.bar = s.V.At(node), e.Field[node]
	return nil
}

func (r *result) Keep(report Report) { *r.kept = result{Report: report, value: r.value, bar: r.bar} }

func solve(t *testing.T, p *plant.Plant, o Options) (kept result, err error) {
	t.Helper()
	o.TablesInMemory = 1
	o.Open = func(*bellman.Operator) (Output, error) { return &result{kept: &kept}, nil }
	_, err = Solve(t.Context(), p, o)
	return kept, err
}

var unit = plant.State{Min: -1, Max: 1, Points: 201}

// From 1 the state runs 1, 2.5, 3.25, … to 4, and a step costs exp(−x).
func TestTheBoxGrowsToHoldThePaths(t *testing.T) {
	p := planttest.Scalar(t, unit, plant.Control{Values: []float64{0}}, "0.5*x + 2", "exp(-x)")
	p.Discount = 0.9
	want := 0.0
	for k := range 400 {
		want += math.Pow(0.9, float64(k)) * math.Exp(3*math.Pow(0.5, float64(k))-4)
	}
	r, err := solve(t, p, Options{})
	planttest.Must(t, err)
	planttest.Near(t, "V(1)", r.value, want, 1e-4) // h²/8 · V″ at each step
	if box := r.Answer.T.Mesh.Box[0]; box.Max() < 4 || r.bar > 1e-3 {
		t.Errorf("the box ends at %v, and the bar is %v", box.Max(), r.bar)
	}
}

// The first guess is a few times what crosses the box, and the best control is 40.
func TestAnUnboundedControlIsWidenedUntilItsLawFits(t *testing.T) {
	x := unit
	x.Edge = grid.Clamp
	p := planttest.Scalar(t, x, plant.Control{}, "x + u", "(u - 40)^2 + 1")
	p.Discount = 0.5
	r, err := solve(t, p, Options{Refine: true})
	planttest.Must(t, err)
	planttest.Near(t, "V(1)", r.value, 2, 1e-7)

	p.Cost = planttest.Function(t, p, "-u")
	if _, err := solve(t, p, Options{}); err == nil || !strings.Contains(err.Error(), "the best u seems to have no bound") {
		t.Errorf("the error is %v", err)
	}
}

// V = Σ 0.5ᵏ cos(3x/2ᵏ).
func TestAnAccuracyIsReachedOnFinerGrids(t *testing.T) {
	p := planttest.Scalar(t, plant.State{Min: -1, Max: 1, Edge: grid.Clamp}, plant.Control{Values: []float64{0}}, "0.5*x", "cos(3*x)")
	p.Discount = 0.5
	want := 0.0
	for k := range 60 {
		want += math.Ldexp(math.Cos(math.Ldexp(3, -k)), -k)
	}
	r, err := solve(t, p, Options{Accuracy: 1e-9})
	planttest.Must(t, err)
	planttest.Near(t, "V(1)", r.value, want, 2e-9) // the largest value is 2
	if nodes := r.Answer.T.Mesh.Box.Len(); r.Reached > 1e-9 || nodes <= 65 {
		t.Errorf("it reached %v on %d nodes", r.Reached, nodes)
	}
}

func TestEscapingPathsMakeLeavingTheBoxFatal(t *testing.T) {
	p := planttest.Scalar(t, plant.State{Min: -2, Max: 2, Points: 41}, plant.Control{Min: -0.5, Max: 0.5}, "2*x + u", "x^2 + u^2")
	p.Discount = 0.9 // the cost of an escape grows by 4 a step
	r, err := solve(t, p, Options{})
	if err != nil || r.value < 1e200 || !r.Answer.T.Scheme.Beyond.Fatal { // only |x| < 0.5 can be brought to rest
		t.Errorf("V(1) is %v, with the notes %q, %v", r.value, r.Notes, err)
	}
}

func TestAGridThatDoesNotFitIsTheGridsFault(t *testing.T) {
	p := planttest.Scalar(t, unit, plant.Control{}, "x + u", "x^2 + u^2")
	_, err := solve(t, p, Options{Points: 1e6, Memory: 1e7})
	if fault, ok := errors.AsType[*plant.Error](err); !ok || fault.Key != "state" || !errors.As(err, new(GridError)) {
		t.Errorf("the error is %v", err)
	}
	p.Cost = planttest.Function(t, p, "sqrt(x)")
	if _, err := solve(t, p, Options{}); err == nil || errors.As(err, new(GridError)) {
		t.Errorf("for a fault of the plant, the error is %#v", err)
	}
}
