package solver

import (
	"cmp"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/vec"
	"example.org/costogo/interp"
)

// A move is one step of the plant in every lane, in the form that all kinds of
// problem share: the step is worth cost + weight·V(s).
type move struct {
	cost   []float64   // Huge where the step is not allowed
	weight []float64   // the discount, times ρ beyond the box; 0 where the run ends. It may be uniform
	s      [][]float64 // positions in the layout

	successor [][]float64 // as the plant gives it
	stage     []float64   // U

	// These are set only if the move is eventful.
	eventful bool
	y        [][]float64 // the successor after wraps and clamps, where it was needed
	ended    []float64   // 1 where the run ends
	terminal []float64   // the cost charged there
	barred   []float64   // 1 where the step is not allowed
	slack    []float64   // the greatest margin of the conditions on the successor

	located, projected [][]float64 // positions before and after the rule for open edges
	outside, nan       []bool      // for each axis
	after              [][]float64 // inputs for functions of the successor: it, and the rest control
	discount           []float64
	own                struct{ stage, cost, weight, now, a, b, c []float64 }
	inner              [][]float64 // ŷ
	uniforms           [3][vec.Lanes]float64
}

var (
	zero    = vec.Uniform(0)
	one     = vec.Uniform(1)
	huge    = vec.Uniform(interp.Huge)
	nothing = vec.Uniform(-interp.Huge) // the margin of no condition
)

func newMove(p *Problem) move {
	n := len(p.States)
	m := move{
		y: columns(n), located: columns(n), projected: columns(n), inner: columns(n),
		ended: column(), terminal: column(), barred: column(), slack: column(),
		outside: make([]bool, n), nan: make([]bool, n), discount: vec.Uniform(p.Gamma()),
	}
	for _, c := range []*[]float64{&m.own.stage, &m.own.cost, &m.own.weight, &m.own.now, &m.own.a, &m.own.b, &m.own.c} {
		*c = column()
	}
	for _, x := range append(p.rest(), 0) {
		m.after = append(m.after, vec.Uniform(x))
	}
	return m
}

// uniform returns x as an operand, which lasts until the next call with the same slot.
func (m *move) uniform(slot int, x float64) []float64 {
	vec.Fill(m.uniforms[slot][:], x)
	return m.uniforms[slot][:]
}

// step runs the plant on the current inputs.
func (w *worker) step() {
	changed := w.changed
	w.changed = 0
	w.successor = w.next(w.in, changed, w.n)
	w.stage = w.asCost(w.own.stage, w.stageCost(w.in, changed, w.n)[0])
	stray := false
	for d, y := range w.successor {
		if changed == AllInputs || changed&w.nextReads[d] != 0 {
			w.locate(d, y)
		}
		stray = stray || w.outside[d] || w.nan[d]
	}
	w.cost, w.weight, w.s = w.stage, w.discount, w.located
	w.eventful = stray || w.goal != nil || len(w.constraints) > 0 || w.formula != nil ||
		w.Horizon > 0 && (w.isLast() || w.margin != nil) || !(vec.Greatest(w.stage) < interp.Finite)
	if w.eventful {
		w.applyEvents(changed)
	}
}

func (w *worker) asCost(dst, column []float64) []float64 {
	if !w.Maximize {
		return column
	}
	vec.Neg(dst[:w.n], column)
	return dst[:w.n]
}

func (w *worker) locate(d int, y []float64) {
	w.located[d] = w.located[d][:w.n]
	w.outside[d], w.nan[d] = w.layout.Locate(d, w.located[d], y)
	w.outside[d] = w.outside[d] && w.States[d].Edge != grid.Clamp
}

// applyEvents applies constraints, edges, the goal and the horizon, in the order that [Problem] states.
func (w *worker) applyEvents(changed Inputs) {
	n := w.n
	now, later, barred := w.own.now[:n], w.slack[:n], w.barred[:n]
	vec.Copy(now, nothing)
	vec.Copy(later, nothing)
	for i, constraint := range w.constraints {
		if !w.excusing || !w.onState[i] {
			vec.Max(now, now, constraint(w.in, changed, n)[0])
		}
	}

	tail := w.isLast() || w.formula != nil
	beyond := !tail && w.leavesBox()
	if beyond || tail || w.goal != nil || len(w.stateConstraints) > 0 {
		w.confine(w.successor, tail || w.goal != nil || len(w.stateConstraints) > 0)
	}
	if beyond {
		w.continueBeyond(later)
	}
	w.checkWalls(later)
	conditions := w.stateConstraints
	if w.isLast() {
		conditions = w.terminalConstraints
	}
	for _, condition := range conditions {
		vec.Max(later, later, w.ofSuccessor(condition))
	}
	clear(w.ended[:n])
	if tail || w.goal != nil {
		w.end(later, tail)
	}

	vec.Max(barred, now, later)
	vec.Less(barred, zero, barred)
	anyBarred := vec.Greatest(barred)
	if math.IsNaN(anyBarred) || slices.Contains(w.nan, true) || !(vec.Greatest(w.cost) < interp.Finite) {
		w.barUndefined()
	} else if anyBarred == 0 {
		return
	}
	vec.Select(w.own.cost[:n], barred, huge, w.cost)
	vec.Select(w.own.weight[:n], barred, zero, w.weight)
	w.cost, w.weight = w.own.cost[:n], w.own.weight[:n]
}

