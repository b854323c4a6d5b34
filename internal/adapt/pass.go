package adapt

import (
	"cmp"
	"context"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/estimate"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/viability"
)

// A pass is a full solve of one set of choices.
type pass struct {
	output    Output
	report    Report
	choices   choices
	roughness []float64 // of each axis, if there is an accuracy to reach
}

// solvePass solves the choices, and writes their tables with the error bars.
func (j *job) solvePass(ctx context.Context) (_ *pass, found finding, err error) {
	h, err := j.newHierarchy(ctx)
	if err == nil && j.revisions < maxRevisions && j.spec.Plant.HasEdge(grid.Open) {
		found, err = h.checkBox(ctx)
	}
	if found != completed || err != nil {
		return nil, found, err
	}
	T := h.levels[0].solution.T
	p := &pass{report: Report{Notes: j.notes(T.Mesh)}}
	p.output, err = j.Open(T)
	if err != nil {
		return nil, 0, err
	}
	var estimator estimate.Estimator
	found, err = h.solve(ctx, 0, func() (finding, error) { return h.finishStep(ctx, p, &estimator) })
	p.report.Bar.Advice = p.report.Bar.Advise(T, p.report.Largest)
	p.choices = j.choices
	return p, found, err
}

// finishStep checks, measures and writes the answer's present step.
func (h *hierarchy) finishStep(ctx context.Context, p *pass, estimator *estimate.Estimator) (finding, error) {
	j, s := h.job, h.levels[0].solution
	if s.T.Plant.Horizon > 0 && j.fitControls(h.levels[0]) {
		return enlarged, nil
	}
	if s.T.K == 0 {
		if err := checkAnswer(ctx, s); err != nil {
			return 0, err
		}
		if j.Accuracy > 0 {
			p.roughness = estimate.Roughness(s)
		}
	}
	if s.T.Plant.Horizon == 0 {
		j.reporter(h.levels[0], taskProbe) // only to announce it: the estimate reports no iterations
	}
	e, err := estimator.Estimate(ctx, h.evidence())
	if err != nil || e.NeedsRefine {
		return needsRefine, err
	}
	r := &p.report
	r.Answer = &iterate.Solution{T: s.T, Status: s.Status, Residual: s.Residual, History: s.History, Start: s.Start}
	r.Largest, r.Bar = max(r.Largest, s.Largest()), r.Bar.Merge(e.Bar)
	if e.Note != "" {
		r.Notes = append(r.Notes, e.Note)
	}
	j.current = nil
	return completed, p.output.Write(s, e)
}

// solveAnswer solves the finest level, without a horizon.
func (h *hierarchy) solveAnswer(ctx context.Context, start *iterate.Solution) (finding, error) {
	j, l := h.job, h.levels[0]
	if l.tried {
		return completed, nil
	}
	defer l.solution.T.Release()
	synchronous := j.Recursion != nil && (j.Accuracy == 0 || j.accuracy.isFinal)
	task, stop := taskAnswer, j.stop
	if synchronous { // inexact policy iteration goes first, to find what is infinite and what is not smooth
		task, stop.Iterations, stop.Either = taskCoarser, 0, true
	} else if j.Recursion == nil {
		stop.Observe = j.Observe
	}
	stop.Persist = stop.Iterations > 0 // the user asked for them
	it, err := j.solveLevel(ctx, l, start, task, stop)
	switch {
	case it == nil:
		return needsRefine, err
	case it.Status == iterate.Diverged:
		return diverged, nil
	case it.Status == iterate.Infeasible:
		return 0, errInfeasible
	case it.IsConverged() && j.fitControls(l):
		return enlarged, nil
	}
	it.CountSteps(ctx)
	h.boundary = estimate.BoundaryError(ctx, it)
	if synchronous {
		return j.solveSynchronously(ctx, l, it)
	}
	return completed, nil
}

func (j *job) solveSynchronously(ctx context.Context, l *level, it *iterate.Iteration) (finding, error) {
	const defaultIterations, mostFirstLaws = 100_000, 5 // it may be value iteration
	stop := j.stop
	stop.Iterations, stop.Report, stop.Observe = cmp.Or(stop.Iterations, defaultIterations), j.reporter(l, taskAnswer), j.Observe
	recursion, err := it.Synchronous(ctx, *j.Recursion, stop, j.costScale)
	if err != nil {
		return 0, err
	}
	if !j.fitControls(l) { // the first law may need more of an unbounded control than the optimal one
		return completed, recursion.Run(ctx)
	}
	j.firstLaws++
	if j.firstLaws > mostFirstLaws {
		err = plant.Errorf("solver.start_value", "the best control for this start value seems to have no bound, so the first improvement has no answer: "+
			"use a smaller one that curves upwards, or give the control a range")
	}
	return enlarged, err
}

// checkAnswer refuses a solution that shows the problem to be ill-posed.
func checkAnswer(ctx context.Context, s *iterate.Solution) error {
	const (
		unreachable     = "no node outside the goal can reach it: check the goal against the ranges, and that a step can land in it"
		clearlyNegative = -1e-3 // of the greatest value: more than cubics overshoot
	)
	p := s.T.Plant
	if p.Goal != nil && p.Horizon == 0 {
		if ends, err := viability.CanEnd(ctx, s.T, s.Nodes, s.Law); err != nil || !ends {
			return cmp.Or(err, plant.Errorf("goal", unreachable))
		}
	}
	switch lo, hi := s.Extremes(); {
	case lo > hi && len(p.TerminalConstraints) > 0:
		return plant.Errorf("terminal_constraints", "no node can meet the constraints up to the horizon: check them, or use more points or more steps")
	case lo > hi && p.Goal != nil:
		return plant.Errorf("goal", unreachable)
	case lo > hi:
		return plant.Errorf("constraints", "the cost is infinite at every node: check the constraints, the walls and the controls' limits")
	case p.IsRegulator() && s.IsConverged() && lo < clearlyNegative*hi:
		return p.NegativeCost(s.T.Layout.State(slices.Index(s.V.Block(0, s.T.Layout.Len()), lo)))
	}
	return nil
}

// notes says in words what the solver chose or changed.
func (c *choices) notes(m mesh.Mesh) []string {
	notes := c.spec.Notes(m)
	if c.refined {
		notes = append(notes, "the control is refined between its points, which alone leave many nodes with no finite cost")
	}
	if c.beyond.Fatal {
		notes = append(notes, "costs grow without bound on paths that escape, so leaving the working box counts as an infinite cost")
	}
	return notes
}
