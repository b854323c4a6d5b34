package bellman

import (
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A Value is a value function V: a table with an entry for each stored node of a layout, or a function.
type Value struct {
	// LevelSet is at most 0 where V is finite. It is nil if V is finite everywhere.
	LevelSet []float64
	// Kinks holds the nodes, by the grid's numbers, around which interpolation is multilinear.
	Kinks grid.Set
	// Func, if it is set, stands in for the table. It sets v to V at the states y, in the lanes that w [Workspace.Wants].
	Func func(w *Workspace, v []float64, y [][]float64)

	layout *stencil.Layout
	values []float64
	rough  grid.Set // the cells around the kinks
}

// NewValue returns the value 0.
func (T *Operator) NewValue() *Value { return &Value{layout: T.Layout, values: T.Layout.New()} }

// At returns V at a stored node.
func (V *Value) At(node int) float64 { return V.values[node] }

// Set changes V at a stored node.
func (V *Value) Set(node int, v float64) { V.values[node] = v }

// IsFinite reports whether V is finite at a stored node.
func (V *Value) IsFinite(node int) bool { return V.values[node] < stencil.Finite }

// Block returns V at consecutive stored nodes, for reading or writing.
func (V *Value) Block(first, end int) []float64 { return V.values[first:end] }

// Like returns a field of zeros that is interpolated as V is, and infinite where V is.
func (V *Value) Like() *Value {
	field := *V
	field.values = V.layout.New()
	for i, v := range V.values {
		if v > stencil.Finite {
			field.values[i] = stencil.Huge
		}
	}
	return &field
}

// Clone returns a copy of the table.
func (V *Value) Clone() *Value {
	return &Value{LevelSet: slices.Clone(V.LevelSet), Kinks: V.Kinks, layout: V.layout, values: slices.Clone(V.values), rough: V.rough}
}

// Extract returns the values in a window, as [stencil.Extract] does.
func (V *Value) Extract(w grid.Window, inPlace bool) []float64 {
	return stencil.Extract(V.layout, V.values, w, inPlace)
}

// Wrap makes ready for use a table that was filled in the grid's order.
func (V *Value) Wrap(kinks grid.Set) {
	V.layout.Wrap(V.values)
	if V.LevelSet != nil {
		V.layout.Wrap(V.LevelSet)
	}
	V.SetKinks(kinks)
}

// SetKinks changes the kinks, which the caller then leaves as they are.
func (V *Value) SetKinks(kinks grid.Set) {
	V.Kinks, V.rough = kinks, V.layout.RoughCells(V.values, kinks)
}

// IsCubic reports whether interpolation is cubic in the cell that begins at a stored node.
func (V *Value) IsCubic(node int) bool {
	return V.layout.Method == stencil.Cubic && !V.rough.Contains(uint32(node))
}

// Remainder is [stencil.Layout.Remainder].
func (V *Value) Remainder(s [][]float64, lane int) float64 {
	return V.layout.Remainder(V.values, s, lane, V.rough)
}

// Rise is [stencil.Layout.Rise].
func (V *Value) Rise(s [][]float64, lane int) float64 { return V.layout.Rise(V.values, s, lane) }

// Extremes returns the least and the greatest finite value at consecutive stored nodes; lo > hi if there is none.
func (V *Value) Extremes(first, end int) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, v := range V.values[first:end] {
		if v < lo {
			lo = v
		}
		if v > hi && v < stencil.Finite {
			hi = v
		}
	}
	return lo, hi
}

// A Law is a control law μ on the stored nodes.
type Law struct {
	T        *Operator
	numbers  []uint32    // of control points;
	controls [][]float64 // or each control, where it may lie between the points
}

// NewLaw returns the law that applies the rest control.
func (T *Operator) NewLaw() *Law {
	law, size := &Law{T: T}, vec.Pad(T.Layout.Len())
	if !T.Scheme.Refine {
		law.numbers = slices.Repeat([]uint32{T.RestPoint()}, size)
		return law
	}
	for _, u := range T.Plant.Rest().U {
		law.controls = append(law.controls, slices.Repeat([]float64{u}, size))
	}
	return law
}

// Clone returns a copy.
func (l *Law) Clone() *Law {
	c := &Law{T: l.T, numbers: slices.Clone(l.numbers)}
	for _, u := range l.controls {
		c.controls = append(c.controls, slices.Clone(u))
	}
	return c
}

// OffPoints returns the same law, in the form that can hold controls between the points.
func (l *Law) OffPoints() *Law {
	if l.controls != nil {
		return l
	}
	return &Law{T: l.T, controls: l.decoded(l.numbers)}
}

func (l *Law) decoded(numbers []uint32) (controls [][]float64) {
	for range l.T.points {
		controls = append(controls, vec.New(len(numbers)))
	}
	decode(controls, l.T.points, numbers)
	return controls
}

// At returns control j at a stored node.
func (l *Law) At(j, node int) float64 {
	if l.controls != nil {
		return l.controls[j][node]
	}
	return l.T.points[j][l.numbers[node]]
}

// Extract returns each control in a window, as [stencil.Extract] does.
func (l *Law) Extract(w grid.Window, inPlace bool) (controls [][]float64) {
	if l.controls == nil {
		return l.decoded(stencil.Extract(l.T.Layout, l.numbers, w, inPlace))
	}
	for _, u := range l.controls {
		controls = append(controls, stencil.Extract(l.T.Layout, u, w, inPlace))
	}
	return controls
}

// Follow gives each of the batch's nodes its control under a law.
func (w *Workspace) Follow(l *Law) {
	if l.controls == nil {
		w.SetPoints(l.numbers)
	}
	for j, law := range l.controls {
		gather(w.VaryControls()[j], law, w.Nodes)
	}
}

// Store writes the [Minimum]'s controls to a law at the batch's nodes, and reports whether they may be new.
func (w *Workspace) Store(l *Law) (changed bool) {
	if l.controls != nil {
		w.StoreControls(l, w.Control)
		return true
	}
	numbers, found, differences := l.numbers, w.number[:len(w.Nodes)], uint32(0)
	for i, node := range w.Nodes {
		number := uint32(int32(found[i]))
		differences |= number ^ numbers[node]
		numbers[node] = number
	}
	return differences != 0
}

// StoreControls writes any controls to a law that is [Law.OffPoints].
func (w *Workspace) StoreControls(l *Law, u [][]float64) {
	for j, law := range l.controls {
		for i, node := range w.Nodes {
			law[node] = u[j][i]
		}
	}
}
