package solver

import (
	"math"

	"example.org/costogo/grid"
	"example.org/costogo/interp"
)

// A stage is one of a solution's tables, as queries read it.
type stage struct {
	critic
	k int
	// These are in the grid's order. The law is kept only where there is no plant to look ahead with.
	errors []float64
	status []Status
	law    [][]float64
}

// readStage reads the part in w of the table for step k, a block at a time.
func (s *Solution) readStage(k int, w grid.Window, layout *interp.Layout) (*stage, error) {
	st := &stage{critic: critic{value: layout.New()}, k: k}
	var kinks grid.Set
	err := s.Scan(k, w, func(first int, _ grid.Window, t *Table) error {
		for i := range t.Value {
			st.value[first+i] = s.Problem.costAt(t, i)
		}
		if t.Margin != nil && st.margin == nil {
			st.margin = layout.New()
		}
		if t.Margin != nil {
			copy(st.margin[first:], t.Margin)
		}
		for i, status := range t.Status {
			if status&Rough != 0 {
				kinks.Set(uint32(first + i))
			}
		}
		st.errors, st.status = extend(st.errors, t.Error, w.Len()), extend(st.status, t.Status, w.Len())
		if s.Problem.Next == nil && first == 0 {
			st.law = make([][]float64, len(t.Policy))
		}
		for j := range st.law {
			st.law[j] = extend(st.law[j], t.Policy[j], w.Len())
		}
		return nil
	})
	st.wrap(layout, kinks)
	return st, err
}

// wrap makes a critic whose arrays are in the grid's order ready to be interpolated.
func (c *critic) wrap(layout *interp.Layout, kinks grid.Set) {
	layout.Wrap(c.value)
	if c.margin != nil {
		layout.Wrap(c.margin)
	}
	c.rough = layout.RoughCells(c.value, kinks)
}

// extend appends a block to an array that will have total entries. A block that is all of them is not copied.
func extend[T float64 | Status](array, block []T, total int) []T {
	if len(block) == total || block == nil {
		return block
	}
	if array == nil {
		array = make([]T, 0, total)
	}
	return append(array, block...)
}

// costAt returns the value that interpolation uses at node i of t, as a cost.
func (p *Problem) costAt(t *Table, i int) float64 {
	if t.Continued != nil && !math.IsNaN(t.Continued[i]) {
		return p.sign() * t.Continued[i]
	}
	return p.sign() * t.Value[i]
}
