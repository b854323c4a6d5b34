package viability

import (
	"context"
	"slices"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/stencil"
)

// Whether a value is finite is decided here, apart from how large it is. Spreading
// +Inf through the interpolation weights would take every node that has any chance
// of diffusing into trouble; here a node is lost only if that chance is over a half.

const (
	// leastRise is the least rise of the level set that counts. Without it a diffusing path would, given for ever, find any way out.
	leastRise = 1e-4
	// A control within nearlyAsSafe of the safest is worth waiting for; in the end any with a level set up to 0 will do.
	nearlyAsSafe, anySafe = 0.05, 2
	// If more than one node in lockedOneIn can end only by controls between the points, the search must be refined.
	lockedOneIn = 50
)

// findInfinite sets the level set and the safest controls, and fixes at Huge the nodes whose
// cost is infinite. Without a discount the run must end at a goal or in the zero-cost set.
func (c *classifier) findInfinite(ctx context.Context) error {
	size, V := c.T.Layout.Cap(), c.V
	V.LevelSet, c.Safest = slices.Repeat([]float64{-1}, size), slices.Repeat([]uint32{c.T.RestPoint()}, size)
	c.Goals.Range(func(node uint32) {
		if !V.IsFinite(int(node)) {
			V.LevelSet[node] = 1
		}
	})
	free := c.free()
	for {
		var lost []uint32
		err := c.findKernel(ctx, slices.Clone(free))
		if err == nil && c.T.Plant.Gamma() == 1 {
			lost, err = c.unreachable(ctx, free)
		}
		if err != nil || c.NeedsRefine {
			return err
		}
		if len(lost) == 0 {
			break
		}
		for _, node := range lost {
			V.LevelSet[node] = 1
		}
	}
	found := false
	for node, level := range V.LevelSet[:c.T.Layout.Len()] {
		if level > 0 {
			V.Set(node, stencil.Huge)
			c.Fixed.Set(uint32(node))
			found = true
		}
	}
	if !found {
		V.LevelSet, c.Safest = nil, nil
	}
	return nil
}

// findKernel finds the viability kernel: it raises the level set to its fixed point, the least risk
// of any control. It searches the controls only where the last safest one has become less safe.
func (c *classifier) findKernel(ctx context.Context, nodes []uint32) error {
	level, risks := c.V.LevelSet, make([]float64, len(nodes))
	rises := func(node uint32, risk float64) bool {
		return risk > level[node]+leastRise || risk > 0 && level[node] <= 0
	}
	var worse []uint32
	for rose := true; rose; {
		nodes = slices.DeleteFunc(nodes, func(node uint32) bool { return level[node] > 1-leastRise })
		err := c.T.ForListed(ctx, nodes, func(w *bellman.Workspace, first, end int) {
			w.SetPoints(c.Safest)
			copy(risks[first:end], w.Risk(c.V))
		})
		if err != nil {
			return err
		}
		worse = worse[:0]
		for i, node := range nodes {
			if rises(node, risks[i]) {
				worse = append(worse, node)
			}
		}
		err = c.T.ForListed(ctx, worse, func(w *bellman.Workspace, first, end int) {
			w.MinimizeRisk(c.V, nil)
			for i, node := range worse[first:end] {
				risks[first+i], c.Safest[node] = w.LeastRisk[i], uint32(w.Safest[i])
			}
		})
		if err != nil {
			return err
		}
		rose = false
		for i, node := range worse {
			if rises(node, risks[i]) {
				level[node] = risks[i]
				rose = true
			}
		}
	}
	return nil
}

// unreachable returns the nodes, so far thought finite, from which no safe control can lead
// to an end. For the others it makes the safest control one that does, so that some law is sure to end.
func (c *classifier) unreachable(ctx context.Context, free []uint32) (open []uint32, err error) {
	T, reached := c.T, c.T.Layout.New()
	c.ZeroCost.Range(func(node uint32) { reached[node] = 1 })
	c.Goals.Range(func(node uint32) {
		if c.V.IsFinite(int(node)) {
			reached[node] = 1
		}
	})
	open = slices.DeleteFunc(slices.Clone(free), func(node uint32) bool { return c.V.LevelSet[node] > 0 || reached[node] > 0 })
	for _, slack := range []float64{nearlyAsSafe, anySafe} {
		open, err = c.reachBackwards(ctx, T, open, reached, slack, c.Safest)
		if err != nil {
			return nil, err
		}
	}
	if len(open) == 0 || !T.Plant.HasContinuousControl() {
		return open, nil
	}
	// Control points can lock the state onto a lattice that misses the end, which
	// the continuous control would not. Points moved off that lattice tell.
	lost, err := c.reachBackwards(ctx, T.Jittered(), slices.Clone(open), reached, anySafe, make([]uint32, len(c.Safest)))
	if err != nil || T.Scheme.Refine {
		return lost, err
	}
	c.NeedsRefine = len(open)-len(lost) > T.Layout.Len()/lockedOneIn
	return open, nil
}

// reachBackwards marks the open nodes that have a safe enough control which may lead to a
// marked one, until no more do. It notes those controls, and returns the other nodes.
func (c *classifier) reachBackwards(
	ctx context.Context, T *bellman.Operator, open []uint32, reached []float64, slack float64, controls []uint32,
) ([]uint32, error) {
	found := make([]bool, T.Layout.Len())
	for count := -1; count != len(open); {
		err := T.ForListed(ctx, open, func(w *bellman.Workspace, first, end int) {
			w.MinimizeRisk(c.V, reached)
			for i, node := range open[first:end] {
				if w.LeastRisk[i] <= min(c.V.LevelSet[node]+slack, 0) {
					found[node], controls[node] = true, uint32(w.Safest[i])
				}
			}
		})
		if err != nil {
			return nil, err
		}
		count = len(open)
		open = slices.DeleteFunc(open, func(node uint32) bool {
			if found[node] {
				reached[node] = 1
			}
			return found[node]
		})
	}
	return open, nil
}
