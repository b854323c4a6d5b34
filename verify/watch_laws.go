package verify

import (
	"cmp"
	"math"
	"slices"

	"example.org/costogo/internal/backup"
	"example.org/costogo/solver"
)

const (
	lawStarts = 16 // rollouts for each law
	// Once the rollouts of a run have taken this many steps, laws are tested at ever longer intervals.
	stepBudget  = 1 << 19
	mostRefined = 1024 // nodes at which (67) is tested between the control points
)

// checkFirstLaw tests Lemma 4. Algorithm 1 stops long before its sweeps settle, but by (63) they
// are the partial sums of the cost of v_0, so they converge exactly if its runs come to an end.
func (w *watch) checkFirstLaw() error {
	if !w.first || w.I > 0 || w.J > 0 {
		return nil
	}
	p, how, doubt := &w.Solution.Problem, Simulation{toGridError: w.settings.StartPolicy == nil, isSample: true}, w.optimum.Error.Total
	judge := w.Solution // the law that Algorithm 2 found is greedy for its Ψ
	switch given := w.settings.StartPolicy; {
	case given != nil:
		judge, doubt = w.optimum, 0
		how.Law = func(_ int, states [][]float64) ([][]float64, error) {
			return p.Apply(given, len(p.Controls), pointsOf(states)), nil
		}
	case w.settings.StartValue != nil:
		skip("There is no v_0: the run starts from Ψ alone, as in Algorithm 2.", w.firstLaw)
		return nil
	}
	rollouts, err := Simulate(w.ctx, judge, statesAt(w.Optimal.Grid, pickStarts(w.Optimal, 4*lawStarts)), how)
	for _, r := range rollouts {
		left := reading{excess: math.Abs(r.Left), floor: math.Inf(1)}
		if escapes := r.End == Diverged && p.Gamma() < 1 && left.excess <= w.optimum.Largest; !r.End.Complete() && !escapes {
			left = w.unfinished(&r, doubt, how.Law == nil)
		}
		if w.firstLaw.at(r.Start, left) {
			w.firstLaw.Detail = endingText("v_0", &r)
		}
	}
	w.restsAt(how.Law)
	return err
}

// unfinished judges a run that did not come to an end. The law of a table may circle where the value is below
// its error. Between the nodes it may graze a constraint, or slip over the edge of the set where J* is finite.
func (w *watch) unfinished(r *Rollout, doubt float64, tabulated bool) reading {
	switch {
	case tabulated && !w.Solution.Scheme.Lattice && (r.End == Infeasible || math.IsInf(r.Left, 0) && w.Optimal.Margin != nil):
		return reading{excess: math.Inf(1), grid: math.Inf(1)}
	case r.End == Stalled || r.End == OutOfSteps:
		return reading{excess: math.Abs(r.Left), floor: -math.SmallestNonzeroFloat64, grid: doubt}
	}
	return reading{excess: math.Inf(1)}
}

func endingText(law string, r *Rollout) string {
	if r.End.Complete() {
		return ""
	}
	return "Under " + law + " the run from " + stateText(r.Start) + " ends as \"" + string(r.End) + "\", at " + stateText(r.Final) + "."
}

// restsAt tests Assumption 3 for a law given as a function.
func (w *watch) restsAt(law Law) {
	if x, _ := rest(&w.Solution.Problem); law != nil && w.restLaw.isOpen() {
		controls, _ := law(0, [][]float64{x})
		w.measureRestControl(controls[0], 0)
	}
}

// measureRestControl compares u with the rest control, allowing for a search that may be some control points off.
func (w *watch) measureRestControl(u []float64, pointsOff float64) {
	x, restControl := rest(&w.Solution.Problem)
	for j, points := range w.Solution.Scheme.Controls {
		width := slices.Max(points) - slices.Min(points)
		r := reading{math.Abs(u[j] - restControl[j]), math.Sqrt(rounding) * width / 100, pointsOff * width / float64(len(points))}
		w.restLaw.at(x, r)
	}
}

// checkStart tests (67), which is the premise of Theorem 4.
func (w *watch) checkStart() error {
	if !w.first || w.I != 1 || w.J != 0 || w.Previous == nil {
		return nil
	}
	readings, floor := make([]reading, len(w.Table.Value)), max(w.floor, rounding*w.Previous.Largest())
	var failing []int
	for node, v := range w.Table.Value {
		readings[node] = reading{w.sign * (v - w.Previous.Value[node]), floor, w.gridError(node, 0)}
		if readings[node].status() == Violated {
			failing = append(failing, node)
		}
	}
	if w.settings.StartValue != nil && w.settings.StartPolicy == nil && len(failing) > 0 {
		if err := w.searchBetweenControls(failing, readings); err != nil {
			return err
		}
	}
	for node, r := range readings {
		w.start.atNode(w.Table.Grid, node, r)
	}
	negative := slices.IndexFunc(w.Previous.Value, func(v float64) bool { return w.sign*v < -floor })
	if w.Solution.Problem.IsRegulator() && w.settings.StartValue != nil && w.start.Status != Violated && negative >= 0 {
		w.start.Status = Violated
		w.start.notef("Ψ is negative at %s, and Theorem 4 needs it to be positive definite.", stateText(w.Table.Grid.Node(negative)))
	}
	return nil
}

