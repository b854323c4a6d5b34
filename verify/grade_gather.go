package verify

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"example.org/costogo/internal/plant"
	"example.org/costogo/solver"
)

// leftOut counts the states that are not graded.
type leftOut struct {
	outside, ended, atGoal, infeasible, undecided int
	// outOfRange counts the outside states that exceed the range on an axis that the region does not name.
	outOfRange int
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

// gather reads the candidate's answers, and takes the pointwise measures.
func (g *grader) gather() (err error) {
	g.region, err = g.Region.spans(g.table)
	if err != nil {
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

// eachPart sets g.total, and calls visit on the candidate's list, or on its answers at sampled states.
func (g *grader) eachPart(visit func(*Answers) error) error {
	c, p := g.candidate, &g.table.Problem
	if c.List != nil {
		g.total = c.List.Len
		return c.List.each(p, visit)
	}
	// The first step gets count states, and the later steps get as many in total.
	count := cmp.Or(g.States, 10_000)
	total, parts, err := PointsInParts(g.table, g.Region, count, g.Seed)
	if err != nil {
		return err
	}
	later := len(g.steps) - 1
	each := min(total, max(count/max(later, 1), minPerStep))
	g.total = total + later*each
	for i, k := range g.steps {
		if i > 0 {
			_, parts, err = PointsInParts(g.table, g.Region, each, g.Seed+uint64(i))
			if err != nil {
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

// Each step that is graded costs one read of its table.
const maxGradedSteps, minPerStep = 256, 32

func (g *grader) gradePart(a *Answers) error {
	batches, err := g.split(a)
	if err := errors.Join(err, g.ctx.Err()); err != nil {
		return err
	}
	for _, b := range batches {
		if err := g.lookUp(b); err != nil {
			return err
		}
		g.count(b)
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

// count adds a batch to the extent. Batches come in the order of their steps.
func (g *grader) count(b *batch) {
	if len(b.States) == 0 {
		return
	}
	seen := &g.graded
	if seen.steps == 0 {
		seen.first = b.k
		seen.last = b.k
		seen.steps = 1
	} else if b.k != seen.last {
		seen.last = b.k
		seen.steps++
	}
	for _, e := range b.reference {
		seen.largest = max(seen.largest, math.Abs(e.Value))
	}
	g.result.States += len(b.States)
}

// split sorts the answers that lie in the region by their step.
func (g *grader) split(a *Answers) ([]*batch, error) {
	byStep := map[int]*batch{}
	placed := newRows(len(a.States), len(g.region))
	for i, x := range a.States {
		k := g.Step
		if a.Steps != nil {
			k = a.Steps[i]
		}
		switch {
		case !plant.AllFinite(x...):
			return nil, fmt.Errorf("the candidate has the state %v; states must be finite", x)
		case !g.region.snap(placed[i], x):
			g.left.outside++
			if g.region.isOutOfRange(x) {
				g.left.outOfRange++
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

// lookUp finds the states in the table, and drops those without a finite value to compare with.
func (g *grader) lookUp(b *batch) (err error) {
	b.reference, err = g.estimates(b.k, b.States)
	if err != nil {
		return err
	}
	atGoal := g.atGoal(b)
	b.keep(func(i int) bool {
		switch e := b.reference[i]; {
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
	if p.Goal == nil { // no goal, or a table without a plant: use the status flags
		return func(i int) bool { return b.reference[i].Status&solver.AtGoal != 0 }
	}
	points := make([]solver.Point, len(b.States))
	for i, x := range b.States {
		points[i] = solver.Point{X: x, K: b.k}
	}
	distances := plantOf(p).Scalars(p.Goal, points...)
	return func(i int) bool { return distances[i] <= 0 }
}

// feasibilityKnown reports for each state whether the table agrees on its feasibility one cell away along each axis. A
// grid cannot locate the boundary of the feasible set more closely than that.
func (g *grader) feasibilityKnown(k int, states [][]float64) ([]bool, error) {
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
	var feasibilityKnown []bool
	for around := range slices.Chunk(estimates, 1+2*len(box)) {
		feasibilityKnown = append(feasibilityKnown, g.table.Converged && !slices.ContainsFunc(around, func(e solver.Estimate) bool {
			return e.Status&solver.Undecided != 0 || math.IsInf(e.Value, 0) != math.IsInf(around[0].Value, 0)
		}))
	}
	return feasibilityKnown, nil
}

func (g *grader) findNaN(b *batch) {
	for i, x := range b.States {
		if b.Values != nil && math.IsNaN(b.Values[i]) {
			g.sawNaN("value", x)
		}
		// Where the candidate's value is infinite it needs no control.
		if b.Controls != nil && slices.ContainsFunc(b.Controls[i], math.IsNaN) && !b.claimsInfeasible(i) {
			g.sawNaN("control", x)
		}
	}
}

func (g *grader) sawNaN(what string, x []float64) {
	if g.firstNaN == "" {
		g.firstNaN = fmt.Sprintf("the candidate's %s is NaN at %s", what, stateText(x))
	}
}