// confine sets y to the states after wraps and clamps. If snap is set, those
// within rounding of a node are moved onto it, so that x == 0 can hold.
func (w *worker) confine(states [][]float64, snap bool) {
	resize(w.y, w.n)
	scratch := w.own.a[:w.n]
	for d, y := range w.y {
		copy(y, states[d])
		if snap {
			vec.Floor(scratch, w.located[d])
			vec.Sub(scratch, scratch, w.located[d])
			if vec.Greatest(scratch) == 0 {
				w.layout.Snap(d, y, w.located[d])
			}
		}
		switch lo, hi := w.States[d].span(); w.States[d].Edge {
		case grid.Clamp:
			vec.Max(y, y, w.uniform(0, lo))
			vec.Min(y, y, w.uniform(0, hi))
		case grid.Wrap:
			vec.Sub(scratch, y, w.uniform(0, lo))
			vec.Div(scratch, scratch, w.uniform(0, hi-lo))
			vec.Floor(scratch, scratch)
			vec.MulAdd(y, scratch, w.uniform(0, lo-hi), y)
		case grid.Open, grid.Wall:
		}
	}
}

// ofState evaluates a function of the state at step k.
func (w *worker) ofState(f Evaluator, x [][]float64, k int) []float64 {
	copy(w.after, x)
	vec.Fill(w.after[w.inputs()], float64(k))
	return f(w.after, AllInputs, w.n)[0]
}

func (w *worker) ofSuccessor(f Evaluator) []float64 {
	return w.ofState(f, w.y, min(w.k+1, w.Horizon))
}

// checkWalls raises margin to the distance by which the successor is past a wall.
func (w *worker) checkWalls(margin []float64) {
	past := w.own.a[:w.n]
	for d, a := range w.box {
		if a.Edge() == grid.Wall && (w.outside[d] || w.Horizon > 0) {
			last := a.Len() - 1
			vec.Sub(past, w.uniform(0, a.Min()-grid.Snap*(a.At(1)-a.Min())), w.successor[d])
			vec.Max(margin, margin, past)
			vec.Sub(past, w.successor[d], w.uniform(0, a.Max()+grid.Snap*(a.Max()-a.At(last-1))))
			vec.Max(margin, margin, past)
		}
	}
}

// end charges the terminal cost where the goal holds, which lifts the conditions
// in margin. If tail is set the other lanes end too, at the horizon or on the critic's formula.
func (w *worker) end(margin []float64, tail bool) {
	n := w.n
	ended, terminal, total := w.ended[:n], w.terminal[:n], w.own.a[:n]
	if w.goal != nil {
		vec.LessEq(ended, w.ofSuccessor(w.goal), zero)
		vec.Select(margin, ended, nothing, margin)
		if !tail && vec.Greatest(ended) == 0 {
			return
		}
	}
	clear(terminal)
	if w.terminalCost != nil {
		copy(terminal, w.ofSuccessor(w.terminalCost))
	}
	if w.formula != nil {
		if w.psi == nil {
			w.psi = w.formula.Bind(w.Shape(1))
		}
		vec.Select(terminal, ended, terminal, w.ofSuccessor(w.psi))
	}
	if tail {
		vec.Copy(ended, one)
	}
	vec.MulAdd(total, w.uniform(0, w.sign()*w.Gamma()), terminal, w.stage)
	vec.Select(w.own.cost[:n], ended, total, w.cost)
	vec.Select(w.own.weight[:n], ended, zero, w.weight)
	w.cost, w.weight = w.own.cost[:n], w.own.weight[:n]
}

// barUndefined bars the lanes that met a NaN or an infinite cost. A NaN from the
// plant at a state in the range, under a control that the constraints allow, is a fault.
func (w *worker) barUndefined() {
	for i := range w.n {
		var culprit Function
		key := "cost"
		switch {
		case math.IsNaN(w.own.now[i]):
			key = "constraints"
		case math.IsNaN(w.stage[i]):
			culprit = w.Cost
		default:
			for d, y := range w.successor {
				if w.nan[d] && (math.IsNaN(y[i]) || math.IsInf(y[i], 0)) {
					w.barred[i] = 1
					if math.IsNaN(y[i]) {
						culprit, key = w.Next, stateKey(d, "next")
					}
				}
			}
		}
		if w.barred[i] != 0 || !(w.cost[i] < interp.Finite) {
			w.barred[i] = 1
		}
		if (culprit != nil || key == "constraints") && w.strict && w.fault == nil && !w.idle[i] && !(w.own.now[i] > 0) {
			w.blame(key, culprit, w.point(i))
		}
	}
}

// blame records that f, or if it is nil a constraint, is NaN at a point, if that is in the range and allowed.
func (w *worker) blame(key string, f Function, in []float64) {
	if !w.inRange(in) {
		return
	}
	n, m := len(w.States), len(w.Problem.Controls)
	point := []Point{{X: in[:n], U: in[n : n+m], W: in[n+m:], K: w.k}}
	for _, c := range w.Constraints {
		if margin := w.Apply(c, 1, point)[0][0]; margin > 0 {
			return
		} else if math.IsNaN(margin) && f == nil {
			f = c
		}
	}
	w.fault = w.undefined(key, f, in)
}

// undefined returns the error for a function that is NaN at the given inputs.
func (p *Problem) undefined(key string, f Function, in []float64) error {
	why := key + " is not a number, or is left unset"
	if e, ok := f.(Explainer); ok {
		why = cmp.Or(e.Explain(in), why)
	}
	return problemErrorf(key, "at %s: %s; narrow the range, or guard the formula with a condition or a constraint", p.describe(in), why)
}
