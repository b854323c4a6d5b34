package solver

import (
	"math"

	"example.org/costogo/grid"
	"example.org/costogo/interp"
)

// An Estimate is what a solution says of one state.
type Estimate struct {
	Value   float64
	Error   float64   // +Inf where there is no estimate
	Control []float64 // NaN where the value is infinite or the goal holds
	Status  Status    // of the nodes around the state
}

// At is [Solution.Eval] for one state, at step 0.
func (s *Solution) At(x ...float64) (Estimate, error) {
	estimates, err := s.Eval(0, [][]float64{x})
	if err != nil {
		return Estimate{}, err
	}
	return estimates[0], nil
}

// Eval interpolates the value at each state, at step k, and finds the control by
// one-step lookahead, or from the stored law if there is no plant. It refuses a state
// outside the working box. For a few states it reads only the part of the table that they need.
func (s *Solution) Eval(k int, states [][]float64) ([]Estimate, error) {
	window, err := s.admit(k, states)
	if err != nil {
		return nil, err
	}
	estimates, err := s.estimates(k, window, states, s.Problem.Next == nil)
	if err != nil || s.Problem.Next == nil {
		return estimates, err
	}
	_, controls, err := s.lookahead(k, window, states)
	if err != nil {
		return nil, err
	}
	for i, u := range controls {
		if estimates[i].Control = u; math.IsInf(estimates[i].Value, 0) {
			fill(u, math.NaN())
		}
	}
	return estimates, nil
}

// Values is [Solution.Eval] without the controls, which is much faster.
func (s *Solution) Values(k int, states [][]float64) ([]Estimate, error) {
	window, err := s.admit(k, states)
	if err != nil {
		return nil, err
	}
	return s.estimates(k, window, states, false)
}

// admit refuses states outside the box. It returns the window that they need.
func (s *Solution) admit(k int, states [][]float64) (grid.Window, error) {
	if err := s.Validate(); err != nil {
		return grid.Window{}, err
	}
	if err := checkRows("state", states, len(states), len(s.Box)); err != nil {
		return grid.Window{}, err
	}
	for _, x := range states {
		for d, a := range s.Box {
			if !(x[d] >= a.Min() && x[d] <= a.Max()) && !a.Contains(x[d]) {
				return grid.Window{}, problemErrorf("", "%s = %g is outside the table, which covers [%.6g, %.6g]: solve again with a wider range",
					s.Problem.name(d), x[d], a.Min(), a.Max())
			}
		}
	}
	return s.windowFor(k, states)
}

func fill(row []float64, x float64) {
	for i := range row {
		row[i] = x
	}
}

// settle wraps and clamps the batch's own states, and moves those within rounding of a node onto it.
func (w *worker) settle() {
	x := w.lanes[:len(w.States)]
	for d := range x {
		w.locate(d, x[d])
	}
	w.confine(x, true)
	for d := range x {
		copy(x[d], w.y[d])
	}
}

func (s *Solution) estimates(k int, window grid.Window, states [][]float64, withLaw bool) ([]Estimate, error) {
	estimates := make([]Estimate, len(states))
	err := s.ask(k, window, ownTable, states, func(q *query, w *worker, first, end int) {
		own := estimates[first:end]
		w.settle()
		for i, v := range w.valuesAt()[:len(own)] {
			own[i] = q.estimateAt(w.s, i, v)
			if withLaw {
				own[i].Control = q.storedControl(w.s, i, v)
			}
		}
		for _, constraint := range w.stateConstraints {
			for i, margin := range w.ofState(constraint, w.lanes[:len(w.States)], k)[:len(own)] {
				if margin > 0 {
					own[i].Value, own[i].Error, own[i].Status = w.result(interp.Huge), 0, Infeasible
				}
			}
		}
		if w.goal != nil {
			w.eachGoal(len(own), func(lane int, terminal float64) {
				own[lane].Value, own[lane].Error, own[lane].Status = w.result(terminal), 0, AtGoal
			})
		}
	})
	return estimates, err
}

// estimateAt gives the value v at position s[·][lane] the largest error bar of its cell's corners.
func (q *query) estimateAt(s [][]float64, lane int, v float64) Estimate {
	e := Estimate{Value: q.result(v)}
	least, most, all := math.Inf(1), math.Inf(-1), AtGoal|Infeasible
	for stored := range q.layout.Corners(s, lane) {
		node := q.layout.Node(stored)
		if q.stage.errors == nil {
			e.Error = math.Inf(1)
		} else if bar := q.stage.errors[node]; bar > e.Error {
			e.Error = bar
		}
		var status Status
		if q.stage.status != nil {
			status = q.stage.status[node]
		}
		e.Status, all = e.Status|status, all&status
		least, most = min(least, q.value[stored]), max(most, q.value[stored])
	}
	if e.Status &^= AtGoal &^ all; most > interp.Finite && least < interp.Finite {
		e.Error, e.Status = math.Inf(1), e.Status|Undecided
	}
	if all&Infeasible != 0 && q.Next == nil { // with no plant to ask, continued values alone are not trusted
		e.Value, e.Error = q.result(interp.Huge), 0
	} else if v < interp.Finite {
		e.Status &^= Infeasible
	}
	// No coarser grid has measured what lies between the nodes of an exact axis.
	for d, exact := range q.Exact {
		if p := s[d][lane]; exact && p != math.Floor(p) {
			e.Error += most - least
			break
		}
	}
	if most < interp.Finite {
		e.Error += safety * q.layout.Remainder(q.value, s, lane, q.rough)
	}
	return e
}

