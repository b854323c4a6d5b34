package solver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.org/costogo/interp"
)

// A study is the levels of one design: the answer, and those that its error bar is measured against.
type study struct {
	*job
	*design
	byTheLetter bool

	ladder []*level // the finest first, each at about twice the spacing of the one before
	graded int      // how many steps of the ladder halve every axis, up to 2
	probes map[source]*probe
}

func (j *job) newStudy(ctx context.Context, d *design) (*study, error) {
	if err := j.checkSize(d); err != nil {
		return nil, err
	}
	if d.hasOpenAxis() && slices.Contains(d.Exact, true) { // the box may have grown
		if err := j.findExactAxes(ctx, d); err != nil {
			return nil, err
		}
	}
	meshes, graded, err := d.ladder()
	if err != nil {
		return nil, err
	}
	if err := j.survey(ctx, d, meshes[len(meshes)-1]); err != nil {
		return nil, err
	}
	if d.Horizon > 0 { // there is no iteration to start
		meshes = meshes[:graded+1]
	}
	s := &study{job: j, design: d, graded: graded, probes: map[source]*probe{}}
	for _, m := range meshes {
		s.ladder = append(s.ladder, d.newLevel(m, j.team))
	}
	s.ladder[0].role = answer
	return s, s.planProbes(ctx)
}

// run solves the ladder up to that depth, with the probes on it, and calls each for every step.
func (s *study) run(ctx context.Context, depth int, each func(k int) error) error {
	levels := slices.Clone(s.ladder[depth:])
	for from := range sources {
		if p := s.probes[from]; p != nil && slices.Contains(levels, p.base) {
			levels = append(levels, p.level)
		}
	}
	if s.Horizon > 0 {
		task := taskAnswer
		if depth > 0 {
			task = taskCoarser
		}
		return s.march(ctx, levels, task, each)
	}
	var start *level
	for i := len(s.ladder) - 1; i >= depth; i-- {
		l := s.ladder[i]
		if err := s.solveRung(ctx, l, start); err != nil {
			return err
		}
		if l.solved {
			start = l
		}
		for from := range sources {
			if p := s.probes[from]; p != nil && p.base == l && l.solved {
				if err := s.solveAside(ctx, p.level, l, taskProbe); err != nil {
					return err
				}
			}
		}
	}
	return each(0)
}

func (s *study) solveRung(ctx context.Context, l, start *level) error {
	switch {
	case l != s.ladder[0]:
		return s.solveAside(ctx, l, start, taskCoarser)
	case l.tried:
		return nil
	}
	l.tried = true
	defer l.release()
	task, rule := taskAnswer, s.rule
	if s.byTheLetter { // the fast route goes first, to find what is infinite and what is rough
		task, rule.iterations, rule.either = taskCoarser, 0, true
	}
	if err := s.solveLevel(ctx, l, start, task, rule); err != nil {
		return err
	}
	if l.solved && s.fitControls(l) {
		return errPressed
	}
	if l.steps == 0 {
		l.steps = l.countSteps(ctx)
	}
	l.unseen = l.sumUnseen(ctx)
	if s.byTheLetter {
		return s.recurse(ctx, l, s.design)
	}
	return nil
}

// solveAside solves a level that is not the answer. If it fails, the answer only loses a start or a measure.
func (s *study) solveAside(ctx context.Context, l, start *level, task string) error {
	if l.tried {
		return nil
	}
	l.tried = true
	rule := s.rule
	rule.iterations, rule.either = 5*patience, true
	// From a warm start the first residual is about the gap that the level is to show. But an
	// edge or a boundary can make it far larger there than in the range.
	if start != nil && l.Interpolation == interp.Multilinear && !s.hasOpenAxis() && !s.isConstrained() && start.margin == nil {
		rule.relative = 1e-4
	}
	err := s.solveLevel(ctx, l, start, task, rule)
	if l.release(); errors.Is(err, errDiverged) || errors.Is(err, errBarred) {
		l.diverged = true
		return nil
	}
	return err
}

// finish solves the answer, and stores its tables with their error bars.
func (s *study) finish(ctx context.Context) (*Solution, error) {
	l := s.ladder[0]
	store := s.settings.Store
	if store == nil {
		store = &memoryStore{}
	}
	solution := l.newSolution(store)
	if err := store.Reset(solution); err != nil {
		return nil, err
	}
	solution.Notes = s.notes(l.mesh)
	err := s.run(ctx, 0, func(k int) error {
		if s.Horizon > 0 && s.fitControls(l) {
			return errPressed
		}
		if k == 0 {
			if err := l.checkAnswer(ctx); err != nil {
				return err
			}
		}
		solution.Largest = max(solution.Largest, l.largest())
		e, err := s.estimate(ctx)
		if err != nil {
			return err
		}
		solution.Error.raise(e.bar)
		if e.note != "" {
			solution.Notes = append(solution.Notes, e.note)
		}
		s.current = nil
		l.collect()
		return store.Write(k, l.table(l.box.Whole(), e, s.Horizon == 0))
	})
	if err != nil {
		return nil, err
	}
	solution.Converged, solution.Residual, solution.History, solution.Start = l.solved, l.residual, l.history, l.start
	solution.Error.advise(s.design, solution.Largest)
	if !l.solved {
		return solution, fmt.Errorf("%w: the residual is %.3g after %d iterations", ErrNotConverged, l.residual, len(l.history))
	}
	return solution, nil
}

// checkAnswer refuses a solution that shows the problem to be ill-posed.
func (l *level) checkAnswer(ctx context.Context) error {
	const unreachable = "no node outside the goal can reach it: check the goal against the ranges, and that a step can land in it"
	lo, hi := l.extremes(true)
	if l.Goal != nil && l.Horizon == 0 {
		if ends, err := l.canEnd(ctx); err != nil {
			return err
		} else if !ends {
			return problemErrorf("goal", unreachable)
		}
	}
	switch {
	case lo > hi && len(l.TerminalConstraints) > 0:
		return problemErrorf("terminal_constraints", "no node can meet the constraints up to the horizon: check them, or use more points or more steps")
	case lo > hi && l.Goal != nil:
		return problemErrorf("goal", unreachable)
	case lo > hi:
		return problemErrorf("constraints", "the cost is infinite at every node: check the constraints, the walls and the controls' limits")
	case l.IsRegulator() && l.solved && lo < -1e-3*hi:
		return l.negativeCost(l.state(slices.Index(l.value, lo)))
	}
	return nil
}
