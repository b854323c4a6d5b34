package verify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.org/costogo/internal/gpi"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
)

// A watch observes one run of the recursion. It holds a fixed number of iterates.
type watch struct {
	*claims
	ctx      context.Context
	settings solver.Settings
	optimum  *solver.Solution
	first    bool       // this is the first run, which speaks for the start of all
	exact    *recursion // nil unless the problem is linear-quadratic

	Iterate
	sign, floor float64
	greedyFor   *solver.Solution // V_{I−1}, for which v_I is greedy
	starts      [][]float64      // of the rollouts of each law
	// simulated counts the steps of those rollouts, and lastRun is the last law that had them.
	simulated, lastRun int
	// lowest is the least cost at each node under this law, and lowestBefore under the one before.
	lowest, lowestBefore []float64
	sweepsBefore         int
	// stepError is the most by which the grid can make one sweep differ from the exact one.
	stepError float64
	failure   error // of the watch itself
}

// run solves the problem under the watch, and says in words how that went.
func (w *watch) run(p solver.Problem) (note string, err error) {
	w.sign, w.Sweeps = sign(&p), w.settings.Sweeps
	w.floor = max(rounding*w.optimum.Largest, w.settings.Tolerance)
	theirs := w.settings.Observe
	w.settings.Observe = func(it solver.Iterate) error {
		if w.failure = w.observe(it); w.failure == nil && theirs != nil {
			w.failure = theirs(it)
		}
		return w.failure
	}
	limit, err := solver.Solve(w.ctx, p, w.settings)
	if limit != nil && w.first {
		w.describeStart(limit.Start)
	}
	switch {
	case err == nil:
		return fmt.Sprintf("converged in %d improvements", w.I), w.checkLimit(limit)
	case w.failure != nil || w.ctx.Err() != nil || w.Table == nil || !isDivergence(err):
		return "", err
	case w.I > 0 && w.I == w.settings.MaxIterations && errors.Is(err, solver.ErrNotConverged):
	case w.I == 0 && !w.Last && w.settings.StartPolicy == nil:
		return "", fmt.Errorf("no valid start was found on this grid; give start_value or start_policy, or more points (%s)", err.Error())
	case w.I == 0 && !w.Last:
		w.blame(w.firstLaw, err)
	case w.I > 0 && !w.Last && gpi.Sweeps(w.Sweeps, w.I) == solver.Unlimited:
		w.blame(w.evaluation, err)
	default:
		w.blame(w.hjb, err)
	}
	return fmt.Sprintf("stopped at i = %d", w.I), nil
}

// isDivergence reports whether a solve ended because the recursion, or its start, did not settle.
func isDivergence(err error) bool {
	fault, ok := errors.AsType[*solver.ProblemError](err)
	return errors.Is(err, solver.ErrNotConverged) || ok && (fault.Key == "solver.sweeps" || fault.Key == "solver.start_policy")
}

// blame records that an iteration did not converge, at the node that moved most in its last sweep.
func (w *watch) blame(t *tally, err error) {
	if t.Status != Violated {
		t.Detail = ""
		for node := 0; w.Previous != nil && node < len(w.Table.Value); node++ {
			t.atNode(w.Table.Grid, node, reading{excess: math.Abs(w.Table.Value[node] - w.Previous.Value[node])})
		}
		t.Status = Violated
	}
	t.notef("%s", sentence(err))
}

func (w *watch) observe(it solver.Iterate) (err error) {
	if w.Last {
		w.greedyFor = w.Solution
	}
	w.Iterate.Iterate, w.Previous = it, w.Table
	if w.Table, err = it.Solution.Table(0); err != nil {
		return err
	}
	if w.Optimal == nil {
		if w.Optimal, err = resample(w.optimum, w.Table); err != nil {
			return err
		}
	}
	index := &Index{w.Sweeps, it.I, it.J}
	for _, t := range w.all() {
		if t != w.plant && t != w.rest && t != w.cost {
			t.iterate = index
		}
	}
	for _, check := range []func() error{w.checkFirstLaw, w.checkStart, w.checkFall, w.checkPositive, w.checkEvaluation, w.checkLaw, w.checkOwn} {
		if err := check(); err != nil {
			return err
		}
	}
	if w.exact != nil {
		return w.exact.observe(&w.Iterate, w.floor)
	}
	return nil
}

