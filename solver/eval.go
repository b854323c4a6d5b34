package solver

import (
	"context"
	"math"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/estimate"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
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
		estimates[i].Control = u
		if math.IsInf(estimates[i].Value, 0) {
			plant.Fill(u, math.NaN())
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
	if err := s.checkStates(k, states); err != nil {
		return grid.Window{}, err
	}
	for _, x := range states {
		for d, a := range s.Box {
			if !(x[d] >= a.Min() && x[d] <= a.Max()) && !a.Contains(x[d]) {
				return grid.Window{}, plant.Errorf("", "%s = %g is outside the table, which covers [%.6g, %.6g]: solve again with a wider range",
					s.Problem.plant().InputName(d), x[d], a.Min(), a.Max())
			}
		}
	}
	return s.windowFor(k, states), nil
}

func (s *Solution) estimates(k int, window grid.Window, states [][]float64, withLaw bool) ([]Estimate, error) {
	T := s.operator(k).Within(window).On(poolFor(states))
	defer T.Pool.Close()
	st, err := s.stage(T, k, window)
	if err != nil {
		return nil, err
	}
	estimates := make([]Estimate, len(states))
	return estimates, T.ForStates(context.Background(), states, func(w *bellman.Workspace, first, _ int) {
		own := estimates[first:]
		w.Settle()
		for lane, v := range w.Values(st.V) {
			own[lane] = st.estimate(w, lane, v)
			if withLaw {
				own[lane].Control = st.storedControl(w, lane, v)
			}
		}
		w.ForViolations(func(lane int, margin float64) {
			if margin > 0 {
				own[lane] = Estimate{Value: T.Plant.Published(stencil.Huge), Status: Infeasible}
			}
		})
		w.ForGoals(func(lane int, terminal float64) {
			own[lane] = Estimate{Value: T.Plant.Published(terminal), Status: AtGoal}
		})
	})
}

// estimate gives the value v at a lane's position the status of its cell's corners, and the largest of their error bars.
func (st *stage) estimate(w *bellman.Workspace, lane int, v float64) Estimate {
	p, layout := w.T.Plant, w.T.Layout
	e, all := Estimate{Value: p.Published(v)}, AtGoal|Infeasible
	for stored := range layout.Corners(w.Position, lane) {
		node := layout.Node(stored)
		if st.errors == nil {
			e.Error = math.Inf(1)
		} else if st.errors[node] > e.Error {
			e.Error = st.errors[node]
		}
		var status Status
		if st.status != nil {
			status = st.status[node]
		}
		e.Status |= status
		all &= status
	}
	e.Status &^= AtGoal &^ all
	between := estimate.Between(w, st.V, lane)
	if math.IsInf(between, 1) {
		e.Status |= Undecided
	}
	e.Error += between
	if all&Infeasible != 0 && p.Next == nil { // with no plant to ask, continued values alone are not trusted
		e.Value, e.Error = p.Published(stencil.Huge), 0
	} else if v < stencil.Finite {
		e.Status &^= Infeasible
	}
	return e
}

// storedControl interpolates the stored law, or for a control with values takes that of the nearest node.
func (st *stage) storedControl(w *bellman.Workspace, lane int, v float64) []float64 {
	u := make([]float64, len(st.law))
	for j, law := range st.law {
		var sum, total, heaviest float64
		for stored, weight := range w.T.Layout.Corners(w.Position, lane) {
			x := law[w.T.Layout.Node(stored)]
			if math.IsNaN(x) {
				continue
			}
			sum += weight * x
			total += weight
			if weight > heaviest {
				u[j], heaviest = x, weight
			}
		}
		if total == 0 || v > stencil.Finite {
			u[j] = math.NaN()
		} else if w.T.Plant.Controls[j].IsContinuous() {
			u[j] = sum / total
		}
	}
	return u
}
