package adapt

import (
	"cmp"
	"context"
	"errors"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/viability"
)

// A level is one mesh, and what has been found on it.
type level struct {
	solution  *iterate.Solution // it has only its operator until it is tried
	role      role
	costScale float64
	tried     bool
	used      []plant.Interval // of each control, by the laws so far
}

// A role is what a level is solved for.
type role uint8

const (
	comparison role = iota // to start a finer level, or to measure its error
	answer
	pilot // to find the box and the controls' intervals
)

func (j *job) newLevel(c *choices, m mesh.Mesh, r role) *level {
	T := bellman.New(c.spec.Plant, m, bellman.Scheme{Method: c.spec.Method, Refine: c.spec.Refine, Beyond: c.beyond, Ghosts: true})
	guessing := r == pilot && c.spec.IsFitting() // the guessed interval of a control may reach where formulas overflow
	return &level{solution: &iterate.Solution{T: T.On(j.pool).Strict(!guessing)}, role: r, costScale: c.costScale}
}

var errInfeasible = errors.New("a node has no control with a finite cost")

// solveLevel runs inexact policy iteration on l, from start if that is not nil. It returns nil if the answer needs a refined search.
//
// To look for infinite values takes time, so at first it does that only where they are to be expected.
func (j *job) solveLevel(ctx context.Context, l *level, start *iterate.Solution, task string, stop iterate.Control) (*iterate.Iteration, error) {
	const defaultIterations = 1000
	stop.Iterations = cmp.Or(stop.Iterations, defaultIterations)
	T, p := l.solution.T, l.solution.T.Plant
	o := viability.Options{
		CostScale:       l.costScale,
		OnlyEquilibrium: start != nil && start.Nodes.ZeroCost.Count() <= 1,
		FindInfinite: p.IsConstrained() || T.Scheme.Beyond.Fatal || start == nil && p.Gamma() == 1 ||
			start != nil && (start.V.LevelSet != nil || start.T.Scheme.Refine != T.Scheme.Refine),
	}
	l.tried = true
	for {
		cacheBytes, err := j.budget.cacheFor(T, o.FindInfinite)
		if err != nil {
			return nil, err
		}
		stop.Report = j.reporter(l, task)
		nodes, V, err := viability.Classify(ctx, T, o)
		if err != nil || nodes.NeedsRefine && l.role == answer {
			return nil, err
		}
		if nodes.NeedsRefine {
			T = T.Refined()
			continue
		}
		it := iterate.New(T, V, nodes, cacheBytes)
		it.Steps = l.solution.Steps // a second try need not count them again
		l.solution = it.Solution
		if err := j.startWarm(ctx, it, start); err != nil {
			return nil, err
		}
		mayDiverge := p.HasEdge(grid.Open) && !T.Scheme.Beyond.Fatal || p.Gamma() == 1 && (!o.FindInfinite || T.Scheme.Beyond.LeastCost < 0)
		if err := it.Inexact(ctx, stop, mayDiverge); err != nil {
			return nil, err
		}
		stalled := it.Status == iterate.Diverged || it.Status == iterate.Unfinished && len(it.History) > iterate.Patience
		if o.FindInfinite || it.Status != iterate.Infeasible && !(stalled && p.Gamma() == 1) {
			return it, nil
		}
		o.FindInfinite = true
	}
}

// startWarm starts an iteration from the user's table or from a solved level, whichever is finer.
func (j *job) startWarm(ctx context.Context, it *iterate.Iteration, start *iterate.Solution) error {
	const largeLevel, stepsGrowth = 1 << 14, 1.25 // to count the steps costs sweeps, and they grow only slowly with the grid
	if start != nil && it.T.Layout.Len() > largeLevel {
		it.Steps = stepsGrowth * start.Steps
	}
	switch {
	case !it.CanStartWarm():
	case j.WarmStart != nil && (start == nil || j.WarmNodes > start.T.Mesh.Box.Len()):
		T, V, err := j.WarmStart(it.T.Mesh.Box.Shape())
		if err != nil {
			return err
		}
		return it.StartFrom(ctx, T.On(j.pool), V)
	case start != nil:
		return it.StartFrom(ctx, start.T, start.V)
	}
	return nil
}

// solveBackwards runs backward induction on the levels in step, and calls each, until it returns false,
// when they all hold the values of a step. The first level is the one reported on.
func (j *job) solveBackwards(ctx context.Context, levels []*level, task string, each func() (bool, error)) error {
	const tolerance, pilotTolerance = 1e-14, 1e-6 // of a refined search
	report := j.reporter(levels[0], task)
	for _, l := range levels {
		l.solution, l.used = iterate.AtHorizon(l.solution.T), nil
	}
	for range j.spec.Plant.Horizon {
		for _, l := range levels {
			fraction := tolerance
			if l.role == pilot {
				fraction = pilotTolerance
			}
			s, err := iterate.StepBack(ctx, l.solution, fraction)
			if err != nil {
				return err
			}
			l.solution = s
			if j.spec.IsFitting() {
				l.noteControls()
			}
		}
		if err := report(0); err != nil {
			return err
		}
		if goOn, err := each(); !goOn || err != nil {
			return err
		}
	}
	return nil
}

// noteControls widens l.used to hold the law at the finite nodes of the range, or for a pilot of the whole box.
func (l *level) noteControls() {
	s := l.solution
	rows := s.Rows
	if l.role == pilot {
		rows = func(yield func(first, end int) bool) { yield(0, s.T.Layout.Len()) }
	}
	for j, rest := range s.T.Plant.Rest().U {
		if len(l.used) == j {
			l.used = append(l.used, plant.Between(rest, rest))
		}
		for first, end := range rows {
			for node := first; node < end; node++ {
				if u := s.Law.At(j, node); (u < l.used[j].Lo || u > l.used[j].Hi) && s.V.IsFinite(node) {
					l.used[j] = l.used[j].Hull(u, u)
				}
			}
		}
	}
}

// fitControls fits the intervals of the controls to a level's law, and reports whether that calls for another solve.
func (c *choices) fitControls(l *level) (again bool) {
	if c.spec.IsFitting() {
		l.noteControls()
		c.spec, again = c.spec.FitControls(l.solution.T.Mesh, l.used, l.role == pilot)
	}
	return again
}
