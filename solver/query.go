package solver

import (
	"cmp"
	"context"
	"math"
	"runtime"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/pool"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A Transition is one step of the true plant.
//
//	Next     []float64 // after wraps and clamps
//	Cost     float64   // in the problem's own sign
//	Done     bool      // the goal holds at Next, or the horizon is reached
//	Terminal float64   // the terminal cost at Next if Done, not discounted
//	Feasible bool      // no constraint, wall or control limit is broken, and nothing is NaN
type Transition = plant.Transition

// Step runs the true plant for step k from each state under its control and its
// draw of the noises. draws may be nil if there are none.
func (s *Solution) Step(k int, states, controls, draws [][]float64) ([]Transition, error) {
	if s == nil || len(s.Box) != len(s.Problem.States) { // it needs no tables
		return nil, errNoTables
	}
	err := s.checkPairs(k, states, controls)
	if noises := len(s.Problem.Noises); err == nil && noises > 0 {
		err = checkRows("draw", draws, len(states), noises)
	}
	if err != nil {
		return nil, err
	}
	T := s.operator(k).Unboxed().On(poolFor(states))
	defer T.Pool.Close()
	return T.Step(context.Background(), states, controls, draws)
}

// Q returns U + γ·V(F) for each state and its control: infinite if the pair is not allowed.
func (s *Solution) Q(k int, states, controls [][]float64) ([]float64, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if err := s.checkPairs(k, states, controls); err != nil {
		return nil, err
	}
	T := s.operator(k).On(poolFor(states))
	defer T.Pool.Close()
	ahead, err := s.stage(T, s.Problem.plant().NextStep(k), s.Box.Whole())
	if err != nil {
		return nil, err
	}
	values, err := T.Q(context.Background(), ahead.V, states, controls)
	for i, cost := range values {
		values[i] = T.Plant.Published(cost)
	}
	return values, err
}

// Lookahead returns min over u of U + γ·V(F) at each state, inside the box or not,
// and the control that reaches it. Where the value is infinite the control is the
// least unsafe one, or NaN if none is allowed. At the goal it is NaN.
func (s *Solution) Lookahead(k int, states [][]float64) (values []float64, controls [][]float64, err error) {
	if err := s.Validate(); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(s.checkPlant(), s.checkStates(k, states)); err != nil {
		return nil, nil, err
	}
	return s.lookahead(k, s.Box.Whole(), states)
}

func (s *Solution) lookahead(k int, window grid.Window, states [][]float64) (values []float64, controls [][]float64, err error) {
	const tolerance = 1e-15 // of the largest value
	T := s.operator(k).Within(window).On(poolFor(states))
	defer T.Pool.Close()
	ahead, err := s.stage(T, T.Plant.NextStep(k), window)
	if err != nil {
		return nil, nil, err
	}
	search := bellman.Search{Tolerance: tolerance * s.Largest, WithRisk: T.IsLast() || ahead.V.LevelSet != nil}
	values, controls = make([]float64, len(states)), vec.Rows(len(states), len(s.Problem.Controls))
	return values, controls, T.ForStates(context.Background(), states, func(w *bellman.Workspace, first, end int) {
		w.Settle()
		w.Minimize(ahead.V, search)
		vec.ToRows(controls[first:end], w.Control)
		for lane, least := range w.Least[:end-first] {
			values[first+lane] = T.Plant.Published(least)
			if least > stencil.Finite && (!search.WithRisk || w.Inadmissible[lane] != 0) {
				plant.Fill(controls[first+lane], math.NaN())
			}
		}
		w.ForGoals(func(lane int, terminal float64) {
			values[first+lane] = T.Plant.Published(terminal)
			plant.Fill(controls[first+lane], math.NaN())
		})
	})
}

// poolFor returns a pool with as many threads as pay for the states.
func poolFor(states [][]float64) *pool.Pool {
	const statesPerThread = 4 * vec.Batch
	return pool.New(min(runtime.GOMAXPROCS(0), 1+len(states)/statesPerThread))
}

func (s *Solution) checkPlant() error {
	if s.Problem.Next == nil {
		return ErrNoPlant
	}
	return nil
}

func (s *Solution) checkStates(k int, states [][]float64) error {
	return cmp.Or(checkRows("state", states, len(states), len(s.Box)), s.checkStep(k))
}

func (s *Solution) checkPairs(k int, states, controls [][]float64) error {
	return cmp.Or(s.checkPlant(), checkRows("control", controls, len(states), len(s.Problem.Controls)), s.checkStates(k, states))
}

func checkRows(what string, rows [][]float64, count, width int) error {
	if len(rows) != count {
		return plant.Errorf("", "there are %d states but %d %ss", count, len(rows), what)
	}
	for _, row := range rows {
		if len(row) != width {
			return plant.Errorf("", "the %s %v has %d numbers, and needs %d", what, row, len(row), width)
		}
	}
	return nil
}
