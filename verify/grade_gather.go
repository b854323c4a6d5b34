package verify

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"example.org/costogo/solver"
)

// leftOut counts the states that are not graded.
type leftOut struct {
	outside, ended, atGoal, infeasible, undecided int
	// unasked counts those outside that no region explains: they are past the range of a state that it does not name.
	unasked int
}

func (l leftOut) String() string {
	var parts []string
	for i, n := range []int{l.outside, l.ended, l.atGoal, l.infeasible, l.undecided} {
		why := []string{"outside the range or region", "at the end of the horizon", "at the goal, where the run is over",
			"where the table's value is infinite", "where the table cannot say whether the value is finite"}[i]
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, why))
		}
	}
	return strings.Join(parts, "; ")
}

// gather goes through the candidate's answers, and takes the measures that each state gives by itself.
func (g *grader) gather() (err error) {
	if g.region, err = g.Region.spans(g.table); err != nil {
		return err
	}
	if err := g.eachPart(g.gradePart); err != nil {
		return err
	}
	if seen, horizon := g.graded, g.table.Problem.Horizon; seen.steps == 1 && horizon > 1 {
		g.notef("Of the %d steps, only step %d is graded.", horizon, seen.first)
	} else if seen.steps < horizon {
		g.notef("Of the %d steps, %d are graded, from %d to %d.", horizon, seen.steps, seen.first, seen.last)
	}
	why := ""
	if g.left != (leftOut{}) {
		why = fmt.Sprintf("; left out: %v", g.left)
		g.notef("Of %d states these are not graded: %v.", g.total, g.left)
	}
	if n, least := len(g.distinct), g.leastStates(); n < least {
		return fmt.Errorf("too few usable states: %d distinct ones of %d, where a verdict needs %d%s", n, g.total, least, why)
	}
	return nil
}

func (g *grader) leastStates() int { return cmp.Or(g.MinStates, min(10, g.table.Range.Len()/2)) }

// eachPart sets g.total, and then shows visit the candidate's list, or its answers at the states that it is asked.
func (g *grader) eachPart(visit func(*Answers) error) error {
	c, p := g.candidate, &g.table.Problem
	if c.List != nil {
		g.total = c.List.Len
		return c.List.each(p, visit)
	}
	// The first step has the full count, and the later ones share as many again.
	count := cmp.Or(g.States, 10_000)
	total, parts, err := PointsInParts(g.table, g.Region, count, g.Seed)
	if err != nil {
		return err
	}
	later := len(g.steps) - 1
	each := min(total, max(count/max(later, 1), leastPerStep))
	g.total = total + later*each
	for i, k := range g.steps {
		if i > 0 {
			if _, parts, err = PointsInParts(g.table, g.Region, each, g.Seed+uint64(i)); err != nil {
				return err
			}
		}
		for states := range parts {
			a, err := c.ask(k, states)
			if err := cmp.Or(err, a.check(p, len(states))); err != nil {
				return err
			}
			if err := visit(a); err != nil {
				return err
			}
		}
	}
	return nil
}

// Each step that is asked about costs a reading of its table.
const mostAskedSteps, leastPerStep = 256, 32

func (g *grader) gradePart(a *Answers) error {
	batches, err := g.split(a)
	if err := errors.Join(err, g.ctx.Err()); err != nil {
		return err
	}
	for _, b := range batches {
		if err := g.consult(b); err != nil {
			return err
		}
		g.tally(b)
		for i := 0; i < len(b.States) && len(g.distinct) < g.leastStates(); i++ {
			key := [solver.MaxStates + 1]float64{float64(b.k)}
			copy(key[1:], b.States[i])
			g.distinct[key] = true
		}
		g.sample.add(b)
		g.findNaN(b)
		if err := errors.Join(g.measureValue(b), g.measureRegret(b)); err != nil {
			return err
		}
	}
	return nil
}

// An extent says how much of the problem the graded states cover.
type extent struct {
	first, last, steps int
	largest            float64 // |V*|
}

// tally counts the graded states of a batch. Batches come in the order of their steps.
func (g *grader) tally(b *batch) {
	if len(b.States) == 0 {
		return
	}
	seen := &g.graded
	if seen.steps == 0 {
		seen.first, seen.last, seen.steps = b.k, b.k, 1
	} else if b.k != seen.last {
		seen.last = b.k
		seen.steps++
	}
	for _, e := range b.truth {
		seen.largest = max(seen.largest, math.Abs(e.Value))
	}
	g.result.States += len(b.States)
}