// storedControl interpolates the stored law, or for a control with values takes that of the nearest node.
func (q *query) storedControl(s [][]float64, lane int, v float64) []float64 {
	u := make([]float64, len(q.stage.law))
	for j, law := range q.stage.law {
		var sum, total, heaviest float64
		for stored, weight := range q.layout.Corners(s, lane) {
			if x := law[q.layout.Node(stored)]; !math.IsNaN(x) {
				if sum, total = sum+weight*x, total+weight; weight > heaviest {
					u[j], heaviest = x, weight
				}
			}
		}
		if total == 0 || v > interp.Finite {
			u[j] = math.NaN()
		} else if q.Problem.Controls[j].isContinuous() {
			u[j] = sum / total
		}
	}
	return u
}

// Lookahead returns min over u of U + γ·V(F) at each state, inside the box or not,
// and the control that reaches it. Where the value is infinite the control is the
// least unsafe one, or NaN if none is allowed. At the goal it is NaN.
func (s *Solution) Lookahead(k int, states [][]float64) (values []float64, controls [][]float64, err error) {
	if err := s.Validate(); err != nil {
		return nil, nil, err
	}
	return s.lookahead(k, s.Box.Whole(), states)
}

func (s *Solution) lookahead(k int, window grid.Window, states [][]float64) (values []float64, controls [][]float64, err error) {
	if s.Problem.Next == nil {
		return nil, nil, ErrNoPlant
	}
	values, controls = make([]float64, len(states)), newRows(len(states), len(s.Problem.Controls))
	err = s.ask(k, window, nextTable, states, func(_ *query, w *worker, first, end int) {
		w.settle()
		risky := w.margin != nil || w.isLast()
		w.search(risky)
		toRows(controls[first:end], w.control)
		for i, best := range w.best[:end-first] {
			values[first+i] = w.result(best)
			if best > interp.Finite && (!risky || w.eventful && w.barred[i] != 0) {
				fill(controls[first+i], math.NaN())
			}
		}
		if w.goal != nil {
			w.eachGoal(end-first, func(lane int, terminal float64) {
				values[first+lane] = w.result(terminal)
				fill(controls[first+lane], math.NaN())
			})
		}
	})
	return values, controls, err
}

// Q returns U + γ·V(F) for each state and its control: infinite if the pair is not allowed.
func (s *Solution) Q(k int, states, controls [][]float64) ([]float64, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	values := make([]float64, len(states))
	err := s.askPairs(k, nextTable, states, controls, func(w *worker, first, end int) {
		copy(values[first:end], w.backup(lenient))
		for i := first; i < end; i++ {
			if !w.allows(controls[i]) {
				values[i] = interp.Huge
			}
		}
		if w.margin != nil {
			for i, risk := range w.risk()[:end-first] {
				if risk > 0 {
					values[first+i] = interp.Huge
				}
			}
		}
		for i := first; i < end; i++ {
			values[i] = w.result(values[i])
		}
	})
	return values, err
}

func (p *Problem) allows(u []float64) bool {
	for j, c := range p.Controls {
		if !c.allows(u[j]) {
			return false
		}
	}
	return true
}

func (s *Solution) askPairs(k int, need lookup, states, controls [][]float64, task func(w *worker, first, end int)) error {
	if s.Problem.Next == nil {
		return ErrNoPlant
	}
	if err := checkRows("control", controls, len(states), len(s.Problem.Controls)); err != nil {
		return err
	}
	return s.ask(k, s.Box.Whole(), need, states, func(_ *query, w *worker, first, end int) {
		w.settle()
		toColumns(w.varyControls(), controls[first:end])
		task(w, first, end)
	})
}

// A Transition is one step of the true plant.
type Transition struct {
	Next     []float64 // after wraps and clamps
	Cost     float64   // in the problem's own sign
	Done     bool      // the goal holds at Next, or the horizon is reached
	Terminal float64   // the terminal cost at Next if Done, not discounted
	Feasible bool      // no constraint, wall or control limit is broken, and nothing is NaN
}

// Step runs the true plant for step k from each state under its control and its
// draw of the noises. draws may be nil if there are none.
func (s *Solution) Step(k int, states, controls, draws [][]float64) ([]Transition, error) {
	if s == nil || len(s.Box) != len(s.Problem.States) { // it needs no tables
		return nil, errNoTables
	}
	p := &s.Problem
	if len(p.Noises) > 0 {
		if err := checkRows("draw", draws, len(states), len(p.Noises)); err != nil {
			return nil, err
		}
	}
	transitions, next := make([]Transition, len(states)), newRows(len(states), len(p.States))
	err := s.askPairs(k, noTable, states, controls, func(w *worker, first, end int) {
		if len(p.Noises) > 0 {
			toColumns(w.vary(len(p.States)+len(p.Controls), len(p.Noises)), draws[first:end])
		}
		w.step()
		w.confine(w.successor, true)
		toRows(next[first:end], w.y)
		for i := range end - first {
			t := Transition{Next: next[first+i], Cost: p.sign()*w.stage[i] + 0, Feasible: p.allows(controls[first+i])}
			if w.eventful {
				if t.Done, t.Feasible = w.ended[i] == 1, t.Feasible && w.barred[i] == 0; t.Done {
					t.Terminal = w.terminal[i]
				}
			}
			transitions[first+i] = t
		}
	})
	return transitions, err
}
