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

// A monitor checks the iterates of one run of the recursion. It holds a fixed number of them.
type monitor struct {
	*claims
	ctx      context.Context
	settings solver.Settings
	optimum  *solver.Solution
	first    bool       // the first run, which checks the start that all runs have in common
	exact    *recursion // nil unless the problem is linear-quadratic

	Iterate
	sign, tolerance float64
	greedyFor       *solver.Solution // V_{I−1}, for which v_I is greedy
	starts          [][]float64      // of the rollouts of each law
	// simulated counts the steps of those rollouts, and lastRun is the last law that had them.
	simulated, lastRun int
	// lowest is the least cost at each node under this law, and lowestBefore under the one before.
	lowest, lowestBefore []float64
	sweepsBefore         int
	// stepError is the most by which the grid can make one sweep differ from the exact one.
	stepError float64
	failure   error // of the monitor itself
}

// solve runs the recursion under the monitor, and returns a note of how it ended.
func (m *monitor) solve(p solver.Problem) (note string, err error) {
	m.sign = plantOf(&p).Sign()
	m.Sweeps = m.settings.Sweeps
	m.tolerance = max(defaultTolerance*m.optimum.Largest, m.settings.Tolerance)
	callerObserve := m.settings.Observe
	m.settings.Observe = func(it solver.Iterate) error {
		m.failure = m.observe(it)
		if m.failure == nil && callerObserve != nil {
			m.failure = callerObserve(it)
		}
		return m.failure
	}
	limit, err := solver.Solve(m.ctx, p, m.settings)
	if limit != nil && m.first {
		m.describeStart(limit.Start)
	}
	switch {
	case err == nil:
		return fmt.Sprintf("converged in %d improvements", m.I), m.checkLimit(limit)
	case m.failure != nil || m.ctx.Err() != nil || m.Table == nil || !isDivergence(err):
		return "", err
	case m.I > 0 && m.I == m.settings.MaxIterations && errors.Is(err, solver.ErrNotConverged):
	case m.I == 0 && !m.Last && m.settings.StartPolicy == nil:
		return "", fmt.Errorf("no valid start was found on this grid; give start_value or start_policy, or more points (%s)", err.Error())
	case m.I == 0 && !m.Last:
		m.recordDivergence(m.initialLaw, err)
	case m.I > 0 && !m.Last && gpi.Sweeps(m.Sweeps, m.I) == solver.Unlimited:
		m.recordDivergence(m.evaluation, err)
	default:
		m.recordDivergence(m.hjb, err)
	}
	return fmt.Sprintf("stopped at i = %d", m.I), nil
}

// isDivergence reports whether a solve ended because the recursion, or its start, did not converge.
func isDivergence(err error) bool {
	fault, ok := errors.AsType[*solver.ProblemError](err)
	return errors.Is(err, solver.ErrNotConverged) || ok && (fault.Key == "solver.sweeps" || fault.Key == "solver.start_policy")
}

// recordDivergence marks a claim as violated, at the node that moved most in the last sweep.
func (m *monitor) recordDivergence(t *claimTest, err error) {
	if t.Status != Violated {
		t.Detail = ""
		for node := 0; m.Previous != nil && node < len(m.Table.Value); node++ {
			t.atNode(m.Table.Grid, node, measurement{excess: math.Abs(m.Table.Value[node] - m.Previous.Value[node])})
		}
		t.Status = Violated
	}
	t.notef("%s", sentence(err))
}

func (m *monitor) observe(it solver.Iterate) (err error) {
	if m.Last {
		m.greedyFor = m.Solution
	}
	m.Iterate.Iterate, m.Previous = it, m.Table
	m.Table, err = it.Solution.Table(0)
	if err != nil {
		return err
	}
	if m.Optimal == nil {
		m.Optimal, err = resample(m.optimum, m.Table)
		if err != nil {
			return err
		}
	}
	index := &Index{m.Sweeps, it.I, it.J}
	for _, t := range m.all() {
		if t != m.plant && t != m.equilibrium && t != m.cost {
			t.iterate = index
		}
	}
	for _, check := range []func() error{m.checkInitialLaw, m.checkStart, m.checkMonotone, m.checkPositive, m.checkEvaluation, m.checkLaw, m.checkCustom} {
		if err := check(); err != nil {
			return err
		}
	}
	if m.exact != nil {
		return m.exact.observe(&m.Iterate, m.tolerance)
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
			t.Value = append(t.Value, e.Value)
			t.Error = append(t.Error, e.Error)
			t.Status = append(t.Status, e.Status)
			for j, u := range e.Control {
				t.Policy[j] = append(t.Policy[j], u)
			}
		}
	}
	return t, nil
}