// split sorts the answers that lie in the region by their step.
func (g *grader) split(a *Answers) ([]*batch, error) {
	byStep, placed := map[int]*batch{}, newRows(len(a.States), len(g.region))
	for i, x := range a.States {
		k := g.Step
		if a.Steps != nil {
			k = a.Steps[i]
		}
		switch {
		case !allFinite(x):
			return nil, fmt.Errorf("the candidate has the state %v; states must be finite", x)
		case !g.region.place(placed[i], x):
			if g.left.outside++; g.region.isUnasked(x) {
				g.left.unasked++
			}
		case k > 0 && k == g.table.Problem.Horizon:
			g.left.ended++
		default:
			if byStep[k] == nil {
				if err := checkGradedStep(g.table, k); err != nil {
					return nil, err
				}
				byStep[k] = &batch{k: k}
			}
			byStep[k].take(a, i, placed[i])
		}
	}
	return slices.SortedFunc(maps.Values(byStep), func(a, b *batch) int { return a.k - b.k }), nil
}

// consult looks the states up in the table, and drops those where it has no finite value to compare with.
func (g *grader) consult(b *batch) (err error) {
	if b.truth, err = g.estimates(b.k, b.States); err != nil {
		return err
	}
	atGoal := g.atGoal(b)
	b.keep(func(i int) bool {
		switch e := b.truth[i]; {
		case atGoal(i):
			g.left.atGoal++
		case e.Status&solver.Undecided != 0:
			g.left.undecided++
		case math.IsInf(e.Value, 0):
			g.left.infeasible++
			b.infeasible.take(&b.Answers, i, b.States[i])
		default:
			return true
		}
		return false
	})
	return nil
}

// estimates returns the table's values, with error bars that can be relied on or are infinite.
func (g *grader) estimates(k int, states [][]float64) ([]solver.Estimate, error) {
	if len(states) == 0 {
		return nil, nil
	}
	estimates, err := g.table.Values(k, states)
	for i, e := range estimates {
		if !g.table.Converged || math.IsNaN(e.Error) || e.Status&solver.Undecided != 0 {
			estimates[i].Error = math.Inf(1)
		}
	}
	return estimates, err
}

func (g *grader) atGoal(b *batch) func(i int) bool {
	p := &g.table.Problem
	if p.Goal == nil { // there is none, or the table holds no plant and only its flags tell
		return func(i int) bool { return b.truth[i].Status&solver.AtGoal != 0 }
	}
	points := make([]solver.Point, len(b.States))
	for i, x := range b.States {
		points[i] = solver.Point{X: x, K: b.k}
	}
	distances := scalars(p, p.Goal, points)
	return func(i int) bool { return distances[i] <= 0 }
}

// settled reports for each state whether the table is as finite, or as infinite, a cell away along
// each axis. Closer to the boundary of the feasible set than that, a grid cannot tell the sides apart.
func (g *grader) settled(k int, states [][]float64) ([]bool, error) {
	box := g.table.Box
	var probes [][]float64
	for _, x := range states {
		probes = append(probes, x)
		for d, axis := range box {
			cell := min(int(axis.Position(x[d])), axis.Cells()-1)
			for _, side := range []float64{-1, 1} {
				y := slices.Clone(x)
				y[d] = min(max(axis.Confine(x[d]+side*(axis.At(cell+1)-axis.At(cell))), axis.Min()), axis.Max())
				probes = append(probes, y)
			}
		}
	}
	estimates, err := g.estimates(k, probes)
	if err != nil {
		return nil, err
	}
	var settled []bool
	for around := range slices.Chunk(estimates, 1+2*len(box)) {
		settled = append(settled, g.table.Converged && !slices.ContainsFunc(around, func(e solver.Estimate) bool {
			return e.Status&solver.Undecided != 0 || math.IsInf(e.Value, 0) != math.IsInf(around[0].Value, 0)
		}))
	}
	return settled, nil
}

func (g *grader) findNaN(b *batch) {
	for i, x := range b.States {
		if b.Values != nil && math.IsNaN(b.Values[i]) {
			g.sawNaN("value", x)
		}
		// No control goes with an infinite value, and it is that value which is graded.
		if b.Controls != nil && slices.ContainsFunc(b.Controls[i], math.IsNaN) && !b.givesUp(i) {
			g.sawNaN("control", x)
		}
	}
}

func (g *grader) sawNaN(what string, x []float64) {
	if g.firstNaN == "" {
		g.firstNaN = fmt.Sprintf("the candidate's %s is NaN at %s", what, stateText(x))
	}
}
