package bellman

import (
	"math"

	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A MixedCell says how to value a successor whose cell has both finite and infinite corners.
//
// If any control could use such a cell, it would gain by jumping to the finite corners. If none
// could, the feasible set would shrink node by node. So only the safest control of a node may.
type MixedCell bool

// The two ways.
const (
	AsInfinite   MixedCell = false
	AsFiniteMean MixedCell = true // the mean of the finite corners
)

// Q returns Q(x, u) under the present controls.
func (w *Workspace) Q(V *Value, mixed MixedCell) []float64 {
	w.ForDraws(func(draw int) { w.Expect(draw, w.Cost, w.Weight, w.Ahead(V, mixed)) })
	return w.Expectation()
}

// Expect adds the term of one draw, cost + weight·v, to the [Workspace.Expectation]. It overwrites v.
func (w *Workspace) Expect(draw int, cost, weight, v []float64) {
	q, weights := w.q[:w.N], w.T.Mesh.Quadrature.Weights
	if len(weights) == 1 {
		vec.MulAdd(q, weight, v, cost)
		return
	}
	if draw == 0 {
		clear(q)
	}
	vec.MulAdd(v, weight, v, cost)
	vec.MulAdd(q, w.uniform(weights[draw]), v, q)
}

// Expectation returns the sum of the terms since the first draw.
func (w *Workspace) Expectation() []float64 { return w.q[:w.N] }

// Ahead returns V at the transition's positions. A nil V stands for 0.
func (w *Workspace) Ahead(V *Value, mixed MixedCell) []float64 {
	v := w.v[:w.N]
	switch {
	case V == nil:
		clear(v)
		return v
	case V.Func != nil:
		return w.callAhead(V, v)
	}
	w.reader.Values(v, V.values, w.Position, V.rough)
	if mixed == AsInfinite || V.LevelSet == nil || vec.Greatest(v) < stencil.Finite {
		return v
	}
	for i := range v {
		if v[i] > stencil.Finite {
			v[i] = w.T.Layout.FiniteMean(V.values, w.Position, i)
			// A boundary that moves by less than a cell a step would gain at every step.
			// Only a single backward pass is sure to stay stable with this correction.
			if w.T.Plant.Horizon > 0 {
				v[i] += V.Rise(w.Position, i)
			}
		}
	}
	return v
}

func (w *Workspace) callAhead(V *Value, v []float64) []float64 {
	if n := len(w.X); w.projection != nil {
		V.Func(w, v, w.projection[n:2*n])
	} else {
		V.Func(w, v, w.settled())
	}
	for i := range v {
		switch {
		case !w.Wants(i):
			v[i] = 0
		case !(v[i] < stencil.Finite):
			v[i] = stencil.Huge
		case w.IsBeyond(i): // the rule would magnify a function's error below the least possible value
			v[i] = max(v[i], w.T.LeastValue())
		}
	}
	return v
}

// Wants reports whether the value after the transition matters in a lane.
func (w *Workspace) Wants(lane int) bool {
	return !w.Idle[lane] && w.Weight[lane&vec.Mask(w.Weight)] != 0
}

// Linear returns the multilinear interpolant of a field, one number for each stored node, at the transition's positions.
func (w *Workspace) Linear(field []float64) []float64 {
	w.reader.Linear(w.v[:w.N], field, w.Position)
	return w.v[:w.N]
}

// Risk returns the level set after the present controls, for the worst draw: at most 0 where a finite cost lies ahead.
func (w *Workspace) Risk(V *Value) []float64 {
	w.ForDraws(func(draw int) { w.raiseRisk(V, draw) })
	return w.risk[:w.N]
}

// Tiniest is a margin that fails by next to nothing.
const Tiniest = 1e-300

// raiseRisk takes one draw into the risk.
//
// With a horizon the level set is that of Elbert, Ebbesen and Guzzella (2013), the worst margin of any condition to come.
// Without one it runs from −1 to 1 with the chance that interpolation carries the path to where it cannot go on.
func (w *Workspace) raiseRisk(V *Value, draw int) {
	risk, ahead := w.risk[:w.N], w.v[:w.N]
	if V == nil || V.LevelSet == nil || w.T.IsLast() {
		vec.Fill(ahead, -1)
	} else {
		w.Linear(V.LevelSet)
	}
	switch {
	case !w.eventful:
	case w.T.Plant.Horizon == 0:
		vec.Select(ahead, w.Ended, w.uniform(-1), ahead)
		vec.Select(ahead, w.Inadmissible, vec.One, ahead)
	default:
		for i, x := range ahead {
			if w.Ended[i] != 0 {
				x = -stencil.Huge
			}
			if w.margin[i] > x {
				x = w.margin[i]
			}
			if x < -stencil.Finite {
				x = -1
			}
			if w.Inadmissible[i] != 0 { // mirrored, since a condition on the control has no scale in common with it
				x = min(max(math.Abs(x), Tiniest), stencil.Finite)
			}
			ahead[i] = x
		}
	}
	if draw == 0 {
		copy(risk, ahead)
	} else {
		vec.Max(risk, risk, ahead)
	}
}
