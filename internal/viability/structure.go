package viability

import (
	"context"
	"slices"
	"sync/atomic"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/pool"
	"example.org/costogo/internal/vec"
)

// findEach looks, at every node and step, for count things at once, and reports which it found. It stops when it has found all.
func findEach(ctx context.Context, T *bellman.Operator, count int, look func(w *bellman.Workspace, found []bool)) ([]bool, error) {
	flags := make([]atomic.Bool, count)
	load := func() (found []bool) {
		for i := range flags {
			found = append(found, flags[i].Load())
		}
		return found
	}
	search, stop := context.WithCancel(ctx)
	defer stop()
	for k := 0; k < max(T.Plant.Horizon, 1) && search.Err() == nil; k++ {
		_ = T.At(k).Strict(false).ForNodes(search, func(w *bellman.Workspace, _, _ int) { // its only error is that of search
			found := load()
			look(w, found)
			for i := range flags {
				flags[i].CompareAndSwap(false, found[i])
			}
			if !slices.Contains(found, false) {
				stop()
			}
		})
	}
	return load(), ctx.Err()
}

// ExactAxes reports for each axis whether every successor that goes on lands on its nodes.
// Interpolation along such an axis makes no error, and a coarser grid would be another problem.
func ExactAxes(ctx context.Context, T *bellman.Operator) ([]bool, error) {
	exact, err := findEach(ctx, T, len(T.Mesh.Box), func(w *bellman.Workspace, missed []bool) {
		offset := w.Scratch[0][:w.N]
		w.ForControls(func(int) {
			for d, position := range w.Located {
				vec.Floor(offset, position)
				vec.Sub(offset, position, offset)
				vec.Mul(offset, offset, w.Weight)
				missed[d] = missed[d] || vec.Greatest(offset) > 0
			}
		}, nil)
	})
	for d, missed := range exact {
		exact[d] = !missed
	}
	return exact, err
}

// MarkStateConstraints returns the plant in which each Go function among the constraints is [plant.Sampled] if, and only if, no
// control point or draw changes it at any node. So it gets the scheme of the same formula, whatever it declares that it reads.
func MarkStateConstraints(ctx context.Context, from *plant.Plant, m mesh.Mesh, threads *pool.Pool) (*plant.Plant, error) {
	p := *from
	p.Constraints = slices.Clone(p.Constraints)
	for i, c := range p.Constraints {
		if sampled, ok := c.(plant.Sampled); ok {
			c = sampled.Function
		}
		if formula.IsFormula(c) || p.IsOfState(c) {
			continue
		}
		// In this plant a step costs the constraint's margin, and does nothing else.
		probe := plant.Plant{States: p.States, Controls: p.Controls, Noises: p.Noises, Horizon: p.Horizon, Next: stay{}, Cost: c}
		varies, err := findEach(ctx, bellman.New(&probe, m, bellman.Scheme{}).On(threads), 1, func(w *bellman.Workspace, varies []bool) {
			atRest := w.Of(&probe.Cost, w.T.K)
			w.ForControls(func(int) {
				varies[0] = varies[0] || slices.Compare(atRest, w.Stage[:len(atRest)]) != 0 // for Compare, NaN equals NaN
			}, nil)
		})
		if err != nil {
			return nil, err
		}
		p.Constraints[i] = c
		if !varies[0] {
			p.Constraints[i] = plant.Sampled{Function: c}
		}
	}
	return &p, nil
}

// stay is the plant x' = x.
type stay struct{}

func (stay) Reads(output int) formula.Inputs { return 1 << output }

func (stay) Bind(s formula.Shape) formula.Evaluator {
	return func(in [][]float64, _ formula.Inputs, _ int) [][]float64 { return in[:s.States] }
}

// MissesGoal reports whether there is a goal that no node meets, and that may lie beyond the open edges.
func MissesGoal(ctx context.Context, T *bellman.Operator, n Nodes) (bool, error) {
	if T.Plant.Goal == nil || T.Plant.Horizon > 0 || n.Goals.Count() > 0 {
		return false, nil
	}
	// A goal too small for this grid to meet would still be nearest somewhere inside it.
	nearest, margins := 0, make([]float64, T.Layout.Len())
	err := T.ForNodes(ctx, func(w *bellman.Workspace, first, _ int) { copy(margins[first:], w.Of(&T.Plant.Goal, 0)) })
	for node, margin := range margins {
		if margin < margins[nearest] {
			nearest = node
		}
	}
	for d, x := range T.Layout.State(nearest) {
		if a := T.Mesh.Box[d]; a.Edge() == grid.Open && (x == a.Min() || x == a.Max()) {
			return true, err
		}
	}
	return false, err
}

// CanEnd reports whether any step from outside the goal, under a control point or the law, ends in it or in a cell at one of its nodes.
func CanEnd(ctx context.Context, T *bellman.Operator, n Nodes, law *bellman.Law) (bool, error) {
	goals := T.Layout.New()
	n.Goals.Range(func(node uint32) { goals[node] = 1 })
	ends, err := findEach(ctx, T, 1, func(w *bellman.Workspace, ends []bool) {
		check := func(int) {
			near := w.Linear(goals)
			vec.Add(near, near, w.Ended)
			for lane := 0; lane < w.N && (lane > 0 || vec.Greatest(near) != 0); lane++ {
				ends[0] = ends[0] || near[lane] > 0 && goals[w.Nodes[lane]] == 0
			}
		}
		w.Follow(law)
		w.ForDraws(check)
		if !ends[0] {
			w.ForControls(check, nil)
		}
	})
	return ends[0], err
}
