package adapt

import (
	"context"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/estimate"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/viability"
)

// pilotNodes is the size of grid on which the box and the controls' intervals are found.
const pilotNodes = 1500

// pilot is one round of a search, on a coarse grid, for a box that holds the
// optimal paths from the range and an interval that holds the best of each unbounded control.
func (j *job) pilot(ctx context.Context) (finding, error) {
	const (
		goalRounds, goalFactor = 4, 4 // how often, and by how much, the box is widened in search of the goal
		pathFactor             = 2    // the most that it is widened to hold paths; further out, the plant needs more of its controls too
	)
	p := j.spec.Plant
	if j.rounds == 0 {
		if err := j.budget.admit(&j.choices); err != nil {
			return 0, err
		}
		if err := j.inspect(ctx, true); err != nil || !j.spec.IsFitting() && (!p.HasEdge(grid.Open) || p.Horizon > 0) {
			return completed, err
		}
	}
	l, err := j.solvePilot(ctx)
	if err != nil {
		return 0, err
	}
	s := l.solution
	switch s.Status {
	case iterate.Diverged:
		return diverged, nil
	case iterate.Infeasible:
		return 0, errInfeasible
	case iterate.Unfinished, iterate.Converged:
	}
	missesGoal, err := viability.MissesGoal(ctx, s.T, s.Nodes)
	if err != nil || missesGoal && j.rounds < goalRounds && j.widen(j.spec.Wider(goalFactor)) || j.fitControls(l) {
		return enlarged, err
	}
	if p.Horizon > 0 || j.rounds >= maxRevisions {
		return completed, nil
	}
	paths, err := estimate.FollowPaths(ctx, s)
	if err != nil || !j.widen(paths.Box(s.T, false, pathFactor)) {
		return completed, err
	}
	j.spec = j.spec.StretchControls(pathFactor)
	return enlarged, nil
}

// solvePilot solves the choices roughly. On a coarse grid multilinear interpolation
// can diffuse so much that a stabilisable plant diverges, so cubic comes first.
func (j *job) solvePilot(ctx context.Context) (l *level, err error) {
	const distance, mostCubicStates = 1e-3, 4
	rough, p := j.choices, j.spec.Plant
	if j.spec.IsFitting() && !j.spec.Refine {
		rough.spec = j.spec.RefinedCoarsely()
	}
	meshes, _, err := rough.spec.Hierarchy()
	if err != nil {
		return nil, err
	}
	for len(meshes) > 1 && meshes[0].Box.Len() > pilotNodes {
		meshes = meshes[1:]
	}
	if err := j.boundCosts(ctx, &rough, meshes[0]); err != nil {
		return nil, err
	}
	methods := []stencil.Method{stencil.Cubic, stencil.Multilinear}
	if len(p.States) > mostCubicStates || !p.IsRegulator() && !rough.spec.Refine {
		methods = []stencil.Method{j.spec.Method}
	}
	for _, rough.spec.Method = range methods {
		l = j.newLevel(&rough, meshes[0], pilot)
		if p.Horizon > 0 {
			return l, j.solveBackwards(ctx, []*level{l}, taskPilot, func() (bool, error) { return true, nil })
		}
		_, err = j.solveLevel(ctx, l, nil, taskPilot, iterate.Control{Distance: distance, Iterations: 2 * iterate.Patience})
		if err == nil && l.solution.IsConverged() {
			j.stabilisable = l.solution.V.LevelSet == nil && !slices.ContainsFunc(p.Controls, plant.Control.IsBounded)
			break
		}
	}
	return l, err
}
