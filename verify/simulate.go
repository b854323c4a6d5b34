package verify

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/internal/plant"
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
	paths := plant.NewRuns(starts)
	l := &simulator{Simulation: how, solution: s, runs: make([]*run, len(starts))}
	for i, path := range paths {
		l.runs[i] = &run{Rollout: &rollouts[i], path: path}
		if how.StartSteps != nil {
			path.First = how.StartSteps[i]
		}
	}
	step := func(_ int, states, controls, draws [][]float64) ([]solver.Transition, error) {
		return s.Step(l.table(), states, controls, draws)
	}
	loop := plant.Loop{Plant: plantOf(&s.Problem), Law: l.controls, Draw: l.draw, Step: step, Begin: l.begin, Visit: l.visit}
	if err := loop.Run(ctx, paths); err != nil {
		return nil, err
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

// A simulator keeps the rollouts of a [plant.Loop], and decides when they end.
type simulator struct {
	Simulation
	solution   *solver.Solution
	runs       []*run // by their index in the list of starts
	k          int    // the step that is next
	lastEnded  int    // the step at which a run last ended
	runningMin runningMin
}

type run struct {
	*Rollout
	path         *plant.Run
	noise        *rand.Rand
	cost         float64 // of its last step
	lastCostStep int     // the last step that had a cost
	runningMin   runningMin
	dwell        dwell
	arrival      Rollout // as it was when its dwell began
}

// begin starts the rollouts of some paths at step k.
func (l *simulator) begin(k int, paths []*plant.Run) error {
	l.k = k
	p := plantOf(&l.solution.Problem)
	estimates, err := l.solution.Values(k, plant.States(paths))
	if err != nil {
		return err
	}
	for i, path := range paths {
		r, e := l.runs[path.Place], estimates[i]
		x := make([]float64, len(path.State))
		for d, axis := range l.solution.Box {
			x[d] = axis.Confine(path.State[d])
		}
		path.State = x
		*r.Rollout = Rollout{Start: x, Final: x, Value: e.Value, Error: e.Error}
		if len(p.Noises) > 0 {
			r.noise = rand.New(rand.NewPCG(l.Seed, uint64(l.Skipped+path.Place)))
		}
		if l.KeepPaths {
			r.States = [][]float64{x}
		}
	}
	if p.Goal != nil {
		points := pointsOf(plant.States(paths))
		for i := range points {
			points[i].K = k
		}
		for i, margin := range p.Scalars(p.Goal, points...) {
			if r := l.runs[paths[i].Place]; margin <= 0 { // its value is the terminal cost
				r.End, r.Total, r.Sum = AtGoal, r.Value, r.Value
			}
		}
	}
	return l.finish(paths)
}

// table returns the number of the table in force.
func (l *simulator) table() int { return min(l.k, l.solution.Steps()-1) }

func (l *simulator) controls(k int, states [][]float64) ([][]float64, error) {
	if l.Law == nil {
		_, controls, err := l.solution.Lookahead(l.table(), states)
		return controls, err
	}
	controls, err := l.Law(k, states)
	if m := len(l.solution.Problem.Controls); err == nil && !hasShape(controls, len(states), m) {
		return nil, fmt.Errorf("at step %d the law did not answer %d states with %d controls each", k, len(states), m)
	}
	return controls, err
}

func (l *simulator) draw(paths []*plant.Run) [][]float64 {
	draws := make([][]float64, len(paths))
	for i, path := range paths {
		draws[i] = plantOf(&l.solution.Problem).SampleNoise(l.runs[path.Place].noise)
	}
	return draws
}

func (l *simulator) visit(stage plant.Stage) error {
	l.k = stage.K + 1
	step := Step{K: stage.K, Runs: make([]int, len(stage.Runs)), States: stage.States, Controls: stage.Controls, Transitions: stage.Transitions}
	for i, path := range stage.Runs {
		step.Runs[i] = path.Place
		l.record(l.runs[path.Place], step.Controls[i], step.Transitions[i])
	}
	if l.Observe != nil {
		if err := l.Observe(step); err != nil {
			return err
		}
	}
	return l.finish(stage.Runs)
}

// record brings a rollout up to date with the step that has just been taken.
func (l *simulator) record(r *run, u []float64, t solver.Transition) {
	p, stepped := plantOf(&l.solution.Problem), r.path.Steps > r.Steps
	r.Steps, r.Final, r.Total = r.path.Steps, r.path.State, r.path.Total
	if stepped {
		r.cost = t.Cost
		r.Sum += t.Cost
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
	case !t.Feasible || !stepped:
		r.End = Infeasible
	case t.Done:
		r.Sum += t.Terminal
		r.End = AtGoal
		if l.k == p.Horizon && (p.Goal == nil || p.Scalars(p.Goal, solver.Point{X: t.Next, K: l.k})[0] > 0) {
			r.End = AtHorizon
		}
	}
}

// finish stops the paths that are to take no further step.
func (l *simulator) finish(paths []*plant.Run) error {
	var stopped, going []*run
	for _, path := range paths {
		r := l.runs[path.Place]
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
		return err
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
			r.Left *= r.path.Weight
		}
		if r.End.Complete() || l.solution.Problem.Gamma() < 1 || r.End == OutOfSteps && l.Steps > 0 {
			r.Tail = r.Left
			r.Total += r.Tail
		}
	}
	for _, path := range paths {
		path.Stopped = l.runs[path.Place].End != ""
	}
	return nil
}

func finals(runs []*run) [][]float64 {
	states := make([][]float64, len(runs))
	for i, r := range runs {
		states[i] = r.Final
	}
	return states
}
