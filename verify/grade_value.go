package verify

import (
	"math"
	"slices"

	"example.org/costogo/solver"
)

// mismatches counts the states where only one of the table and the candidate is infinite.
//
// A network cannot output infinity, and many solvers use a large penalty instead. So a candidate must mark every
// infeasible state only if it marks any, which is not known until all are read.
type mismatches struct {
	marks        bool
	nearBoundary int // marked by the candidate, but too near the boundary of the feasible set to judge
	// Infeasible states that the candidate does not mark, and a sample of them.
	unmarked, unmarkedNearBoundary int
	some                           []location
}

// measureValue finds V̂ − V* at the states of a batch.
func (g *grader) measureValue(b *batch) error {
	isInfinite := func(v float64) bool { return math.IsInf(v, 0) }
	d := &g.mismatches
	worst := plantOf(&g.table.Problem).Sign() * math.Inf(1)
	d.marks = d.marks || slices.ContainsFunc(b.Values, isInfinite) || slices.ContainsFunc(b.infeasible.Values, isInfinite)
	var mismatched [][]float64
	for i, v := range b.Values {
		if v == worst {
			mismatched = append(mismatched, b.States[i])
		} else {
			g.sum(LargestError).add(b.k, b.States[i], v-b.reference[i].Value, b.reference[i].Error)
		}
	}
	marked := len(mismatched)
	for i, v := range b.infeasible.Values {
		if isFinite(v) {
			mismatched = append(mismatched, b.infeasible.States[i])
		}
	}
	feasibilityKnown, err := g.feasibilityKnown(b.k, mismatched)
	for i, known := range feasibilityKnown {
		switch {
		case i < marked && known:
			g.sum(LargestError).add(b.k, mismatched[i], worst, 0)
		case i < marked:
			d.nearBoundary++
		case known:
			d.unmarked++
			if d.unmarked%g.sum(LargestError).group == 0 || d.some == nil {
				d.some = append(d.some, location{k: b.k, x: slices.Clone(mismatched[i])})
			}
		default:
			d.unmarkedNearBoundary++
		}
	}
	return err
}

func (g *grader) finishValue() error {
	if g.sample.Values == nil {
		g.reasons[LargestError] = "the candidate gives no values"
		return nil
	}
	d := &g.mismatches
	if d.marks {
		d.nearBoundary += d.unmarkedNearBoundary
		for i := range d.unmarked {
			at := d.some[i*len(d.some)/d.unmarked]
			g.sum(LargestError).add(at.k, at.x, -plantOf(&g.table.Problem).Sign()*math.Inf(1), 0)
		}
	}
	if d.nearBoundary > 0 {
		g.notef("At %d states within a cell of the edge of the feasible set, only one of the two is infinite; they are not graded.", d.nearBoundary)
	}
	g.record(LargestError, "at each state the table cannot say whether the value is finite")
	return nil
}

// sum returns the accumulator of a measure's errors.
func (g *grader) sum(m Measure) *errorStats {
	if g.sums[m] == nil {
		most := g.total
		if m == BellmanResidual || m == ClosedLoop {
			most = len(g.sample.States)
		}
		g.sums[m] = newErrorStats(m, most)
	}
	return g.sums[m]
}

// record keeps the errors behind a measure or, if there are none, the reason.
func (g *grader) record(m Measure, ifEmpty string) {
	if sum := g.sum(m); sum.count > 0 {
		g.result.Errors[m] = &sum.kept
	} else {
		g.reasons[m], g.unmeasured[m] = ifEmpty, true
	}
}

// besideInfeasible reports whether a node around the state is infeasible, or may be.
func besideInfeasible(e solver.Estimate) bool {
	return e.Status&(solver.Infeasible|solver.Undecided) != 0 || math.IsInf(e.Value, 0)
}
