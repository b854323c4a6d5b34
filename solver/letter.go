package solver

import (
	"context"
	"math"
	"slices"

	"example.org/costogo/internal/gpi"
	"example.org/costogo/interp"
)

// A recursion is the paper's (6)–(14) to the letter: synchronous sweeps, and the given N_i.
type recursion struct {
	*level
	job    *job
	report func(goal float64) error

	previous []float64 // V_{i−1}
	goal     float64   // for the residual
	guard    evaluationGuard
	hasLaw   bool // whether the start has a v₀
}

// recurse runs Algorithm 3 on a level that the fast route has solved. It keeps what
// that found to be fixed or rough: a mask that changed with the iterates would
// change the operator that the theorems speak of.
func (j *job) recurse(ctx context.Context, l *level, d *design) error {
	r := &recursion{level: l, job: j, report: j.reporter(l, taskAnswer)}
	if l.startPolicy = j.settings.StartPolicy; l.startPolicy != nil {
		l.policy = l.law()
	}
	l.solved, l.history, l.precision = false, nil, 1e-14*l.largest()
	l.arrange(false)
	if err := r.begin(ctx, d); err != nil {
		return err
	}
	rule := j.rule
	if rule.iterations == 0 {
		rule.iterations = letterIterations
	}
	return gpi.Run(ctx, r, func(sweep gpi.Sweep) (gpi.Verdict, error) {
		verdict, err := r.decide(ctx, sweep, rule)
		if err == nil {
			err = r.observe(sweep.I, sweep.J, verdict != gpi.Evaluate)
		}
		return verdict, err
	})
}

func (r *recursion) Improve(ctx context.Context) (float64, error) {
	r.previous = append(r.previous[:0], r.value...)
	change, err := r.improve(ctx, scope{})
	if r.formula != nil && err == nil { // the moves were recorded for Ψ, and the sweeps need them for the table
		r.formula = nil
		err = r.recordAll(ctx)
	}
	return change, err
}

func (r *recursion) Evaluate(context.Context) (float64, error) {
	return r.evaluate(r.value, r.waves, nil), nil
}

func (r *recursion) decide(ctx context.Context, s gpi.Sweep, rule stoppingRule) (gpi.Verdict, error) {
	if !(s.Change < 1e100) && (r.margin == nil || math.IsNaN(s.Change)) {
		return gpi.Stop, r.unstable(s.I)
	}
	if s.J == 0 {
		r.residual, r.guard = s.Residual, evaluationGuard{}
		r.history = append(r.history, Record{Residual: s.Residual})
		r.goal = r.target(ctx, rule)
		r.precision = min(r.precision, 1e-14*r.largest())
		if err := r.report(r.goal); err != nil {
			return gpi.Stop, err
		}
	}
	sweeps := autoSweeps
	if sequence := r.job.settings.Sweeps; len(sequence) > 0 {
		sweeps = gpi.Sweeps(sequence, s.I)
	}
	r.solved = s.Residual <= r.goal
	switch {
	case r.solved:
	case sweeps == Unlimited && s.Change > r.goal/4:
		if r.guard.isStuck(r.level, s.J, s.Change) {
			return gpi.Stop, r.unstable(s.I)
		}
		return gpi.Evaluate, nil
	case s.J < sweeps:
		return gpi.Evaluate, nil
	}
	record := &r.history[len(r.history)-1]
	record.Sweeps, record.Decrease = s.J, math.Inf(-1)
	for i, v := range r.value[:r.layout.Len()] {
		if fall := r.previous[i] - v; fall > record.Decrease && v < interp.Finite {
			record.Decrease = fall
		}
	}
	if r.solved || s.I >= rule.iterations {
		return gpi.Stop, nil
	}
	return gpi.Improve, nil
}

// autoSweeps is N_i where a start is given but no sequence.
const autoSweeps = 20

func (r *recursion) observe(i, j int, last bool) error {
	observe := r.job.settings.Observe
	if observe == nil {
		return nil
	}
	t := r.table(r.box.Whole(), estimate{}, false)
	if i == 0 && !r.hasLaw {
		for _, u := range t.Policy {
			fill(u, math.NaN())
		}
	}
	return observe(Iterate{I: i, J: j, Last: last, Solution: r.unfinished(&memoryStore{[]*Table{t}})})
}

// An evaluationGuard ends the evaluation of a law that does not stabilise. Under
// one that does, the change falls between sweep n and sweep 2n once n is large.
type evaluationGuard struct {
	next   int
	change float64
}

func (g *evaluationGuard) isStuck(l *level, sweep int, change float64) bool {
	if g.next == 0 {
		for _, a := range l.box {
			g.next += 2 * a.Len()
		}
		g.next, g.change = max(g.next, 512), math.Inf(1)
	}
	if sweep < g.next {
		return false
	}
	stuck := change > 0.999*g.change && (l.Gamma() == 1 || change > g.change) || sweep > 1<<22
	g.next, g.change = 2*sweep, change
	return stuck
}

// unstable returns the error for law i, whose cost does not settle.
func (r *recursion) unstable(i int) error {
	worst, at := -1.0, 0
	r.eachRow(func(first, end int) {
		for node := first; node < end; node++ {
			if size := math.Abs(r.value[node]); !(size <= worst) && !r.fixed.Contains(uint32(node)) {
				worst, at = size, node
			}
		}
	})
	state := r.describe(r.state(at))
	if i == 0 {
		return problemErrorf("solver.start_policy", "the start policy does not stabilise the plant: its cost from %s grows without bound; give an admissible law, or none", state)
	}
	return problemErrorf("solver.sweeps", "the law of iteration %d does not stabilise the plant: its cost from %s grows without bound; start from a larger start_value or from an admissible start_policy, or use fewer sweeps", i, state)
}

// followStart gives each lane the control of v₀, moved within the limits.
func (w *worker) followStart() [][]float64 {
	if w.v0 == nil {
		w.v0 = w.startPolicy.Bind(w.Shape(len(w.Problem.Controls)))
	}
	copy(w.after, w.lanes[:len(w.States)])
	given, u := w.v0(w.after, AllInputs, w.n), w.varyControls()
	for j, c := range w.Problem.Controls {
		for i, x := range given[j] {
			if u[j][i] = c.nearest(x); c.allows(x) || w.idle[i] || w.fault != nil {
				continue
			}
			if state := slices.Clip(w.point(i)[:len(w.States)]); w.inRange(state) {
				w.fault = problemErrorf("solver.start_policy", "at %s the start policy gives %s = %g, which that control cannot take; clip it to the limits",
					w.describe(state), w.name(len(w.States)+j), x)
			}
		}
	}
	return u
}
