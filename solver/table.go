package solver

import (
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/team"
	"example.org/costogo/internal/vec"
	"example.org/costogo/interp"
)

func (l *level) newSolution(tables Source) *Solution {
	return &Solution{Problem: *l.Problem, Box: l.box, Range: l.asked, Tables: tables, Scheme: l.Scheme}
}

// unfinished returns tables of the level as a solution that has not converged and has no error bar.
func (l *level) unfinished(tables Source) *Solution {
	s := l.newSolution(tables)
	s.Report = Report{
		Residual: l.residual, Largest: l.largest(), Start: l.start, History: slices.Clip(l.history),
		Error: ErrorBar{Total: math.Inf(1), Order: math.NaN(), Advice: "the solve was not finished"},
	}
	return s
}

// A snapshot is a copy of a level's value and law. It takes less than half the memory of their table, which it makes a part at a time.
type snapshot struct{ *level }

func (l *level) snapshot() snapshot {
	o := *l.operator
	o.critic = critic{value: slices.Clone(l.value), margin: slices.Clone(l.margin)}
	c := &level{crew: newCrew(&o, team.New(1)), goals: slices.Clone(l.goals), excused: slices.Clone(l.excused), kinks: slices.Clone(l.kinks)}
	for _, u := range l.policy {
		c.policy = append(c.policy, slices.Clone(u))
	}
	if l.policy == nil {
		c.choice = slices.Clone(l.choice)
	}
	return snapshot{c}
}

func (s snapshot) Read(_ int, w grid.Window) (*Table, error) {
	return s.table(w, estimate{}, false), nil
}

// law returns the controls at each stored node. They may be the level's own.
func (l *level) law() [][]float64 {
	if l.policy != nil {
		return l.policy
	}
	return l.controlsOf(l.choice)
}

// controlsOf returns the control points with those numbers.
func (l *level) controlsOf(choice []uint32) [][]float64 {
	law := make([][]float64, len(l.Scheme.Controls))
	for j := range law {
		law[j] = vec.New(len(choice))
	}
	decode(law, l.points, choice)
	return law
}

// inGridOrder returns the entries of stored data at the nodes of w. If consume
// is set, w is the whole box, and the data are rearranged in place.
func inGridOrder[T float64 | uint32](l *level, stored []T, w grid.Window, consume bool) []T {
	switch {
	case stored == nil:
		return nil
	case consume:
		return interp.Unwrap(l.layout, stored)
	}
	part := make([]T, w.Len())
	for to, node := range l.box.Rows(w) {
		copy(part[to:][:w.Shape[len(l.box)-1]], stored[l.layout.Slot(node):])
	}
	return part
}

// table returns the level's values in w, with their error bar. It takes the estimate's field, for
// which w must be the whole box, and if consume is set, the level's own arrays as well.
func (l *level) table(w grid.Window, e estimate, consume bool) *Table {
	t := &Table{
		Grid: l.box.Crop(w), Value: inGridOrder(l, l.value, w, consume), Margin: inGridOrder(l, l.margin, w, consume),
		Error: inGridOrder(l, e.field, w, true), Status: make([]Status, w.Len()),
	}
	if e.field == nil {
		t.Error = slices.Repeat([]float64{math.Inf(1)}, w.Len())
	}
	for _, u := range l.policy {
		t.Policy = append(t.Policy, inGridOrder(l, u, w, consume))
	}
	if l.policy == nil {
		t.Policy = l.controlsOf(inGridOrder(l, l.choice, w, consume))
	}
	if l.excused != nil {
		t.Continued = slices.Repeat([]float64{math.NaN()}, w.Len())
	}
	mark := func(flag Status, nodes grid.Set, number func(node int) int) {
		if len(nodes) == 0 {
			return
		}
		for to, node := range l.box.Rows(w) {
			first := number(node)
			for i := range w.Shape[len(l.box)-1] {
				if nodes.Contains(uint32(first + i)) {
					t.Status[to+i] |= flag
				}
			}
		}
	}
	for flag, nodes := range map[Status]grid.Set{AtGoal: l.goals, Infeasible: l.excused, Undecided: e.undecided, NearEdge: e.nearEdge} {
		mark(flag, nodes, l.layout.Slot)
	}
	const chunk = 16 * vec.Batch
	l.team.For((w.Len()+chunk-1)/chunk, func(_, c int) { l.publish(t, c*chunk, min((c+1)*chunk, w.Len())) })
	mark(Rough, l.kinks, func(node int) int { return node })
	return t
}

// publish turns some nodes of t from the engine's conventions into the user's.
// So far, only those that break a constraint on the state alone are marked infeasible.
func (p *Problem) publish(t *Table, first, end int) {
	for i, sign := first, p.sign(); i < end; i++ {
		switch {
		case t.Value[i] > interp.Finite:
			t.Value[i], t.Error[i], t.Status[i] = math.Inf(1), 0, t.Status[i]|Infeasible
		case t.Status[i]&Infeasible != 0:
			t.Continued[i], t.Value[i] = sign*t.Value[i], math.Inf(1)
		case t.Status[i]&AtGoal != 0:
			t.Error[i], t.Status[i] = 0, AtGoal
		}
		if t.Status[i]&Undecided != 0 {
			t.Error[i] = math.Inf(1)
		}
		t.Value[i] = sign*t.Value[i] + 0 // adding zero turns −0 into 0
	}
	for j, control := range p.Controls {
		lo, hi := control.limits()
		for i := first; i < end; i++ {
			if u := t.Policy[j][i]; t.Status[i]&(Infeasible|AtGoal) != 0 {
				t.Policy[j][i] = math.NaN()
			} else if (u == lo || u == hi) && control.isContinuous() {
				t.Status[i] |= AtLimit
			}
		}
	}
}