// resample returns a solution's table at the nodes of another.
func resample(s *solver.Solution, like *solver.Table) (*solver.Table, error) {
	own, err := s.Table(0)
	if err != nil || slices.EqualFunc(own.Grid, like.Grid, sameNodes) {
		return own, err
	}
	t := &solver.Table{Grid: like.Grid, Policy: make([][]float64, len(like.Policy))}
	for _, states := range blocks(like.Grid) {
		for i, x := range states {
			states[i], _ = intoBox(s, x)
		}
		estimates, err := s.Eval(0, states)
		if err != nil {
			return nil, err
		}
		for _, e := range estimates {
			t.Value, t.Error, t.Status = append(t.Value, e.Value), append(t.Error, e.Error), append(t.Status, e.Status)
			for j, u := range e.Control {
				t.Policy[j] = append(t.Policy[j], u)
			}
		}
	}
	return t, nil
}

// gridError returns what the grid may add at a node over some sweeps. It has no bound where
// the grid cannot tell whether the value is finite.
func (w *watch) gridError(node, sweeps int) float64 {
	if !isFinite(w.Optimal.Value[node]) || w.Optimal.Status[node]&solver.Undecided != 0 {
		return math.Inf(1)
	}
	return float64(sweeps) * w.stepError
}

// checkFall tests Theorem 1.
func (w *watch) checkFall() error {
	if w.I == 0 {
		return nil
	}
	if w.J == 0 {
		whole, err := w.Solution.Tables.Read(0, w.Solution.Box.Whole())
		if err != nil {
			return err
		}
		// A rise is passed on by later sweeps, so the largest error so far stands.
		w.stepError = max(w.stepError, interpolationError(whole, w.Solution.Scheme)+w.optimum.Error.Box+w.optimum.Error.ControlGrid)
		w.lowestBefore, w.lowest = w.lowest, slices.Repeat([]float64{math.Inf(1)}, len(w.Table.Value))
	}
	for node, v := range w.Table.Value {
		cost := w.sign * v
		if w.J > 0 {
			w.sweeps.atNode(w.Table.Grid, node, reading{cost - w.sign*w.Previous.Value[node], w.floor, w.gridError(node, 1)})
		}
		if w.I > 1 {
			sweeps := w.sweepsBefore + w.J + 1
			w.improvements.atNode(w.Table.Grid, node, reading{cost - w.lowestBefore[node], w.floor, w.gridError(node, sweeps)})
		}
		w.lowest[node] = min(w.lowest[node], cost)
	}
	if w.Last {
		w.sweepsBefore = w.J
	}
	return nil
}

// checkPositive tests Lemma 1.
func (w *watch) checkPositive() error {
	if w.I == 0 || !w.positive.isOpen() {
		return nil
	}
	g, restNode := w.Table.Grid, nodeAtRest(&w.Solution.Problem, w.Table.Grid)
	doubt := 0.0 // multilinear weights are positive, and cannot make a value negative
	if w.Solution.Scheme.Interpolation != interp.Multilinear {
		doubt = w.stepError
	}
	for node, v := range w.Table.Value {
		switch cost := w.sign * v; {
		case node == restNode && math.Abs(cost) > w.floor:
			w.positive.atNode(g, node, reading{excess: math.Abs(cost)})
		case node != restNode && cost == 0:
			w.positive.atNode(g, node, reading{floor: -1})
		case node != restNode:
			w.positive.atNode(g, node, reading{excess: -cost, grid: doubt})
		}
	}
	return nil
}

// checkEvaluation tests Theorem 2.
func (w *watch) checkEvaluation() error {
	if w.I == 0 || !w.Last || gpi.Sweeps(w.Sweeps, w.I) != solver.Unlimited {
		return nil
	}
	return measureEvaluation(w.ctx, w.evaluation, w.Solution, 0, asBlock(w.Table), max(w.floor, rounding*w.Table.Largest()))
}

// checkLimit tests Theorem 3.
func (w *watch) checkLimit(limit *solver.Solution) error {
	table, err := limit.Table(0)
	if err != nil {
		return err
	}
	// Each of the two is only estimated to be that near its fixed point.
	floor := 4 * (w.floor + limit.Error.Iteration + w.optimum.Error.Iteration)
	for node, v := range table.Value {
		r := reading{math.Abs(v - w.Optimal.Value[node]), floor, max(w.gridError(node, 0), w.Optimal.Error[node]+table.Error[node])}
		w.limit.atNode(table.Grid, node, r)
	}
	return measureResidual(w.ctx, w.hjb, limit, 0, asBlock(table), 2*w.floor)
}

func (w *watch) checkOwn() error {
	for i, check := range w.checks {
		excess := check.Excess(&w.Iterate)
		if excess == nil {
			continue
		}
		if len(excess) != len(w.Table.Value) {
			return fmt.Errorf("the check %q gave %d numbers for %d nodes", check.Name, len(excess), len(w.Table.Value))
		}
		for node, e := range excess {
			w.own[i].atNode(w.Table.Grid, node, reading{e, w.floor, w.Optimal.Error[node]})
		}
	}
	return nil
}
