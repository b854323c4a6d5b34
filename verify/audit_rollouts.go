package verify

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.org/costogo/solver"
)

// checkRollouts tests V ≤ the true cost of the closed loop. That cost is an upper bound on J*, whatever the grid.
func (f *Findings) checkRollouts(ctx context.Context, s *solver.Solution, table *solver.Table) error {
	t := newClaimTest("rollouts", "no closed loop of the true plant does better than the table says is possible", "V − cost of the closed loop")
	count, runs, p := 64, 1, &s.Problem
	if len(p.Noises) > 0 {
		count, runs = 4, 128
	}
	nodes := pickStarts(table, count)
	var starts [][]float64
	for _, x := range statesAt(table.Grid, nodes) {
		starts = append(starts, slices.Repeat([][]float64{x}, runs)...)
	}
	rollouts, err := Simulate(ctx, s, starts, Simulation{toGridError: true, isSample: true})
	if err != nil {
		return err
	}
	unfinished := map[Ending]int{}
	above := 0.0
	beyondBar := 0
	untested := 0
	for group := range slices.Chunk(rollouts, runs) {
		totals := make([]float64, runs)
		for i, r := range group {
			totals[i] = plantOf(p).Sign() * (r.Total + r.Left - r.Tail)
			if !givesBound(s, &r) {
				unfinished[r.End]++
				totals[i] = math.NaN()
			}
		}
		mean, deviation := stat.MeanStdDev(totals, nil)
		if !isFinite(mean) {
			untested++
			continue
		}
		r := measurement{plantOf(p).Sign()*group[0].Value - mean, defaultTolerance*s.Largest + s.Error.Iteration, barFactor * group[0].Error}
		if runs > 1 { // five standard errors, plus an allowance for draws too rare to be in the sample
			r.tolerance += 5*deviation/math.Sqrt(float64(runs)) + 5*valueSpread(table)/float64(runs)
		}
		t.at(group[0].Start, r)
		above = max(above, -r.excess)
		if r.excess > r.tolerance+group[0].Error {
			beyondBar++
		}
	}
	t.noteBeyondBar(beyondBar, len(nodes))
	if above > 0 {
		t.notef("Over %d starts the closed loop is at most %.3g worse than the table.", len(nodes)-untested, above)
	}
	for _, end := range []Ending{Infeasible, Diverged, Stalled, OutOfSteps} {
		if unfinished[end] > 0 {
			t.notef("%d of %d runs ended as %q, and give no bound on J*.", unfinished[end], len(rollouts), end)
		}
	}
	tolerated := int(maxUntested * float64(len(nodes)))
	if s.Scheme.Lattice {
		tolerated = 0
	}
	if untested > tolerated && t.Status != Violated {
		t.Status, f.Undecided = Undecided, true
		f.Notes = append(f.Notes, "From too many starts the table's own law does not bring the true plant to the end of its run, so its values are not shown to be attainable.")
	}
	skip(noTestableNode, t)
	f.add(t)
	return nil
}

// maxUntested is the fraction of the starts whose runs may fail before the check is undecided. Between nodes a law
// sometimes just violates a constraint, most often from the corners of the range, which are among the starts.
const maxUntested = 0.1

// givesBound reports whether a run's cost depends little on the table. An unfinished run qualifies if its remaining
// value is within the error bar of 0 or, under a discount, at most half the value at its start.
func givesBound(s *solver.Solution, r *Rollout) bool {
	if r.End.Complete() || !r.Feasible() {
		return r.Feasible()
	}
	slack := negligible * s.Largest
	if isFinite(r.Error) {
		slack += r.Error
	}
	if s.Problem.Gamma() < 1 {
		slack += math.Abs(r.Value) / 2
	}
	return math.Abs(r.Left) <= slack
}

// valueSpread returns the difference between the largest and the least finite value.
func valueSpread(t *solver.Table) float64 {
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, v := range t.Value {
		if isFinite(v) {
			lo, hi = min(lo, v), max(hi, v)
		}
	}
	return hi - lo
}
