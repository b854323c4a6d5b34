// Package viability finds what is known of a mesh before it is solved: which nodes are goals,
// free of cost or infinite, which axes are exact, and bounds on the costs.
package viability

import (
	"context"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// Nodes classifies the stored nodes of a mesh.
type Nodes struct {
	Goals    grid.Set
	Ghosts   grid.Set // outside the goal, they break a constraint on the state alone; nil if there is no such constraint
	ZeroCost grid.Set // from them the plant can go on for ever, or end, at no cost
	Fixed    grid.Set // their value is known: goals, infinite nodes, and the zero-cost set unless something may be better
	Safest   []uint32 // the safest control point of each node, if some are infinite

	// NeedsRefine says that many nodes have a finite cost only under controls between the points. Nothing else is then valid.
	NeedsRefine bool
}

// Options say how far to look.
type Options struct {
	CostScale    float64 // the size of a step's cost
	FindInfinite bool
	// OnlyEquilibrium says that the zero-cost set is known to need no control but that of rest.
	OnlyEquilibrium bool
}

// Classify returns the classes of the nodes, and a value that is right at the fixed ones and 0 elsewhere.
func Classify(ctx context.Context, T *bellman.Operator, o Options) (Nodes, *bellman.Value, error) {
	c := &classifier{T: T, V: T.NewValue()}
	var err error
	c.Nodes, err = Terminal(ctx, T, c.V)
	if err == nil && T.Plant.Gamma() == 1 {
		err = c.findZeroCost(ctx, o)
	}
	if err == nil && o.FindInfinite {
		err = c.findInfinite(ctx)
	}
	return c.Nodes, c.V, err
}

type classifier struct {
	Nodes
	T *bellman.Operator
	V *bellman.Value
}

// Terminal finds the goals and the ghost nodes at T's step, and sets V at the goals to their terminal cost.
func Terminal(ctx context.Context, T *bellman.Operator, V *bellman.Value) (n Nodes, err error) {
	if T.Plant.Goal != nil {
		n.Goals.Grow(uint32(T.Layout.Len()))
	}
	if len(T.Plant.StateConstraints()) > 0 {
		n.Ghosts.Grow(uint32(T.Layout.Len()))
	}
	if n.Goals == nil && n.Ghosts == nil {
		return n, nil
	}
	err = T.ForNodes(ctx, func(w *bellman.Workspace, first, _ int) {
		w.ForGoals(func(lane int, terminal float64) {
			n.Goals.Set(uint32(first + lane))
			V.Set(first+lane, terminal)
		})
		w.ForViolations(func(lane int, margin float64) {
			if n.Goals.Contains(uint32(first + lane)) {
				return
			}
			n.Ghosts.Set(uint32(first + lane))
			if math.IsNaN(margin) {
				w.Check(func() error { return T.Plant.CheckStep(w.AtRest(lane)) })
			}
		})
	})
	n.Goals.Range(n.Fixed.Set)
	return n, err
}

// MayGain reports whether something could be better than to go on at no cost.
func MayGain(T *bellman.Operator) bool {
	return T.Plant.Goal != nil && min(T.Scheme.Beyond.LeastCost, T.Scheme.Beyond.LeastTerminal) < 0
}

// free lists the stored nodes that are not fixed.
func (c *classifier) free() (nodes []uint32) {
	for node := range uint32(c.T.Layout.Len()) {
		if !c.Fixed.Contains(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// findZeroCost finds the largest set that the plant can stay in at no cost. To fix it at 0 leaves the Bellman equation one solution, the least.
func (c *classifier) findZeroCost(ctx context.Context, o Options) (err error) {
	const roundoff = 1e-15
	T, negligible := c.T, roundoff*o.CostScale
	costless, candidates := make([]bool, T.Layout.Len()), c.free()
	isCostly := func(node uint32) bool { return !costless[node] }
	if o.OnlyEquilibrium {
		err = T.ForNodes(ctx, func(w *bellman.Workspace, first, _ int) {
			for i, cost := range w.Of(&T.Plant.Cost, 0) {
				costless[first+i] = math.Abs(cost) <= negligible
			}
		})
		candidates = slices.DeleteFunc(candidates, isCostly)
	}
	penalty := T.Layout.New() // 0 at the candidates, and a sizeable cost elsewhere
	for count := -1; err == nil && count != len(candidates); {
		vec.Fill(penalty, o.CostScale)
		c.Goals.Range(func(node uint32) { penalty[node] = math.Abs(c.V.At(int(node))) })
		for _, node := range candidates {
			penalty[node] = 0
		}
		err = T.ForListed(ctx, candidates, func(w *bellman.Workspace, first, end int) {
			least, size := w.Scratch[0][:w.N], w.Scratch[1][:w.N]
			vec.Fill(least, stencil.Huge)
			w.ForControls(func(draw int) {
				vec.Abs(size, w.Cost)
				w.Expect(draw, size, w.Weight, w.Linear(penalty))
			}, func(int) { vec.Min(least, least, w.Expectation()) })
			for i, node := range candidates[first:end] {
				costless[node] = least[i] <= negligible
			}
		})
		count = len(candidates)
		candidates = slices.DeleteFunc(candidates, isCostly)
	}
	if T.Plant.IsRegulator() { // the equilibrium was accepted with more room for rounding than a node has
		candidates = append(candidates, T.Layout.Nearest(T.Plant.Rest().X))
	}
	for _, node := range candidates {
		c.ZeroCost.Set(node)
		if !MayGain(T) {
			c.Fixed.Set(node)
		}
	}
	return err
}
