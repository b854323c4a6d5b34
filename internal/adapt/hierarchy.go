package adapt

import (
	"context"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/estimate"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/stencil"
)

// A hierarchy is the levels of one set of choices: the answer, and those that its error bar is measured against.
type hierarchy struct {
	job      *job
	levels   []*level // the answer first, each at about twice the spacing of the one before
	halvings int
	probes   [estimate.Sources]struct{ level, base *level }
	boundary *bellman.Value
}

func (j *job) newHierarchy(ctx context.Context) (*hierarchy, error) {
	if err := j.budget.admit(&j.choices); err != nil {
		return nil, err
	}
	if err := j.inspect(ctx, j.spec.Plant.HasEdge(grid.Open) && slices.Contains(j.spec.Exact, true)); err != nil { // the mesh may have grown
		return nil, err
	}
	meshes, halvings, err := j.spec.Hierarchy()
	if err != nil {
		return nil, err
	}
	if err := j.boundCosts(ctx, &j.choices, meshes[len(meshes)-1]); err != nil {
		return nil, err
	}
	if j.spec.Plant.Horizon > 0 { // there is no iteration to start
		meshes = meshes[:halvings+1]
	}
	h := &hierarchy{job: j, halvings: halvings}
	for _, m := range meshes {
		h.levels = append(h.levels, j.newLevel(&j.choices, m, comparison))
	}
	h.levels[0].role = answer
	return h, h.addProbes(ctx, meshes)
}

// largestProbed is the most nodes of the second level at which probes are made there, and not a step further down.
const largestProbed = 1 << 18

// probeDepth returns the level at which sources of error are probed.
func (h *hierarchy) probeDepth() int {
	if h.halvings == 2 && h.levels[1].solution.T.Mesh.Box.Len() > largestProbed {
		return 2
	}
	return min(h.halvings, 1)
}

func (h *hierarchy) addProbes(ctx context.Context, meshes []mesh.Mesh) error {
	j, spec, depth := h.job, h.job.spec, h.probeDepth()
	add := func(source estimate.Source, depth int, c *choices, m mesh.Mesh) {
		h.probes[source].level, h.probes[source].base = j.newLevel(c, m, comparison), h.levels[depth]
	}
	if spec.Plant.HasEdge(grid.Open) {
		m, err := spec.Widened(meshes[depth])
		if err != nil {
			return err
		}
		// The rule for its edges must know its least costs. But a fault that lies only out there is none of the problem's.
		wide, coarser := j.choices, spec.Coarsen(m, pilotNodes, mesh.Fewest)
		if spec.Plant.IsRegulator() || j.boundCosts(ctx, &wide, coarser[len(coarser)-1]) != nil {
			wide = j.choices
		}
		add(estimate.WiderBox, depth, &wide, m)
	}
	if m := meshes[depth]; spec.Plant.HasNormalNoise() {
		m.Quadrature = spec.Plant.WithDenserNoise().Quadrature()
		add(estimate.DenserNoise, depth, &j.choices, m)
	}
	if m := spec.DenserControls(meshes[depth]); m.ControlPoints() > meshes[depth].ControlPoints() && m.ControlPoints() <= mesh.MaxRefinedPoints {
		add(estimate.DenserControls, depth, &j.choices, m)
	}
	if m, pays := spec.Reference(meshes[0]); pays {
		better := j.choices
		better.spec.Method, better.spec.Refine = stencil.Cubic, true
		add(estimate.Reference, 0, &better, m)
	}
	if m := meshes[h.halvings]; h.halvings > 0 && !spec.Refine && m.ControlPoints() < meshes[h.halvings-1].ControlPoints() {
		m.Controls = meshes[h.halvings-1].Controls
		add(estimate.FinerControls, h.halvings, &j.choices, m)
	}
	return nil
}

// probesOn returns the probes whose base is one of the levels.
func (h *hierarchy) probesOn(bases ...*level) (levels []*level) {
	for _, p := range h.probes {
		if slices.Contains(bases, p.base) {
			levels = append(levels, p.level)
		}
	}
	return levels
}

// solve solves the levels from the coarsest up to that depth, with their probes, and calls each for every step.
func (h *hierarchy) solve(ctx context.Context, depth int, each func() (finding, error)) (found finding, err error) {
	levels := h.levels[depth:]
	if h.job.spec.Plant.Horizon > 0 {
		task := taskAnswer
		if depth > 0 {
			task = taskCoarser
		}
		err = h.job.solveBackwards(ctx, slices.Concat(levels, h.probesOn(levels...)), task, func() (goOn bool, err error) {
			found, err = each()
			return found == completed, err
		})
		return found, err
	}
	var start *iterate.Solution
	for _, l := range slices.Backward(levels) {
		if l.role == answer {
			found, err = h.solveAnswer(ctx, start)
		} else {
			err = h.solveComparison(ctx, l, start, taskCoarser)
		}
		if found != completed || err != nil {
			return found, err
		}
		if !l.solution.IsConverged() {
			continue
		}
		start = l.solution
		for _, probe := range h.probesOn(l) {
			if err := h.solveComparison(ctx, probe, start, taskProbe); err != nil {
				return 0, err
			}
		}
	}
	return each()
}

// solveComparison solves a level that is not the answer. If it fails, the answer only loses a start or a measure.
func (h *hierarchy) solveComparison(ctx context.Context, l *level, start *iterate.Solution, task string) error {
	const iterations, relative = 5 * iterate.Patience, 1e-4
	if l.tried {
		return nil
	}
	T, stop := l.solution.T, h.job.stop
	stop.Iterations, stop.Either = iterations, true
	// From a warm start the first residual is about the difference that the level is to show.
	// But an edge or a boundary can make it far larger there than in the range.
	if start != nil && T.Scheme.Method == stencil.Multilinear && !T.Plant.HasEdge(grid.Open) && !T.Plant.IsConstrained() && start.V.LevelSet == nil {
		stop.Relative = relative
	}
	defer T.Release()
	_, err := h.job.solveLevel(ctx, l, start, task, stop)
	return err
}

// evidence returns what the estimator needs.
func (h *hierarchy) evidence() estimate.Levels {
	j := h.job
	e := estimate.Levels{Halvings: h.halvings, Boundary: h.boundary, Escape: j.escapeError, Distance: j.stop.Distance, CostScale: j.costScale}
	for _, l := range h.levels {
		e.Hierarchy = append(e.Hierarchy, l.solution)
	}
	for source, p := range h.probes {
		if p.level != nil {
			e.Probes[source] = estimate.Probe{Solution: p.level.solution, Base: p.base.solution}
		}
	}
	return e
}
