package solver

import (
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/adapt"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/estimate"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/interp"
)

// This file turns the engine's solutions into the user's.

// An output is the [adapt.Output] of one pass.
type output struct {
	store Store
	keep  func(adapt.Report)
}

func (o *output) Write(s *iterate.Solution, e *estimate.Estimate) error {
	return o.store.Write(s.T.K, newTable(s, s.T.Mesh.Box.Whole(), e, s.T.Plant.Horizon == 0))
}

func (o *output) Keep(r adapt.Report) { o.keep(r) }

func newSolution(T *bellman.Operator, tables Source) *Solution {
	m, c := T.Mesh, T.Scheme
	return &Solution{
		Problem: Problem(*T.Plant), Box: m.Box, Range: m.Range, Tables: tables,
		Scheme: Scheme{interp.Method(c.Method), c.Refine, m.Controls, m.Lattice, m.Exact, Beyond(c.Beyond)},
	}
}

func newReport(s *iterate.Solution, largest float64, bar ErrorBar, notes []string) Report {
	r := Report{Converged: s.IsConverged(), Residual: s.Residual, Largest: largest, Error: bar, Start: (*Start)(s.Start), Notes: notes}
	r.History = slices.Clip(s.History)
	return r
}

// withoutBar returns a solution that is still being worked on.
func withoutBar(s *iterate.Solution, tables Source) *Solution {
	solution := newSolution(s.T, tables)
	solution.Report = newReport(s, s.Largest(), ErrorBar{Total: math.Inf(1), Order: math.NaN(), Advice: "the solve was not finished"}, nil)
	solution.Converged = false
	return solution
}

// A snapshot takes less than half the memory of its table, which it makes a part at a time.
type snapshot struct{ solution *iterate.Solution }

func unfinished(s *iterate.Solution) *Solution { return withoutBar(s, snapshot{s.Clone()}) }

func (s snapshot) Read(_ int, w grid.Window) (*Table, error) {
	return newTable(s.solution, w, &estimate.Estimate{}, false), nil
}

// newTable returns the part of a solution in w. It takes over the estimate's field, for
// which w must be the whole box, and with inPlace the solution's own arrays as well.
func newTable(s *iterate.Solution, w grid.Window, e *estimate.Estimate, inPlace bool) *Table {
	box, layout := s.T.Mesh.Box, s.T.Layout
	t := &Table{
		Grid: box.Crop(w), Value: s.V.Extract(w, inPlace), Margin: stencil.Extract(layout, s.V.LevelSet, w, inPlace),
		Error: stencil.Extract(layout, e.Field, w, true), Status: make([]Status, w.Len()),
	}
	if e.Field == nil {
		t.Error = slices.Repeat([]float64{math.Inf(1)}, w.Len())
	}
	if s.Law != nil {
		t.Policy = s.Law.Extract(w, inPlace)
	}
	for len(t.Policy) < len(s.T.Plant.Controls) {
		t.Policy = append(t.Policy, slices.Repeat([]float64{math.NaN()}, w.Len()))
	}
	if s.Nodes.Ghosts != nil {
		t.Continued = slices.Repeat([]float64{math.NaN()}, w.Len())
	}
	mark := func(flag Status, nodes grid.Set, number func(node int) int) {
		if len(nodes) == 0 {
			return
		}
		for to, node := range box.Rows(w) {
			for i, first := 0, number(node); i < w.Shape[len(box)-1]; i++ {
				if nodes.Contains(uint32(first + i)) {
					t.Status[to+i] |= flag
				}
			}
		}
	}
	for flag, nodes := range map[Status]grid.Set{AtGoal: s.Nodes.Goals, Infeasible: s.Nodes.Ghosts, Undecided: e.Undecided, NearEdge: e.NearEdge} {
		mark(flag, nodes, layout.Slot)
	}
	const chunk = 4096
	s.T.Pool.For((w.Len()+chunk-1)/chunk, func(_, c int) { t.publish(s.T.Plant, c*chunk, min((c+1)*chunk, w.Len())) })
	mark(Rough, s.V.Kinks, func(node int) int { return node })
	return t
}

// publish turns some nodes of t from the engine's conventions into the user's. So far, only ghost nodes are marked infeasible.
func (t *Table) publish(p *plant.Plant, first, end int) {
	for i, sign := first, p.Sign(); i < end; i++ {
		switch {
		case t.Value[i] > stencil.Finite:
			t.Value[i], t.Error[i] = math.Inf(1), 0
			t.Status[i] |= Infeasible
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
		lo, hi := control.Limits()
		for i := first; i < end; i++ {
			if u := t.Policy[j][i]; t.Status[i]&(Infeasible|AtGoal) != 0 {
				t.Policy[j][i] = math.NaN()
			} else if (u == lo || u == hi) && control.IsContinuous() {
				t.Status[i] |= AtLimit
			}
		}
	}
}