// searchBetweenControls finds how much of the excess at the failing nodes is owed to the control grid.
func (w *watch) searchBetweenControls(failing []int, readings []reading) error {
	slices.SortStableFunc(failing, func(a, b int) int { return cmp.Compare(readings[b].excess, readings[a].excess) })
	failing, lesser := failing[:min(len(failing), mostRefined)], failing[min(len(failing), mostRefined):]
	p, seeds := &w.Solution.Problem, make([][]float64, len(failing))
	for i, node := range failing {
		seeds[i] = policyAt(w.Table, node, 1)[0]
	}
	psi := backup.Operator{Plant: w.Solution, Value: func(_ int, states [][]float64) ([]float64, error) {
		return scalars(p, w.settings.StartValue, pointsOf(states)), nil
	}}
	best, _, err := psi.Best(w.ctx, statesAt(w.Table.Grid, failing), seeds, w.Solution.Scheme.Controls)
	if err != nil {
		return err
	}
	for i, node := range failing {
		r, gain := &readings[node], max(w.sign*(w.Table.Value[node]-best[i]), 0)
		if r.excess-gain > r.floor {
			r.excess -= gain // what Ψ itself misses by
		} else {
			r.grid = gain
		}
	}
	for _, node := range lesser { // they are no larger than those that were searched
		readings[node].grid = readings[node].excess
	}
	return nil
}

// describeStart says how the run was started.
func (w *watch) describeStart(start *solver.Start) {
	switch {
	case start == nil || w.start.Status == NotApplicable:
	case start.Searched:
		w.start.notef("Algorithm 2 chose Ψ, and Algorithm 1 stopped at j_0 = %d.", start.Sweeps)
	case w.settings.StartPolicy != nil:
		w.start.notef("Algorithm 1 stopped at j_0 = %d, and V_{0,j_0} stands for Ψ.", start.Sweeps)
		if w.settings.StartValue != nil && !start.Holds {
			w.start.notef("Ψ itself fails (67), by %.3g at %s.", start.Excess, stateText(start.At))
		}
	case !start.Holds:
		w.start.notef("Ψ as given fails (67) at %.2g%% of the nodes.", 100*start.Share)
	}
}

// checkLaw tests Assumption 3 and Corollary 1 for v_I, once V_I is known.
func (w *watch) checkLaw() error {
	if w.I == 0 || !w.Last || w.greedyFor == nil {
		return nil
	}
	if w.restLaw.isOpen() {
		x, _ := rest(&w.Solution.Problem)
		_, controls, err := w.greedyFor.Lookahead(0, [][]float64{x})
		if err != nil {
			return err
		}
		w.measureRestControl(controls[0], 1)
	}
	if !w.admissible.isOpen() || w.admissible.Status == Violated {
		return nil
	}
	if w.simulated > stepBudget && w.I < w.lastRun+w.lastRun/2 {
		w.lawsLeftOut++
		return nil
	}
	w.lastRun = w.I
	if w.starts == nil {
		w.starts = statesAt(w.Optimal.Grid, pickStarts(w.Optimal, lawStarts))
	}
	rollouts, err := Simulate(w.ctx, w.greedyFor, w.starts, Simulation{KeepPaths: true, toGridError: true})
	if err != nil {
		return err
	}
	for _, r := range rollouts {
		w.simulated += r.Steps
		if err := w.checkPath(&r); err != nil {
			return err
		}
	}
	return nil
}

func (w *watch) checkPath(r *Rollout) error {
	t := w.admissible
	if !r.End.Complete() {
		if t.at(r.Start, w.unfinished(r, w.optimum.Error.Total+w.stepError, true)) {
			t.Detail = endingText("this law", r)
		}
		return nil
	}
	values, err := valuesAnywhere(w.Solution, 0, r.States)
	if err != nil {
		return err
	}
	for k, cost := range r.Costs {
		if !w.Solution.Box.Contains(r.States[k]) || !w.Solution.Box.Contains(r.States[k+1]) || r.End == AtGoal && k+1 == r.Steps {
			continue // V_i is not known there
		}
		rise := reading{w.sign * (values[k+1] - values[k]), w.floor + max(-w.sign*cost, 0), 2 * w.stepError}
		if isFinite(rise.excess) && t.at(r.States[k], rise) {
			t.Detail = ""
		}
	}
	return nil
}
