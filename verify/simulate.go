package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/solver"
)

// A Law returns a control for each of a batch of states, at step k of the run.
// It must not change the states.
type Law func(k int, states [][]float64) (controls [][]float64, err error)

// A Simulation says how to run the closed loop. The zero value is a good choice.
type Simulation struct {
	// Law chooses the controls. If it is nil, one-step lookahead on the table does.
	Law Law
	// Steps is the most steps to run. If it is set, neither rest nor a negligible tail
	// ends the run, so that [Rollout.Sum] covers all of them. 0 stands for [MaxSteps].
	Steps int
	// StartSteps holds, for each start, the step of the horizon at which it is taken; nil stands for 0.
	StartSteps []int
	// Seed and the index of a start in the list fix its noise, whatever the law.
	Seed uint64
	// Skipped is the number of starts that came before these, where a long list is run in parts.
	Skipped int
	// KeepPaths fills in the States, Controls and Costs of each rollout.
	KeepPaths bool
	// Observe is called after each step, so that long paths need not be kept. An error stops the simulation. It also gets
	// the steps past [Rollout.Steps] that confirm that a run is at rest.
	Observe func(Step) error

	// toGridError counts a run as at rest within one cell of the equilibrium. It is for tests of the table's own law,
	// which cannot be expected to come nearer.
	toGridError bool
	// isSample lets the stall test end all runs together, from their statistics under noise.
	isSample bool
}

// A Step is step K of the runs that take it, with an entry for each in its lists. The observer may keep them, but not
// change them.
type Step struct {
	K int
	// Runs holds the indices of their starts.
	Runs             []int
	States, Controls [][]float64
	Transitions      []solver.Transition
}

// A Rollout is one run of the true plant. Its costs are in the problem's own sign.
type Rollout struct {
	Start, Final []float64
	Steps        int
	End          Ending

	// Total is the discounted sum of the costs, with the terminal cost or the Tail.
	// It is infinite if the run is infeasible.
	Total float64
	// Left is the table's value at Final, discounted, or 0 if the run has no more steps to take.
	Left float64
	// Tail is the part of Total that comes from the table. It is Left for a run that is at rest, or was cut short by
	// [Simulation.Steps] or under a discount. It is 0 for a run that would never end.
	Tail float64
	// Sum is the plain sum of the costs and the terminal cost.
	Sum float64
	// Value is the table's value at Start, and Error its error bar.
	Value, Error float64

	// States has one more row than Controls and Costs.
	States, Controls [][]float64
	Costs            []float64
}

// Feasible reports whether the run kept to every constraint.
func (r *Rollout) Feasible() bool { return r.End != Infeasible }

// Simulate runs the true plant in closed loop from each start, which must lie in
// the working box. All runs advance together: the law is called once a step, for
// the states of those that have not ended.
func Simulate(ctx context.Context, s *solver.Solution, starts [][]float64, how Simulation) ([]Rollout, error) {
	if err := checkPlant(s); err != nil {
		return nil, err
	}
	if how.Steps < 0 {
		return nil, fmt.Errorf("the number of steps is %d; it may not be negative", how.Steps)
	}
	if how.StartSteps != nil && len(how.StartSteps) != len(starts) {
		return nil, fmt.Errorf("there are %d starts, and steps for %d", len(starts), len(how.StartSteps))
	}
	rollouts := make([]Rollout, len(starts))
	waiting := make([]*run, len(starts))
	for i, start := range starts {
		rollouts[i].Start = start
		waiting[i] = &run{Rollout: &rollouts[i], index: i, weight: 1}
		if how.StartSteps != nil {
			waiting[i].first = how.StartSteps[i]
		}
	}
	slices.SortStableFunc(waiting, func(a, b *run) int { return cmp.Compare(a.first, b.first) })
	loop := closedLoop{Simulation: how, solution: s}
	for len(waiting)+len(loop.runs) > 0 {
		if len(loop.runs) == 0 {
			loop.k = waiting[0].first
		}
		due := 0
		for due < len(waiting) && waiting[due].first == loop.k {
			due++
		}
		if err := errors.Join(ctx.Err(), loop.begin(waiting[:due])); err != nil {
			return nil, err
		}
		waiting = waiting[due:]
		if err := loop.advance(); err != nil {
			return nil, err
		}
	}
	return rollouts, nil
}

// checkPlant returns an error unless s is a whole solution that holds its plant.
func checkPlant(s *solver.Solution) error {
	if err := s.Validate(); err != nil || s.Problem.Next != nil {
		return err
	}
	return solver.ErrNoPlant
}

type closedLoop struct {
	Simulation
	solution   *solver.Solution
	runs       []*run // those that have begun and not ended
	k          int    // the step that is next
	lastEnded  int    // the step at which a run last ended
	runningMin runningMin
}

type run struct {
	*Rollout
	index, first int // in the list of starts, and in the horizon
	noise        *rand.Rand
	weight       float64 // γ to the power of its steps
	cost         float64 // of its last step
	lastCostStep int     // the last step that had a cost
	runningMin   runningMin
	dwell        dwell
	arrival      Rollout // as it was when its dwell began
}

