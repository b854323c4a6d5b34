package verify

import (
	"math"
	"slices"

	"example.org/costogo/solver"
)

// disputes are the states where only one of the table and the candidate is infinite.
//
// A network cannot say "infinite", and many solvers put a large penalty in its place. Only a
// candidate that marks some state as infeasible is held to mark them all, and that may show late.
type disputes struct {
	marks     bool
	unsettled int // those that the candidate marks, too near the edge of the feasible set to judge
	// These are of the infeasible states that it does not mark.
	unmarked, unmarkedUnsettled int
	some                        []place
}

// measureValue finds V̂ − V* at the states of a batch.
func (g *grader) measureValue(b *batch) error {
	isInfinite := func(v float64) bool { return math.IsInf(v, 0) }
	d, worst := &g.disputes, sign(&g.table.Problem)*math.Inf(1)
	d.marks = d.marks || slices.ContainsFunc(b.Values, isInfinite) || slices.ContainsFunc(b.infeasible.Values, isInfinite)
	var disputed [][]float64
	for i, v := range b.Values {
		if v == worst {
			disputed = append(disputed, b.States[i])
		} else {
			g.sum(LargestError).add(b.k, b.States[i], v-b.truth[i].Value, b.truth[i].Error)
		}
	}
	marked := len(disputed)
	for i, v := range b.infeasible.Values {
		if isFinite(v) {
			disputed = append(disputed, b.infeasible.States[i])
		}
	}
	settled, err := g.settled(b.k, disputed)
	for i, surely := range settled {
		switch {
		case i < marked && surely:
			g.sum(LargestError).add(b.k, disputed[i], worst, 0)
		case i < marked:
			d.unsettled++
		case surely:
			if d.unmarked++; d.unmarked%g.sum(LargestError).run == 0 || d.some == nil {
				d.some = append(d.some, place{k: b.k, x: slices.Clone(disputed[i])})
			}
		default:
			d.unmarkedUnsettled++
		}
	}
	return err
}

func (g *grader) finishValue() error {
	if g.sample.Values == nil {
		g.reasons[LargestError] = "the candidate gives no values"
		return nil
	}
	d := &g.disputes
	if d.marks {
		d.unsettled += d.unmarkedUnsettled
		for i := range d.unmarked {
			at := d.some[i*len(d.some)/d.unmarked]
			g.sum(LargestError).add(at.k, at.x, -sign(&g.table.Problem)*math.Inf(1), 0)
		}
	}
	if d.unsettled > 0 {
		g.notef("At %d states within a cell of the edge of the feasible set, only one of the two is infinite; they are not graded.", d.unsettled)
	}
	g.record(LargestError, "at each state the table cannot say whether the value is finite")
	return nil
}

// sum returns the sum of the errors behind a measure.
func (g *grader) sum(m Measure) *errorSum {
	if g.sums[m] == nil {
		most := g.total
		if m == BellmanResidual || m == ClosedLoop {
			most = len(g.sample.States)
		}
		g.sums[m] = newErrorSum(m, most)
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
