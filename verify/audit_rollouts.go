package verify

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.org/costogo/solver"
)

// checkRollouts tests the table against a bound that owes nothing to the grid: no law costs less than J*.
func (f *Findings) checkRollouts(ctx context.Context, s *solver.Solution, table *solver.Table) error {
	t := newTally("rollouts", "no closed loop of the true plant does better than the table says is possible", "V − cost of the closed loop")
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
	unfinished, above, beyondBar, untested := map[Ending]int{}, 0.0, 0, 0
	for group := range slices.Chunk(rollouts, runs) {
		totals := make([]float64, runs)
		for i, r := range group {
			totals[i] = sign(p) * (r.Total + r.Left - r.Tail)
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
		r := reading{sign(p)*group[0].Value - mean, rounding*s.Largest + s.Error.Iteration, barMargin * group[0].Error}
		if runs > 1 { // five standard errors, and room for a draw too rare to have been seen
			r.floor += 5*deviation/math.Sqrt(float64(runs)) + 5*valueSpread(table)/float64(runs)
		}
		t.at(group[0].Start, r)
		above = max(above, -r.excess)
		if r.excess > r.floor+group[0].Error {
			beyondBar++
		}
	}
	t.noteBeyondBar(beyondBar, len(nodes))
	if above > 0 {
		t.notef("Over %d starts the closed loop is at most %.3g worse than the table.", len(nodes)-untested, above)
	}
	for _, end := range []Ending{Infeasible, Diverged, Stalled, OutOfSteps} {
		if unfinished[end] > 0 {
			t.notef("%d of %d runs ended as %q, and bound nothing.", unfinished[end], len(rollouts), end)
		}
	}
	tolerated := int(mostUntested * float64(len(nodes)))
	if s.Scheme.Lattice {
		tolerated = 0
	}
	if untested > tolerated && t.Status != Violated {
		t.Status, f.Undecided = Undecided, true
		f.Notes = append(f.Notes, "From too many starts the table's own law does not bring the true plant to the end of its run, so nothing shows that its values can be had.")
	}
	skip(noPlainNode, t)
	f.add(t)
	return nil
}

// mostUntested is the fraction of the starts whose runs may fail while the check still counts. Between
// its nodes a law grazes a constraint now and then, above all from the corners of the range, which are among the starts.
const mostUntested = 0.1

// givesBound reports whether a run's cost is known without taking the table's word for much of it. One that has
// not ended may have come to where the value is within its error bar of 0, or under a discount have paid most of it.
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
