package verify

import (
	"cmp"
	"math"
	"slices"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/solver"
)

const (
	lawStarts = 16 // rollouts for each law
	// Once the rollouts of a run have taken this many steps, laws are tested at ever longer intervals.
	stepBudget = 1 << 19
	maxRefined = 1024 // nodes at which (67) is tested between the control points
)

// checkInitialLaw tests Lemma 4. Algorithm 1 stops long before its sweeps converge, but by (63) they are the partial
// sums of the cost of v_0, so they converge if and only if its runs end.
func (m *monitor) checkInitialLaw() error {
	if !m.first || m.I > 0 || m.J > 0 {
		return nil
	}
	p := &m.Solution.Problem
	how := Simulation{toGridError: m.settings.StartPolicy == nil, isSample: true}
	errorBar := m.optimum.Error.Total
	reference := m.Solution // with no v_0, the admissible law is the one that is greedy for Algorithm 2's Ψ
	switch given := m.settings.StartPolicy; {
	case given != nil:
		reference, errorBar = m.optimum, 0
		how.Law = func(_ int, states [][]float64) ([][]float64, error) {
			return p.Apply(given, len(p.Controls), pointsOf(states)), nil
		}
	case m.settings.StartValue != nil:
		skip("There is no v_0: the run starts from Ψ alone, as in Algorithm 2.", m.initialLaw)
		return nil
	}
	rollouts, err := Simulate(m.ctx, reference, statesAt(m.Optimal.Grid, pickStarts(m.Optimal, 4*lawStarts)), how)
	for _, r := range rollouts {
		left := measurement{excess: math.Abs(r.Left), tolerance: math.Inf(1)}
		if escapes := r.End == Diverged && p.Gamma() < 1 && left.excess <= m.optimum.Largest; !r.End.Complete() && !escapes {
			left = m.unfinished(&r, errorBar, how.Law == nil)
		}
		if m.initialLaw.at(r.Start, left) {
			m.initialLaw.Detail = endingText("v_0", &r)
		}
	}
	m.checkLawAtEquilibrium(how.Law)
	return err
}

// unfinished measures a run that did not end. Two failures of a tabulated law count as grid error: a limit cycle where
// the value is below errorBar, and leaving the feasible set between nodes.
func (m *monitor) unfinished(r *Rollout, errorBar float64, tabulated bool) measurement {
	switch {
	case tabulated && !m.Solution.Scheme.Lattice && (r.End == Infeasible || math.IsInf(r.Left, 0) && m.Optimal.Margin != nil):
		return measurement{excess: math.Inf(1), gridError: math.Inf(1)}
	case r.End == Stalled || r.End == OutOfSteps:
		return measurement{excess: math.Abs(r.Left), tolerance: -math.SmallestNonzeroFloat64, gridError: errorBar}
	}
	return measurement{excess: math.Inf(1)}
}

func endingText(law string, r *Rollout) string {
	if r.End.Complete() {
		return ""
	}
	return "Under " + law + " the run from " + stateText(r.Start) + " ends as \"" + string(r.End) + "\", at " + stateText(r.Final) + "."
}

// checkLawAtEquilibrium tests Assumption 3 for a law given as a function.
func (m *monitor) checkLawAtEquilibrium(law Law) {
	if x, _ := equilibrium(&m.Solution.Problem); law != nil && m.equilibriumLaw.applies() {
		controls, _ := law(0, [][]float64{x})
		m.measureEquilibriumControl(controls[0], 0)
	}
}

// measureEquilibriumControl compares u with the equilibrium control. An error of pointsOff control points counts as grid
// error.
func (m *monitor) measureEquilibriumControl(u []float64, pointsOff float64) {
	x, uEquilibrium := equilibrium(&m.Solution.Problem)
	for j, points := range m.Solution.Scheme.Controls {
		width := slices.Max(points) - slices.Min(points)
		r := measurement{math.Abs(u[j] - uEquilibrium[j]), math.Sqrt(defaultTolerance) * width / 100, pointsOff * width / float64(len(points))}
		m.equilibriumLaw.at(x, r)
	}
}

// checkStart tests (67), which is the premise of Theorem 4.
func (m *monitor) checkStart() error {
	if !m.first || m.I != 1 || m.J != 0 || m.Previous == nil {
		return nil
	}
	measurements := make([]measurement, len(m.Table.Value))
	tolerance := max(m.tolerance, defaultTolerance*m.Previous.Largest())
	var failing []int
	for node, v := range m.Table.Value {
		measurements[node] = measurement{m.sign * (v - m.Previous.Value[node]), tolerance, m.gridError(node, 0)}
		if measurements[node].status() == Violated {
			failing = append(failing, node)
		}
	}
	if m.settings.StartValue != nil && m.settings.StartPolicy == nil && len(failing) > 0 {
		if err := m.searchBetweenControls(failing, measurements); err != nil {
			return err
		}
	}
	for node, r := range measurements {
		m.start.atNode(m.Table.Grid, node, r)
	}
	negative := slices.IndexFunc(m.Previous.Value, func(v float64) bool { return m.sign*v < -tolerance })
	if m.Solution.Problem.IsRegulator() && m.settings.StartValue != nil && m.start.Status != Violated && negative >= 0 {
		m.start.Status = Violated
		m.start.notef("Ψ is negative at %s, and Theorem 4 needs it to be positive definite.", stateText(m.Table.Grid.Node(negative)))
	}
	return nil
}

