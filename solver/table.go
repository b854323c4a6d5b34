package solver

import (
	"fmt"
	"math"

	"example.org/costogo/grid"
)

// A Table holds one entry per node of its grid, in the grid's order.
type Table struct {
	Grid   grid.Grid
	Value  []float64   // +Inf (−Inf for a reward) where no control gives a finite cost
	Policy [][]float64 // for each control; NaN where the value is infinite
	Error  []float64   // +Inf where there is no estimate
	Status []Status
	// Margin is a level set, at most 0 where the value is finite. It is nil if all values are.
	Margin []float64
	// Continued holds, at nodes that break a constraint on the state alone, the value
	// if that constraint were lifted for one step. Interpolation uses it in the cells that such a
	// constraint cuts. It is NaN elsewhere, and nil if there is no such constraint.
	Continued []float64
}

// Status is a set of facts about a node.
type Status uint8

// The facts about a node.
const (
	AtGoal     Status = 1 << iota // the goal holds here
	Infeasible                    // the value is infinite
	Undecided                     // grids disagree on whether the value is finite
	AtLimit                       // a control is at one of its limits
	NearEdge                      // the value moves when the working box is widened
	Rough                         // the values here are not smooth, so cubic interpolation is not used
)

// Crop returns the part of the table in w. It shares t's storage if those nodes are consecutive.
func (t *Table) Crop(w grid.Window) *Table {
	part := &Table{
		Grid:      t.Grid.Crop(w),
		Value:     grid.Extract(t.Grid, w, t.Value),
		Error:     grid.Extract(t.Grid, w, t.Error),
		Status:    grid.Extract(t.Grid, w, t.Status),
		Margin:    grid.Extract(t.Grid, w, t.Margin),
		Continued: grid.Extract(t.Grid, w, t.Continued),
	}
	for _, u := range t.Policy {
		part.Policy = append(part.Policy, grid.Extract(t.Grid, w, u))
	}
	return part
}

// Largest returns the largest finite |V|.
func (t *Table) Largest() float64 {
	largest := 0.0
	for _, v := range t.Value {
		if size := math.Abs(v); size > largest && !math.IsInf(v, 0) {
			largest = size
		}
	}
	return largest
}

// A Source gives the tables of a solution. It is safe for concurrent use.
type Source interface {
	// Read returns the part in w of the table for step k. The caller does not change it.
	Read(k int, w grid.Window) (*Table, error)
}

// A Store is a [Source] that a solve fills.
type Store interface {
	Source
	// Reset drops what is stored, and prepares for the tables of s, of which only
	// Problem, Box and Range are set. Each pass of a solve begins with it.
	Reset(s *Solution) error
	// Write stores the table on the box for step k. Steps come last to first.
	// All of them have a Margin or none has, and so for Continued. The store may keep t.
	Write(k int, t *Table) error
}

// memoryStore is the default [Store].
type memoryStore struct{ tables []*Table }

func (m *memoryStore) Reset(s *Solution) error {
	m.tables = make([]*Table, s.Steps())
	return nil
}

func (m *memoryStore) Write(k int, t *Table) error {
	m.tables[k] = t
	return nil
}

func (m *memoryStore) Read(k int, w grid.Window) (*Table, error) {
	if k < 0 || k >= len(m.tables) || !m.tables[k].Grid.Holds(w) {
		return nil, fmt.Errorf("the solution has no step %d, or no window %v", k, w)
	}
	return m.tables[k].Crop(w), nil
}
