package plant

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// A Transition is one step of the true plant.
type Transition struct {
	Next     []float64 // after wraps and clamps
	Cost     float64   // in the problem's own sign
	Done     bool      // the goal holds at Next, or the horizon is reached
	Terminal float64   // the terminal cost at Next if Done, not discounted
	Feasible bool      // no constraint, wall or control limit is broken, and nothing is NaN
}

// A Run is one path of the closed loop.
type Run struct {
	Place   int // in the list of runs
	First   int // the step at which it starts
	State   []float64
	Steps   int
	Weight  float64 // γ to the power of its steps
	Total   float64 // the discounted costs, with the terminal cost, in the problem's own sign; infinite if it was infeasible
	Ended   bool    // by the goal, the horizon or an infeasible step
	Stopped bool    // it has ended, or the caller has stopped it
}

// NewRuns returns a run from each state.
func NewRuns(states [][]float64) []*Run {
	runs := make([]*Run, len(states))
	for i, x := range states {
		runs[i] = &Run{Place: i, State: x, Weight: 1}
	}
	return runs
}

// A Stage is step K of the runs that take it.
type Stage struct {
	K                int
	Runs             []*Run
	States, Controls [][]float64
	Transitions      []Transition
}

// A Loop is the closed loop x' = F(x, μ(x), w). All runs advance together, so that each function is asked once a step.
type Loop struct {
	Plant *Plant
	// Law gives the controls. A run with a NaN among them is infeasible, and takes no step.
	Law func(k int, states [][]float64) ([][]float64, error)
	// Draw gives the noises of each run. It is not called if there are none.
	Draw func(runs []*Run) [][]float64
	// Step runs [Graph.Step] on some back end.
	Step func(k int, states, controls, draws [][]float64) ([]Transition, error)
	// Begin, if it is set, is shown the runs that start at step k, and Visit each step once it is taken. Both may stop runs.
	Begin func(k int, runs []*Run) error
	Visit func(Stage) error
}

// Run advances the runs until all have stopped.
func (l Loop) Run(ctx context.Context, runs []*Run) error {
	waiting := slices.SortedStableFunc(slices.Values(runs), func(a, b *Run) int { return cmp.Compare(a.First, b.First) })
	var going []*Run
	for k := 0; ctx.Err() == nil; k++ {
		if len(going) == 0 && len(waiting) == 0 {
			return nil
		} else if len(going) == 0 {
			k = waiting[0].First
		}
		due, _ := slices.BinarySearchFunc(waiting, k+1, func(r *Run, k int) int { return cmp.Compare(r.First, k) })
		if due > 0 && l.Begin != nil {
			if err := l.Begin(k, waiting[:due]); err != nil {
				return err
			}
		}
		going = slices.DeleteFunc(append(going, waiting[:due]...), isStopped)
		waiting = waiting[due:]
		if err := l.advance(k, going); err != nil {
			return err
		}
		going = slices.DeleteFunc(going, isStopped)
	}
	return ctx.Err()
}

func isStopped(r *Run) bool { return r.Stopped }

func (l Loop) advance(k int, runs []*Run) (err error) {
	if len(runs) == 0 {
		return nil
	}
	s := Stage{K: k, Runs: runs, States: States(runs)}
	s.Controls, err = l.Law(k, s.States)
	if err != nil {
		return err
	}
	var draws [][]float64
	if len(l.Plant.Noises) > 0 {
		draws = l.Draw(runs)
	}
	s.Transitions, err = l.Step(k, s.States, s.Controls, draws)
	if err != nil {
		return err
	}
	for i, r := range runs {
		t, hasControl := s.Transitions[i], !slices.ContainsFunc(s.Controls[i], math.IsNaN)
		if hasControl {
			r.State = t.Next
			r.Steps++
			r.Total += r.Weight * t.Cost
			r.Weight *= l.Plant.Gamma()
		}
		if !t.Feasible || !hasControl {
			r.Total = l.Plant.Sign() * math.Inf(1)
		} else if t.Done {
			r.Total += r.Weight * t.Terminal
		}
		r.Ended = t.Done || !t.Feasible || !hasControl
		r.Stopped = r.Ended
	}
	return l.Visit(s)
}

// States returns the present state of each run.
func States(runs []*Run) [][]float64 {
	states := make([][]float64, len(runs))
	for i, r := range runs {
		states[i] = r.State
	}
	return states
}