// begin adds runs, of which only Start is set, at the present step.
func (l *closedLoop) begin(runs []*run) error {
	if len(runs) == 0 {
		return nil
	}
	p := &l.solution.Problem
	starts := make([][]float64, len(runs))
	for i, r := range runs {
		starts[i] = r.Start
	}
	estimates, err := l.solution.Values(l.k, starts)
	if err != nil {
		return err
	}
	points := make([]solver.Point, len(runs))
	for i, r := range runs {
		x := make([]float64, len(r.Start))
		for d, axis := range l.solution.Box {
			x[d] = axis.Confine(r.Start[d])
		}
		points[i] = solver.Point{X: x, K: l.k}
		*r.Rollout = Rollout{Start: x, Final: x, Value: estimates[i].Value, Error: estimates[i].Error}
		if len(p.Noises) > 0 {
			r.noise = rand.New(rand.NewPCG(l.Seed, uint64(l.Skipped+r.index)))
		}
		if l.KeepPaths {
			r.States = [][]float64{x}
		}
	}
	if p.Goal != nil {
		terminal := make([]float64, len(runs))
		if p.TerminalCost != nil {
			terminal = scalars(p, p.TerminalCost, points)
		}
		for i, distance := range scalars(p, p.Goal, points) {
			if r := runs[i]; distance <= 0 {
				r.End, r.Total, r.Sum = AtGoal, terminal[i], terminal[i]
			}
		}
	}
	going, err := l.finish(slices.Clone(runs))
	l.runs = append(l.runs, going...)
	return err
}

// advance takes one step of every run.
func (l *closedLoop) advance() (err error) {
	if len(l.runs) == 0 {
		return nil
	}
	s := l.solution
	step := Step{K: l.k, States: finals(l.runs)}
	step.Controls, err = l.controls(step.States)
	if err != nil {
		return err
	}
	var draws [][]float64
	if noises := s.Problem.Noises; len(noises) > 0 {
		for _, r := range l.runs {
			draws = append(draws, draw(noises, r.noise))
		}
	}
	step.Transitions, err = s.Step(l.table(), step.States, step.Controls, draws)
	if err != nil {
		return err
	}
	l.k++
	step.Runs = make([]int, len(l.runs))
	for i, r := range l.runs {
		step.Runs[i] = r.index
		l.record(r, step.Controls[i], step.Transitions[i])
	}
	if l.Observe != nil {
		if err := l.Observe(step); err != nil {
			return err
		}
	}
	l.runs, err = l.finish(l.runs)
	return err
}

// table returns the number of the table in force.
func (l *closedLoop) table() int { return min(l.k, l.solution.Steps()-1) }

func (l *closedLoop) controls(states [][]float64) ([][]float64, error) {
	if l.Law == nil {
		_, controls, err := l.solution.Lookahead(l.table(), states)
		return controls, err
	}
	controls, err := l.Law(l.k, states)
	if m := len(l.solution.Problem.Controls); err == nil && !hasShape(controls, len(states), m) {
		return nil, fmt.Errorf("at step %d the law did not answer %d states with %d controls each", l.k, len(states), m)
	}
	return controls, err
}

// record adds to a run the step that has just been taken.
func (l *closedLoop) record(r *run, u []float64, t solver.Transition) {
	p := &l.solution.Problem
	hasControl := !slices.ContainsFunc(u, math.IsNaN) // without one there is no step to show
	if hasControl {
		r.Steps++
		r.Final, r.cost = t.Next, t.Cost
		r.Total += r.weight * t.Cost
		r.Sum += t.Cost
		r.weight *= p.Gamma()
		if t.Cost != 0 {
			r.lastCostStep = l.k
		}
		if l.KeepPaths {
			r.States = append(r.States, slices.Clone(t.Next))
			r.Controls = append(r.Controls, slices.Clone(u))
			r.Costs = append(r.Costs, t.Cost)
		}
	}
	switch {
	case !t.Feasible || !hasControl:
		r.End, r.Total = Infeasible, sign(p)*math.Inf(1)
	case t.Done:
		r.Total += r.weight * t.Terminal
		r.Sum += t.Terminal
		r.End = AtGoal
		if l.k == p.Horizon && (p.Goal == nil || scalars(p, p.Goal, []solver.Point{{X: t.Next, K: l.k}})[0] > 0) {
			r.End = AtHorizon
		}
	}
}

// finish ends the runs that are to take no further step, and returns the others in the same storage.
func (l *closedLoop) finish(runs []*run) ([]*run, error) {
	var stopped, going []*run
	for _, r := range runs {
		if r.End != "" {
			l.lastEnded = l.k
			continue
		}
		if end := l.ending(r); end != "" {
			r.End, l.lastEnded = end, l.k
			stopped = append(stopped, r)
		} else if l.isStallTest() {
			going = append(going, r)
		}
	}
	asked := slices.Concat(stopped, going)
	values, err := valuesAnywhere(l.solution, l.table(), finals(asked))
	if err != nil {
		return nil, err
	}
	if going != nil {
		l.testStall(going, values[len(stopped):])
	}
	for i, r := range asked {
		if r.End == "" {
			continue
		}
		r.Left = values[i]
		if !math.IsInf(r.Left, 0) { // the weight may have underflowed
			r.Left *= r.weight
		}
		if r.End.Complete() || l.solution.Problem.Gamma() < 1 || r.End == OutOfSteps && l.Steps > 0 {
			r.Tail = r.Left
			r.Total += r.Tail
		}
	}
	return slices.DeleteFunc(runs, func(r *run) bool { return r.End != "" }), nil
}

func finals(runs []*run) [][]float64 {
	states := make([][]float64, len(runs))
	for i, r := range runs {
		states[i] = r.Final
	}
	return states
}

// draw samples the noises themselves, not the quadrature that the table used.
func draw(noises []solver.Noise, random *rand.Rand) []float64 {
	w := make([]float64, len(noises))
	for i, noise := range noises {
		if len(noise.Values) == 0 {
			w[i] = noise.Mean + noise.SD*random.NormFloat64()
			continue
		}
		j := 0
		for left := random.Float64(); j < len(noise.Values)-1 && left >= noise.Weights[j]; j++ {
			left -= noise.Weights[j]
		}
		w[i] = noise.Values[j]
	}
	return w
}