// gridError bounds the discretisation error of that many sweeps at a node. It is infinite where J* is infinite or
// undecided.
func (m *monitor) gridError(node, sweeps int) float64 {
	if !isFinite(m.Optimal.Value[node]) || m.Optimal.Status[node]&solver.Undecided != 0 {
		return math.Inf(1)
	}
	return float64(sweeps) * m.stepError
}

// checkMonotone tests Theorem 1.
func (m *monitor) checkMonotone() error {
	if m.I == 0 {
		return nil
	}
	if m.J == 0 {
		whole, err := m.Solution.Tables.Read(0, m.Solution.Box.Whole())
		if err != nil {
			return err
		}
		// Later sweeps propagate an error, so keep the largest so far.
		m.stepError = max(m.stepError, interpolationError(whole, m.Solution.Scheme)+m.optimum.Error.Box+m.optimum.Error.ControlGrid)
		m.lowestBefore = m.lowest
		m.lowest = slices.Repeat([]float64{math.Inf(1)}, len(m.Table.Value))
	}
	for node, v := range m.Table.Value {
		cost := m.sign * v
		if m.J > 0 {
			m.sweeps.atNode(m.Table.Grid, node, measurement{cost - m.sign*m.Previous.Value[node], m.tolerance, m.gridError(node, 1)})
		}
		if m.I > 1 {
			sweeps := m.sweepsBefore + m.J + 1
			m.improvements.atNode(m.Table.Grid, node, measurement{cost - m.lowestBefore[node], m.tolerance, m.gridError(node, sweeps)})
		}
		m.lowest[node] = min(m.lowest[node], cost)
	}
	if m.Last {
		m.sweepsBefore = m.J
	}
	return nil
}

// checkPositive tests Lemma 1.
func (m *monitor) checkPositive() error {
	if m.I == 0 || !m.positive.applies() {
		return nil
	}
	g := m.Table.Grid
	origin := equilibriumNode(&m.Solution.Problem, m.Table.Grid)
	gridError := 0.0 // multilinear weights are positive, and cannot make a value negative
	if m.Solution.Scheme.Interpolation != interp.Multilinear {
		gridError = m.stepError
	}
	for node, v := range m.Table.Value {
		switch cost := m.sign * v; {
		case node == origin && math.Abs(cost) > m.tolerance:
			m.positive.atNode(g, node, measurement{excess: math.Abs(cost)})
		case node != origin && cost == 0:
			m.positive.atNode(g, node, measurement{tolerance: -1})
		case node != origin:
			m.positive.atNode(g, node, measurement{excess: -cost, gridError: gridError})
		}
	}
	return nil
}

// checkEvaluation tests Theorem 2.
func (m *monitor) checkEvaluation() error {
	if m.I == 0 || !m.Last || gpi.Sweeps(m.Sweeps, m.I) != solver.Unlimited {
		return nil
	}
	return measureEvaluation(m.ctx, m.evaluation, m.Solution, 0, asBlock(m.Table), max(m.tolerance, defaultTolerance*m.Table.Largest()))
}

// checkLimit tests Theorem 3.
func (m *monitor) checkLimit(limit *solver.Solution) error {
	table, err := limit.Table(0)
	if err != nil {
		return err
	}
	// The factor 4 is a safety margin: each distance from a fixed point is only an estimate.
	tolerance := 4 * (m.tolerance + limit.Error.Iteration + m.optimum.Error.Iteration)
	for node, v := range table.Value {
		r := measurement{math.Abs(v - m.Optimal.Value[node]), tolerance, max(m.gridError(node, 0), m.Optimal.Error[node]+table.Error[node])}
		m.limit.atNode(table.Grid, node, r)
	}
	return measureResidual(m.ctx, m.hjb, limit, 0, asBlock(table), 2*m.tolerance)
}

func (m *monitor) checkCustom() error {
	for i, check := range m.checks {
		excess := check.Excess(&m.Iterate)
		if excess == nil {
			continue
		}
		if len(excess) != len(m.Table.Value) {
			return fmt.Errorf("the check %q gave %d numbers for %d nodes", check.Name, len(excess), len(m.Table.Value))
		}
		for node, e := range excess {
			m.custom[i].atNode(m.Table.Grid, node, measurement{e, m.tolerance, m.Optimal.Error[node]})
		}
	}
	return nil
}
