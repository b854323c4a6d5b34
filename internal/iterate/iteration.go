package iterate

import (
	"cmp"
	"context"
	"math"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/gpi"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
	"example.org/costogo/internal/viability"
)

// An Iteration works on its Solution in place.
type Iteration struct {
	*Solution
	sweeper *bellman.Sweeper
	warm    bool
	size    struct{ inRange, box float64 } // the largest finite |V|, about
}

// New starts from the value and the nodes of [viability.Classify], and caches transitions in at most that many bytes.
func New(T *bellman.Operator, V *bellman.Value, nodes viability.Nodes, cacheBytes int64) *Iteration {
	sweeper := T.NewSweeper(nodes.Fixed, nodes.Safest, cacheBytes)
	nodes.Safest = nil // so that it is freed with the sweeper
	return &Iteration{Solution: &Solution{T: T, V: V, Law: T.NewLaw(), Nodes: nodes}, sweeper: sweeper}
}

// CanStartWarm reports whether any start leads to the right solution. Where to go on is free but not always best, only 0 does.
func (it *Iteration) CanStartWarm() bool {
	return it.Nodes.ZeroCost.Count() == 0 || !viability.MayGain(it.T)
}

// StartFrom sets the nodes that are not fixed to a value on another operator's mesh, or where that is infinite to its greatest.
func (it *Iteration) StartFrom(ctx context.Context, T *bellman.Operator, V *bellman.Value) error {
	greatest := 0.0
	if V.LevelSet != nil {
		_, greatest = V.Extremes(0, T.Layout.Len())
		greatest = max(greatest, 0)
	}
	it.warm = true
	return T.ForNodesOf(ctx, it.T.Layout, func(w *bellman.Workspace, first, _ int) {
		for i, v := range w.Values(V) {
			if !(v < stencil.Finite) {
				v = greatest
			}
			if !it.Nodes.Fixed.Contains(uint32(first + i)) {
				it.V.Set(first+i, v)
			}
		}
	})
}

// A Control says when an iteration stops, and whom it tells of its progress.
type Control struct {
	Residual   float64 // stop once max |TV − V| is below this; if it is 0,
	Distance   float64 // once the distance to the fixed point is below this fraction of the largest value
	Either     bool    // whether to stop as soon as one of the two holds
	Relative   float64 // or once the residual is below this fraction of the first
	Iterations int
	Persist    bool // whether to use them all, even if the residual has stopped falling

	// Report is called after each improvement, with the residual that is aimed at.
	Report func(target float64) error
	// Observe, if it is set, is shown each iterate, which it must not change. It has no effect on them.
	Observe func(gpi.Index, *Solution) error
}

func (c Control) observe(at gpi.Index, s *Solution) error {
	if c.Observe == nil {
		return nil
	}
	return c.Observe(at, s)
}

// observeStart shows V₀, which has no law yet.
func (c Control) observeStart(s Solution) error {
	s.Law = nil
	return c.observe(gpi.Index{Last: true}, &s)
}

// Roundoff is the fraction of the largest value in the box below which a residual is noise.
const Roundoff = 2e-15

// target returns the residual at which the iteration has converged, and sets the search's tolerance to match.
func (it *Iteration) target(ctx context.Context, c Control) float64 {
	const (
		resizeEvery, sizeSettled = 8, 1e-3 // the size is measured every so often, or while the residual is above this fraction of it
		noisier                  = 16      // are cubics and a refined search than multilinear sweeps
		searchMargin             = 16      // by which the search is more exact than the target
	)
	if len(it.History)%resizeEvery == 1 || !(it.Residual < sizeSettled*it.size.inRange) {
		it.size.inRange, it.size.box = it.Largest(), magnitude(it.BoxExtremes())
	}
	largest, noise := cmp.Or(it.size.inRange, it.size.box), Roundoff*it.size.box
	if it.T.Scheme.Method == stencil.Cubic || it.T.Scheme.Refine {
		noise *= noisier
	}
	target := c.Residual
	if it.Residual <= max(target, c.Distance*largest, noise) {
		it.CountSteps(ctx)
	}
	if c.Residual == 0 || c.Either {
		target = max(target, noise)
		if !it.T.Mesh.Lattice { // a table that can be exact is made so
			target = max(target, c.Distance*largest/max(it.Steps, 1))
		}
	}
	target = max(target, c.Relative*min(it.History[0].Residual, largest))
	it.Search.Tolerance = target / searchMargin
	return target
}

// CountSteps sets Steps, if it is not known, to a bound on the discounted number of steps that the law
// takes from any node. An error of ε in every backup moves the fixed point by at most that times ε.
func (it *Iteration) CountSteps(ctx context.Context) {
	p := it.T.Plant
	switch {
	case it.Steps != 0:
	case p.Gamma() < 1 && it.T.Scheme.Method == stencil.Multilinear && !p.HasEdge(grid.Open):
		it.Steps = 1 / (1 - p.Gamma())
	default: // if τ satisfies its equation to within a half, the true one is at most twice as large
		it.Steps = math.Inf(1)
		if tau := it.Sum(ctx, 0, func(*bellman.Workspace) []float64 { return vec.One }, 0.5); tau != nil {
			_, greatest := tau.Extremes(0, it.T.Layout.Cap())
			it.Steps = 2 * max(greatest, 1)
		}
	}
}

// Sum returns the discounted sum of another stage cost along the law, once a sweep changes it by
// at most tolerance; or nil if that does not happen. It leaves the solution as it is.
func (it *Iteration) Sum(ctx context.Context, atGoal float64, cost bellman.StageCost, tolerance float64) *bellman.Value {
	const leastCycles, cyclesPerSweep = 1000, 10 // a law that ends needs about as many as it took to evaluate
	sum := it.V.Like()
	it.Nodes.Goals.Range(func(node uint32) {
		if it.V.IsFinite(int(node)) {
			sum.Set(int(node), atGoal)
		}
	})
	e, cycles := newEvaluator(it.sweeper, sum, it.Law, cost), leastCycles
	for _, record := range it.History {
		cycles += cyclesPerSweep * record.Sweeps
	}
	for range cycles {
		if change := e.cycle(0); change <= tolerance {
			return sum
		} else if !(change < stencil.Finite) || ctx.Err() != nil {
			break
		}
	}
	return nil
}

// findKinks finds where cubic interpolation must give way; see [stencil.Kinks]. With keep, the old kinks stay, or the iteration could cycle.
func (s *Solution) findKinks(keep bool) (changed bool) {
	if s.T.Scheme.Method != stencil.Cubic {
		return false
	}
	box := s.T.Mesh.Box
	kinks, before := stencil.Kinks(box, s.V.Extract(box.Whole(), false)), s.V.Kinks
	if keep {
		before.Range(kinks.Set)
	}
	s.V.SetKinks(kinks)
	return kinks.Count() != before.Count()
}
