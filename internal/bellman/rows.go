package bellman

import (
	"context"

	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// These methods take and give rows, for states that need not be nodes. Each state is first settled; see [Workspace.Settle].

// Step runs the true plant from each state under its control and its draw. draws may be nil without noise.
func (T *Operator) Step(ctx context.Context, states, controls, draws [][]float64) ([]plant.Transition, error) {
	rows := make([]plant.Transition, len(states))
	return rows, T.ForStates(ctx, states, func(w *Workspace, first, end int) {
		w.Settle()
		w.Step(rows[first:end], controls[first:end], draws[min(first, len(draws)):min(end, len(draws))])
	})
}

// Q returns Q(x, u) for each state and its control. It is Huge where the pair is not allowed, or the level set ahead is positive.
func (T *Operator) Q(ctx context.Context, V *Value, states, controls [][]float64) ([]float64, error) {
	values := make([]float64, len(states))
	return values, T.ForStates(ctx, states, func(w *Workspace, first, end int) {
		w.Settle()
		vec.ToColumns(w.VaryControls(), controls[first:end])
		copy(values[first:end], w.Q(V, AsFiniteMean))
		risk := noFlags
		if V != nil && V.LevelSet != nil {
			risk = w.Risk(V)
		}
		for i := first; i < end; i++ {
			if risk[i-first] > 0 || !T.Plant.Allows(controls[i]) {
				values[i] = stencil.Huge
			}
		}
	})
}

// Lookahead returns TV at each state, and the control that reaches it. seeds, if given, holds one more control to try for each.
func (T *Operator) Lookahead(ctx context.Context, V *Value, s Search, states, seeds [][]float64) (values []float64, controls [][]float64, err error) {
	values, controls = make([]float64, len(states)), vec.Rows(len(states), len(T.Plant.Controls))
	return values, controls, T.ForStates(ctx, states, func(w *Workspace, first, end int) {
		w.Settle()
		w.Minimize(V, s)
		if seeds != nil {
			vec.ToColumns(w.VaryControls(), seeds[first:end])
			w.Consider(V)
		}
		copy(values[first:end], w.Least)
		vec.ToRows(controls[first:end], w.Control)
	})
}

// Function returns the value that f gives, in the problem's own sign, such as a network's or another program's.
// f is asked only about the successors that matter, and its error ends the call that it was asked for.
func Function(f func(states [][]float64) ([]float64, error)) *Value {
	return &Value{Func: func(w *Workspace, v []float64, y [][]float64) {
		states := vec.Rows(w.count, len(y))
		vec.ToRows(states, y)
		var lanes []int
		for lane, x := range states {
			if w.Wants(lane) {
				states[len(lanes)] = x
				lanes = append(lanes, lane)
			}
		}
		plant.Fill(v, stencil.Huge)
		if len(lanes) == 0 || w.err != nil {
			return
		}
		var values []float64
		values, w.err = f(states[:len(lanes)])
		for i := 0; w.err == nil && i < len(lanes); i++ {
			v[lanes[i]] = w.T.Plant.Sign() * values[i]
		}
	}}
}
