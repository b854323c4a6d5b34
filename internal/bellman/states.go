package bellman

import (
	"math"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// These methods speak of the batch's own states, and take no step.

// Call evaluates a function of the state at x and step k, with the rest control. It binds each f once.
func (w *Workspace) Call(f *formula.Function, outputs int, x [][]float64, k int) [][]float64 {
	if w.functions[f] == nil {
		w.functions[f] = (*f).Bind(w.T.Plant.Shape(outputs))
	}
	copy(w.atRest, x)
	vec.Fill(w.atRest[len(w.lanes)], float64(k))
	return w.functions[f](w.atRest, formula.AllInputs, w.N)
}

// Of returns a function of the state with one output, at step k. It leaves out the padding.
func (w *Workspace) Of(f *formula.Function, k int) []float64 {
	return w.Call(f, 1, w.X, k)[0][:w.count]
}

// Settle wraps and clamps the states, and moves those within rounding of a node onto it.
func (w *Workspace) Settle() {
	w.run(stateProgram, formula.AllInputs)
	for d, x := range w.settled() {
		copy(w.X[d], x)
	}
	w.changed = formula.AllInputs
}

// Locate sets the transition's positions to those of the states, clamped to the box.
func (w *Workspace) Locate() {
	for d, x := range w.X {
		w.locate(d, x)
	}
	w.Position, w.projection, w.changed = w.Located, nil, formula.AllInputs
}

// Values returns the table V at the states, inside the box or not. It is Huge where the level set is positive.
func (w *Workspace) Values(V *Value) []float64 {
	w.Locate()
	values := w.q[:w.N]
	if w.leavesBox() {
		w.run(stateProgram, formula.AllInputs)
		w.Cost, w.Weight = vec.Zero, w.discount
		w.continueBeyond()
		vec.MulAdd(values, w.Weight, w.Ahead(V, AsFiniteMean), w.Cost)
		vec.Div(values, values, w.discount)
	} else {
		copy(values, w.Ahead(V, AsFiniteMean))
	}
	if V != nil && V.LevelSet != nil {
		infinite := w.Linear(V.LevelSet)
		vec.Less(infinite, vec.Zero, infinite)
		vec.Select(values, infinite, huge, values)
	}
	return values[:w.count]
}

// ForGoals shows visit the states at which the goal holds, with their terminal cost.
func (w *Workspace) ForGoals(visit func(lane int, terminal float64)) {
	p := w.T.Plant
	if p.Goal == nil {
		return
	}
	terminal := noFlags
	if p.TerminalCost != nil {
		terminal = w.Of(&p.TerminalCost, w.T.K)
	}
	for lane, margin := range w.Of(&p.Goal, w.T.K) {
		switch {
		case math.IsNaN(margin):
			w.Undefined("goal", p.Goal, lane)
		case margin > 0:
		case math.IsNaN(terminal[lane]):
			w.Undefined("terminal_cost", p.TerminalCost, lane)
			visit(lane, stencil.Huge)
		default:
			visit(lane, min(p.Sign()*terminal[lane]+0, stencil.Huge))
		}
	}
}

// ForViolations shows visit each margin of a constraint on the state alone that is positive or NaN.
func (w *Workspace) ForViolations(visit func(lane int, margin float64)) {
	p := w.T.Plant
	for i, c := range p.Constraints {
		if !p.IsOfState(c) {
			continue
		}
		for lane, margin := range w.Of(&p.Constraints[i], w.T.K) {
			if !(margin <= 0) {
				visit(lane, margin)
			}
		}
	}
}

// Undefined is [Workspace.Check] for a function that is NaN at a lane's state.
func (w *Workspace) Undefined(key string, f formula.Function, lane int) {
	w.Check(func() error { return w.T.Plant.Undefined(key, f, w.AtRest(lane)) })
}

// AtRest returns a lane's state with the rest control.
func (w *Workspace) AtRest(lane int) plant.Point {
	at := w.T.Plant.AtRest(w.Point(lane).X)[0]
	at.K = w.T.K
	return at
}