// searchBetweenControls finds how much of the excess at the failing nodes is owed to the control grid.
func (m *monitor) searchBetweenControls(failing []int, measurements []measurement) error {
	slices.SortStableFunc(failing, func(a, b int) int { return cmp.Compare(measurements[b].excess, measurements[a].excess) })
	lesser := failing[min(len(failing), maxRefined):]
	failing = failing[:len(failing)-len(lesser)]
	p := &m.Solution.Problem
	seeds := make([][]float64, len(failing))
	for i, node := range failing {
		seeds[i] = policyAt(m.Table, node, 1)[0]
	}
	psi := bellman.Function(func(states [][]float64) ([]float64, error) {
		return plantOf(p).Scalars(m.settings.StartValue, pointsOf(states)...), nil
	})
	best, err := backUp(m.ctx, m.Solution, 0, psi, statesAt(m.Table.Grid, failing), seeds)
	if err != nil {
		return err
	}
	for i, node := range failing {
		r := &measurements[node]
		gain := max(m.sign*(m.Table.Value[node]-best[i]), 0)
		if r.excess-gain > r.tolerance {
			r.excess -= gain // the violation by Ψ itself
		} else {
			r.gridError = gain
		}
	}
	for _, node := range lesser { // they are no larger than those that were searched
		measurements[node].gridError = measurements[node].excess
	}
	return nil
}

// describeStart says how the run was started.
func (m *monitor) describeStart(start *solver.Start) {
	switch {
	case start == nil || m.start.Status == NotApplicable:
	case start.Searched:
		m.start.notef("Algorithm 2 found Ψ at its candidate number %d.", start.Candidates)
	case m.settings.StartPolicy != nil:
		m.start.notef("Algorithm 1 stopped at j_0 = %d, and V_{0,j_0} stands for Ψ.", start.Sweeps)
		if m.settings.StartValue != nil && !start.Holds {
			m.start.notef("Ψ itself fails (67), by %.3g at %s.", start.Excess, stateText(start.At))
		}
	case !start.Holds:
		m.start.notef("Ψ as given fails (67) at %.2g%% of the nodes.", 100*start.Share)
	}
}

// checkLaw tests Assumption 3 and Corollary 1 for v_I, once V_I is known.
func (m *monitor) checkLaw() error {
	if m.I == 0 || !m.Last || m.greedyFor == nil {
		return nil
	}
	if m.equilibriumLaw.applies() {
		x, _ := equilibrium(&m.Solution.Problem)
		_, controls, err := m.greedyFor.Lookahead(0, [][]float64{x})
		if err != nil {
			return err
		}
		m.measureEquilibriumControl(controls[0], 1)
	}
	if !m.admissible.applies() || m.admissible.Status == Violated {
		return nil
	}
	if m.simulated > stepBudget && m.I < m.lastRun+m.lastRun/2 {
		m.lawsLeftOut++
		return nil
	}
	m.lastRun = m.I
	if m.starts == nil {
		m.starts = statesAt(m.Optimal.Grid, pickStarts(m.Optimal, lawStarts))
	}
	rollouts, err := Simulate(m.ctx, m.greedyFor, m.starts, Simulation{KeepPaths: true, toGridError: true})
	if err != nil {
		return err
	}
	for _, r := range rollouts {
		m.simulated += r.Steps
		if err := m.checkPath(&r); err != nil {
			return err
		}
	}
	return nil
}

func (m *monitor) checkPath(r *Rollout) error {
	t := m.admissible
	if !r.End.Complete() {
		if t.at(r.Start, m.unfinished(r, m.optimum.Error.Total+m.stepError, true)) {
			t.Detail = endingText("this law", r)
		}
		return nil
	}
	values, err := valuesAnywhere(m.Solution, 0, r.States)
	if err != nil {
		return err
	}
	for k, cost := range r.Costs {
		if !m.Solution.Box.Contains(r.States[k]) || !m.Solution.Box.Contains(r.States[k+1]) || r.End == AtGoal && k+1 == r.Steps {
			continue // V_i is not known there
		}
		rise := measurement{m.sign * (values[k+1] - values[k]), m.tolerance + max(-m.sign*cost, 0), 2 * m.stepError}
		if isFinite(rise.excess) && t.at(r.States[k], rise) {
			t.Detail = ""
		}
	}
	return nil
}
