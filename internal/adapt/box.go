package adapt

import (
	"context"
	"math"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/estimate"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/plant"
)

// widen grows the box towards target, and reports whether it could.
func (c *choices) widen(target []plant.Interval) (grown bool) {
	c.spec, grown = c.spec.Towards(target)
	return grown
}

// escape answers divergence. A wider box usually ends it. If a few do not, paths
// really do escape at a growing cost, and the values there are infinite.
func (c *choices) escape() error {
	tries, factor := 3, 2.0
	if c.spec.Plant.Gamma() < 1 { // a cost that grows as a power of time needs a box as wide as the drift over many steps
		tries, factor = 4, 4
	}
	switch {
	case !c.spec.Plant.HasEdge(grid.Open) || c.beyond.Fatal:
		return plant.Errorf("discount", "the values grow without bound, so there is no optimal cost-to-go: add a discount or a horizon")
	case c.escapes == 0:
		c.narrow = c.spec.Box
	}
	c.spec = c.spec.StretchControls(2)
	c.escapes++
	if c.escapes <= tries && c.widen(c.spec.Wider(factor)) {
		return nil
	}
	if c.stabilisable {
		return gridErrorf(`the plant can be stabilised, but this grid is too coarse for its values to converge: use more points, or interpolation = "cubic" with refine = true`)
	}
	c.spec.Box, c.beyond.Fatal = c.narrow, true
	return nil
}

// An edgeEffect is how much the edge of the box shows in the values, at its worst over the steps.
type edgeEffect struct {
	size     float64
	expected float64 // the answer's error from its spacing
	relative float64 // the size over that
}

// negligibleEffect returns the effect of an edge that the iteration's error hides, or that the accuracy allows.
func (h *hierarchy) negligibleEffect(base *iterate.Solution) float64 {
	const aboveIteration, accuracyOneIn = 10, 16
	return max(aboveIteration*h.job.stop.Distance, h.job.Accuracy/accuracyOneIn) * base.Largest()
}

// measureEdge takes the present step into the effect.
func (h *hierarchy) measureEdge(ctx context.Context, effect *edgeEffect) error {
	const manyDisputed, disputedWidenings = 0.005, 2 // after so many widenings, nodes that the boxes dispute stay undecided
	depth := h.probeDepth()
	base, wider := h.levels[depth].solution, h.probes[estimate.WiderBox].level.solution
	if !base.IsConverged() {
		return nil
	}
	if !wider.IsConverged() { // the wider box holds trouble that this one hides
		effect.relative = math.Inf(1)
		return nil
	}
	box, err := estimate.Compare(ctx, base, wider)
	var spacing estimate.Difference
	if err == nil && depth < h.halvings && h.levels[depth+1].solution.IsConverged() {
		spacing, err = estimate.Compare(ctx, base, h.levels[depth+1].solution)
	}
	finer := math.Exp2(float64(depth) * estimate.NominalOrder(h.job.spec.Method))
	effect.size, effect.expected = max(effect.size, box.Most), spacing.Most/finer
	switch {
	case box.Disputed > manyDisputed && h.job.widenings < disputedWidenings:
		effect.relative = math.Inf(1)
	case box.Most > h.negligibleEffect(base):
		effect.relative = max(effect.relative, finer*box.Most/(spacing.Most+bellman.Tiniest), finer*box.Typical/(spacing.Typical+bellman.Tiniest))
	}
	return err
}

// checkBox solves all but the answer, and widens the box if its edge shows in the values.
func (h *hierarchy) checkBox(ctx context.Context) (finding, error) {
	const minor, pathFactor = 1.0 / 8, 4 // of the expected error; the most that the box is widened to hold paths
	j, p, base := h.job, h.job.spec.Plant, h.levels[h.probeDepth()]
	var effect edgeEffect
	found, err := h.solve(ctx, h.probeDepth(), func() (finding, error) { return completed, h.measureEdge(ctx, &effect) })
	if found != completed || err != nil {
		return found, err
	}
	s := base.solution
	if (s.Status == iterate.Diverged || s.Status == iterate.Infeasible) && !j.beyond.Fatal && !j.stabilisable {
		return diverged, nil
	}
	j.escapeError = 0
	if s.IsConverged() && p.Horizon == 0 && len(p.Noises) == 0 && !j.beyond.Fatal {
		paths, err := estimate.FollowPaths(ctx, s)
		j.escapeError = paths.Misjudged()
		if err != nil || j.escapeError > max(h.negligibleEffect(s), effect.expected) && effect.relative < 1 && j.widen(paths.Box(s.T, true, pathFactor)) {
			return enlarged, err
		}
	}
	// Paths that never return always see the edge. Once widening stops halving the effect, a small one is let be.
	helps := j.edgeEffect == 0 || effect.size < j.edgeEffect/2
	j.edgeEffect = effect.size
	switch {
	case effect.relative < minor || effect.relative < 1 && !helps:
		return completed, nil
	case !helps && j.fitControls(base): // it is the probe's wider controls that show
		return enlarged, nil
	}
	j.widenings++
	if j.widen(j.spec.Wider(j.spec.WideningFactor())) {
		return enlarged, nil
	}
	return completed, nil
}
