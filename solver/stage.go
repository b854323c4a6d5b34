package solver

import (
	"math"
	"slices"
	"sync"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A stage is one of a solution's tables, as queries read it.
type stage struct {
	k int
	V *bellman.Value
	// These are in the grid's order. The law is kept only where there is no plant to look ahead with.
	errors []float64
	status []Status
	law    [][]float64
}

// A queryCache keeps what a run of queries, such as a rollout, would otherwise make anew at every step.
type queryCache struct {
	sync.Mutex
	operator *bellman.Operator
	stages   []*stage // the last two used, on the whole box
	windows  int      // how many calls have asked for a window
}

func (s *Solution) operatorOn(box grid.Grid) *bellman.Operator {
	p, c := s.Problem.plant(), s.Scheme
	m := mesh.Mesh{Box: box, Controls: c.Controls, Quadrature: p.Quadrature(), Exact: c.Exact}
	return bellman.New(p, m, bellman.Scheme{Method: stencil.Method(c.Interpolation), Refine: c.Refine, Beyond: bellman.Beyond(c.Beyond)})
}

// operator returns the solution's Bellman operator at step k.
func (s *Solution) operator(k int) *bellman.Operator {
	s.cache.Lock()
	defer s.cache.Unlock()
	if s.cache.operator == nil {
		s.cache.operator = s.operatorOn(s.Box)
	}
	return s.cache.operator.At(k)
}

// windowFor returns the part of a large box that a few states and their successors touch.
func (s *Solution) windowFor(k int, states [][]float64) grid.Window {
	const largeBox, mostWindows = 1 << 17, 4 // a caller who keeps asking is better served by the whole
	s.cache.Lock()
	s.cache.windows++
	whole := len(s.cache.stages) > 0 || s.cache.windows > mostWindows
	s.cache.Unlock()
	if whole || len(states) == 0 || len(states) > vec.Batch || s.Box.Len() < largeBox {
		return s.Box.Whole()
	}
	return s.operator(k).Footprint(states)
}

// stage returns the part in w of the table for step k, for an operator on that part. At the horizon it has no value.
func (s *Solution) stage(T *bellman.Operator, k int, w grid.Window) (*stage, error) {
	switch {
	case k == s.Steps():
		return &stage{}, nil
	case w.Len() < s.Box.Len():
		return s.readStage(T, k, w)
	}
	s.cache.Lock()
	defer s.cache.Unlock()
	if i := slices.IndexFunc(s.cache.stages, func(st *stage) bool { return st.k == k }); i >= 0 {
		return s.cache.stages[i], nil
	}
	s.cache.stages = slices.Delete(s.cache.stages, 0, max(len(s.cache.stages)-1, 0))
	st, err := s.readStage(T, k, w)
	if err == nil {
		s.cache.stages = append(s.cache.stages, st)
	}
	return st, err
}

func (s *Solution) readStage(T *bellman.Operator, k int, w grid.Window) (*stage, error) {
	st := &stage{k: k, V: T.NewValue()}
	var kinks grid.Set
	err := s.Scan(k, w, func(first int, _ grid.Window, t *Table) error {
		for i := range t.Value {
			copyNode(T, st.V, first+i, t, i)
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
	st.V.Wrap(kinks)
	return st, err
}

// copyNode sets a node of V to the value that interpolation uses at node i of t, as a cost.
func copyNode(T *bellman.Operator, V *bellman.Value, node int, t *Table, i int) {
	v := t.Value[i]
	if t.Continued != nil && !math.IsNaN(t.Continued[i]) {
		v = t.Continued[i]
	}
	V.Set(node, T.Plant.Sign()*v)
	if t.Margin != nil {
		if V.LevelSet == nil {
			V.LevelSet = T.Layout.New()
		}
		V.LevelSet[node] = t.Margin[i]
	}
}

// extend appends a block to an array that will have total entries. A block that is all of them is not copied.
func extend[T float64 | Status](array, block []T, total int) []T {
	if len(block) == total || block == nil {
		return block
	}
	return append(slices.Grow(array, total-len(array)), block...)
}

// thinned returns the solution's value at no more nodes than the shape has,
// so that a start from a large table takes memory only in proportion to the grid that it starts.
func (s *Solution) thinned(shape []int) (*bellman.Operator, *bellman.Value, error) {
	picks := make([][]int, len(s.Box))
	for d, a := range s.Box {
		picks[d] = grid.Spread(a.Len(), shape[d])
	}
	T := s.operatorOn(s.Box.Pick(picks))
	V := T.NewValue()
	err := s.Scan(0, s.Box.Whole(), func(_ int, block grid.Window, t *Table) error {
		for from, to := range block.Picked(picks) {
			copyNode(T, V, to, t, from)
		}
		return nil
	})
	V.Wrap(nil)
	return T, V, err
}
