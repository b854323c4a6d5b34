// Package bellmantest makes operators and values, for the tests of the engine's packages.
package bellmantest

import (
	"testing"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/plant/planttest"
)

// Operator returns the strict operator on a plant's first mesh. Its rule for open edges has least costs of 0.
func Operator(t testing.TB, p *plant.Plant, s bellman.Scheme) *bellman.Operator {
	t.Helper()
	spec := mesh.New(p, s.Method, s.Refine, 0)
	m, err := spec.Mesh()
	planttest.Must(t, err)
	s.Beyond.Centre = spec.Centre
	return bellman.New(p, m, s).Strict(true)
}

// Value tabulates a function of the first state.
func Value(T *bellman.Operator, f func(x float64) float64) *bellman.Value {
	V := T.NewValue()
	for node := range T.Layout.Len() {
		V.Set(node, f(T.Layout.State(node)[0]))
	}
	return V
}

// Check fails the test unless V is within that distance of f at every node.
func Check(t testing.TB, what string, T *bellman.Operator, V *bellman.Value, f func(x float64) float64, within float64) {
	t.Helper()
	for node := 0; node < T.Layout.Len() && !t.Failed(); node++ {
		x := T.Layout.State(node)
		planttest.Near(t, what+" at "+T.Plant.Describe(x), V.At(node), f(x[0]), within)
	}
}
