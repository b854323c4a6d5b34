// Package solver computes the optimal cost-to-go of a discrete-time plant,
//
//	J*(x) = min over u of E[U(x, u, w) + γ·J*(F(x, u, w))],
//
// by generalized policy iteration on a dense grid, and estimates how far its
// table is from J*. The algorithm is that of D. Liu, Q. Wei and P. Yan, IEEE
// Trans. Systems, Man, and Cybernetics: Systems 45(12), 2015; numbers in
// parentheses are its equations.
//
// Describe the plant in a [Problem], call [Solve], and ask the [Solution].
// Results are the same, bit for bit, for any number of threads and any memory limit.
package solver

import (
	"context"
	"errors"
	"time"

	"example.org/costogo/internal/team"
)

// Solve computes the optimal cost-to-go of p. If the iteration does not converge,
// the accuracy is out of reach or ctx ends, it returns its best solution, if it
// has one, together with the error. Faults of the input are a [*ProblemError].
func Solve(ctx context.Context, p Problem, s Settings) (*Solution, error) {
	began := time.Now()
	if err := p.Validate(); err != nil {
		return nil, err
	}
	if err := s.validate(&p); err != nil {
		return nil, err
	}
	if p.IsRegulator() {
		if err := p.checkEquilibrium(); err != nil {
			return nil, err
		}
	}
	j := &job{settings: s, memory: memoryLimit(s.Memory), saved: began}
	j.team = team.New(j.threads(&p))
	defer j.team.Close()
	j.rule = stoppingRule{residual: s.Tolerance, distance: defaultDistance, iterations: s.MaxIterations}

	held, ends := p.holdingEnds(newDesign(&p, &s).reach)
	j.solvesTwice = ends != nil
	solution, err := j.solve(ctx, &p)
	switch {
	case solution == nil && ctx.Err() != nil:
		solution = j.unfinished()
	case solution == nil:
		err = j.blameLookups(ctx, &held, ends, err)
	case solution.Converged:
		if fault := j.checkLookups(ctx, solution); ctx.Err() != nil && fault != nil {
			err = fault // the work is kept, as after any interruption
		} else if fault != nil {
			return nil, fault
		}
	}
	if solution != nil {
		solution.Seconds = time.Since(began).Seconds()
	}
	return solution, err
}

// A job is one call of [Solve].
type job struct {
	settings    Settings
	team        *team.Team
	rule        stoppingRule
	memory      int64   // the limit, in bytes
	least       float64 // what the current design's arrays need without a plan,
	need        int64   // and the whole program with one
	solvesTwice bool    // see checkLookups

	current *level // the finest that holds values, for checkpoints
	saved   time.Time
}

func (s *Settings) byTheLetter() bool {
	return len(s.Sweeps) > 0 || s.StartValue != nil || s.StartPolicy != nil || s.Observe != nil
}

func (j *job) solve(ctx context.Context, p *Problem) (*Solution, error) {
	if j.settings.Accuracy > 0 {
		return j.solveToAccuracy(ctx, p)
	}
	d := newDesign(p, &j.settings)
	if err := j.scout(ctx, d); err != nil {
		return nil, err
	}
	return j.solveDesign(ctx, d, j.settings.byTheLetter())
}

// maxRevisions bounds how often a design is widened after its scouting.
const maxRevisions = 12

// solveDesign solves a scouted design, which it revises if its box or its controls prove too narrow.
func (j *job) solveDesign(ctx context.Context, d *design, byTheLetter bool) (*Solution, error) {
	for revision := 0; ; revision++ {
		s, err := j.newStudy(ctx, d)
		if err != nil {
			return nil, err
		}
		s.byTheLetter = byTheLetter
		revised := false
		if revision < maxRevisions {
			revised, err = s.revise(ctx)
		}
		var solution *Solution
		if err == nil && !revised {
			solution, err = s.finish(ctx)
		}
		switch {
		case errors.Is(err, errDiverged):
			revised, err = true, d.escape()
		case errors.Is(err, errLocked):
			d.unlock()
			revised, err = true, j.scout(ctx, d)
		case errors.Is(err, errPressed) && revision < 2*maxRevisions:
			revised, err = true, nil
		case errors.Is(err, errPressed):
			err = d.boundless()
		}
		if err != nil || !revised {
			return solution, err
		}
	}
}

// The default bounds on improvements. The paper's recursion may be value iteration, which needs far more.
const (
	defaultIterations = 1000
	letterIterations  = 100_000
)

// solveLevel takes l to its fixed point, from the values of start if that is not nil.
func (j *job) solveLevel(ctx context.Context, l, start *level, task string, rule stoppingRule) error {
	if rule.iterations == 0 {
		rule.iterations = defaultIterations
	}
	for thorough := l.expectsInfinite(start); ; thorough = true {
		least := j.leastFor(l, thorough)
		if err := j.checkMemory(float64(l.box.Len()), float64(len(l.order)), least); err != nil {
			return err
		}
		report := j.reporter(l, task)
		err := l.prepare(ctx, start, thorough)
		if errors.Is(err, errLocked) && l.role != answer {
			l.Refine = true
			err = l.prepare(ctx, start, thorough)
		}
		if err != nil {
			return err
		}
		warm, err := j.warmUp(ctx, l, start)
		if err != nil {
			return err
		}
		l.listRuns()
		l.makePlan(int64(j.spareBytes(float64(l.layout.Len()), len(l.box), least)))
		mayDiverge := l.hasOpenAxis() && !l.Beyond.Fatal || l.Gamma() == 1 && (!thorough || l.Beyond.LeastCost < 0)
		err = (&descent{level: l, rule: rule, warm: warm, report: report, watchdog: watchdog{wary: mayDiverge}}).run(ctx)
		stalled := errors.Is(err, errDiverged) || err == nil && !l.solved && len(l.history) > patience
		if thorough || !errors.Is(err, errBarred) && !(stalled && l.Gamma() == 1) {
			return err
		}
	}
}
