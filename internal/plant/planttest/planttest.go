// Package planttest makes plants from formulas, for the tests of the engine's packages.
package planttest

import (
	"math"
	"slices"
	"testing"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/formula/cpu"
	"example.org/costogo/internal/plant"
)

// Scalar returns the plant with one state and one control, which its formulas call x and u.
func Scalar(t testing.TB, x plant.State, u plant.Control, next, cost string) *plant.Plant {
	t.Helper()
	x.Name, u.Name = "x", "u"
	p := &plant.Plant{States: []plant.State{x}, Controls: []plant.Control{u}}
	p.Next, p.Cost = Function(t, p, next), Function(t, p, cost)
	return p
}

// Function compiles formulas of the plant's inputs, one for each output.
func Function(t testing.TB, p *plant.Plant, texts ...string) formula.Function {
	t.Helper()
	var names []string
	for i := range p.Inputs() + 1 {
		names = append(names, p.InputName(i))
	}
	g := formula.NewGraph(p.Shape(0))
	scope := &formula.Scope{Names: names, Resolve: func(name string) (formula.Term, bool) {
		i := slices.Index(names, name)
		return formula.Term{Expr: g.Input(max(i, 0))}, i >= 0
	}}
	var outputs []formula.Output
	for _, text := range texts {
		term, err := g.Parse(text, formula.Number, scope)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		outputs = append(outputs, formula.Output{Name: text, Expr: term.Expr})
	}
	return cpu.New(g.Compile(outputs...))
}

// Near fails the test unless got is want, or within that distance of it.
func Near(t testing.TB, what string, got, want, within float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %.15g, want %.15g within %g", what, got, want, within)
	}
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
