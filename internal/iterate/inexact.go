package iterate

import (
	"context"
	"math"
	"slices"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/gpi"
	"example.org/costogo/internal/stencil"
)

// inexact is inexact policy iteration, the fastest route to the fixed point. It runs Algorithm 3 with Gauss–Seidel
// sweeps, and chooses N_i by how fast they converge. Where there are many control points, most improvements try only
// a few; the one that ends the iteration always tries them all.
type inexact struct {
	*Iteration
	control   Control
	evaluator *evaluator
	watchdog  watchdog

	shortcuts int     // how many more runs of nearby improvements may be tried
	enough    float64 // the change at which this evaluation ends
	least     float64 // change of this evaluation
	budget    int     // of cycles for an evaluation
}

// The budget of an evaluation doubles when it is used up, and is quartered when the law does not stabilise.
const (
	coldCycles, warmCycles, maxCycles = 2, 64, 256
	unstableGrowth                    = 16 // of the change, within one evaluation
)

// Inexact runs inexact policy iteration. mayDiverge says that the problem leaves room for slow divergence.
func (it *Iteration) Inexact(ctx context.Context, c Control, mayDiverge bool) error {
	const firstTolerance, shortcuts, leastSaving = 1e-9, 3, 8 // a nearby search must save that factor
	d := &inexact{Iteration: it, control: c, budget: coldCycles, watchdog: watchdog{mayDiverge: mayDiverge}}
	if it.warm {
		d.budget = warmCycles
	}
	if m := it.T.Mesh; it.warm && !it.T.Scheme.Refine && m.ControlPoints() >= leastSaving*(2*len(m.Controls)+1) && c.Iterations > 1 {
		it.Search.Scope, d.shortcuts = it.T.Thinned(), shortcuts
	}
	it.findKinks(false)
	it.Search.Tolerance = firstTolerance * it.Largest()
	if err := c.observeStart(*it.Solution); err != nil {
		return err
	}
	return gpi.Algorithm3(ctx, d, func(s gpi.Sweep) (last, stop bool, err error) {
		if s.J == 0 {
			stop, err = d.afterImprovement(ctx, s)
		} else {
			last = d.afterEvaluation(s)
		}
		stop = stop || it.Status != Unfinished
		if err == nil {
			err = c.observe(gpi.Index{I: s.I, J: s.J, Last: last || stop}, it.Solution)
		}
		return last, stop, err
	})
}

func (d *inexact) Improve(ctx context.Context) (float64, error) {
	const firstWarmSort = 16 // a warm start is already in order
	// Cubic interpolation needs smooth iterates, and from a cold start only synchronous sweeps give them.
	i, byValue := len(d.History)+1, d.warm || d.T.Scheme.Method == stencil.Multilinear
	if isPowerOf2 := i&(i-1) == 0; d.evaluator == nil || byValue && isPowerOf2 && (!d.warm || i >= firstWarmSort) {
		d.sweeper.Arrange(d.V, byValue)
		d.evaluator = newEvaluator(d.sweeper, d.V, d.Law, nil)
	}
	return d.sweeper.Improve(ctx, d.V, d.Law, d.Search)
}

func (d *inexact) Evaluate(context.Context) (float64, error) {
	change := d.evaluator.cycle(0)
	if change > d.enough && len(d.sweeper.Blocks) > 1 {
		d.evaluator.sweepActiveSet(change, d.enough/2)
	}
	return change, nil
}

func (d *inexact) afterEvaluation(s gpi.Sweep) (last bool) {
	d.History[len(d.History)-1].Sweeps = s.J
	d.least = min(d.least, s.Change)
	switch {
	case math.IsNaN(s.Change) || s.Change > stencil.Finite && d.V.LevelSet == nil:
		d.Status = Diverged
	case s.Change <= d.enough:
	case s.Change > unstableGrowth*d.least:
		d.budget = max(d.budget/4, 1)
	case s.J >= d.budget:
		d.budget = min(2*d.budget, maxCycles)
	default:
		return false
	}
	return true
}

func (d *inexact) afterImprovement(ctx context.Context, s gpi.Sweep) (stop bool, err error) {
	if d.V.LevelSet == nil && s.Residual > stencil.Finite {
		d.Status = Infeasible
		return true, nil
	}
	before := d.Residual
	d.Residual, d.least = s.Residual, math.Inf(1)
	d.History = append(d.History, Record{Residual: stencil.Unbounded(s.Residual), Decrease: math.NaN()})
	target := d.target(ctx, d.control)
	if err := d.control.Report(target); err != nil {
		return true, err
	}
	// The first iterates carry the kinks of their start, and those should not stay.
	newKinks := d.findKinks(d.watchdog.isPastTransient(s.Residual))
	if !newKinks && s.Residual <= target && d.Search.Scope.IsFull() {
		d.Status = Converged
	}
	if d.Status == Converged || s.I >= d.control.Iterations || d.watchdog.since > 2*Patience && !d.control.Persist {
		return true, nil
	}
	d.planNext(s, before, target)
	d.evaluator.restart(s.Residual)
	switch d.watchdog.check(s.Residual, d.size.box, d.T.Scheme.Method == stencil.Cubic) {
	case diverging:
		d.Status = Diverged
	case oscillating:
		err = d.dampOscillation(ctx)
	case progressing:
	}
	return false, err
}

// planNext chooses how exactly to evaluate this law, and the scope of the next improvement.
func (d *inexact) planNext(s gpi.Sweep, before, target float64) {
	const (
		mostForcing    = 0.03
		nearlyThere    = 1000 // times the target: a partial search hands over to the full one
		worthAShortcut = 10   // times the target: a full search hands back
		mostStalls     = 4    // partial searches in a row that do not halve the residual
	)
	// While the law changes much, evaluating it well is wasted (Eisenstat and Walker, 1996).
	scope, forcing := &d.Search.Scope, mostForcing
	if s.I > 1 && scope.IsFull() {
		forcing = min(forcing, s.Residual/before*s.Residual/before)
	}
	d.enough = max(forcing*s.Residual, target/4)
	switch full := scope.IsFull(); {
	case !full && s.Residual <= nearlyThere*target || s.I+1 >= d.control.Iterations:
		*scope = bellman.Scope{}
		d.enough = target / 4
	case !full && d.watchdog.since > mostStalls:
		*scope = bellman.Scope{}
	case !full:
		*scope = bellman.Nearby()
	case d.shortcuts > 0 && s.Residual > worthAShortcut*target:
		*scope = bellman.Nearby()
		d.watchdog.best = 0
		d.shortcuts--
	}
}

// dampOscillation makes interpolation multilinear around the nodes that an improvement
// changes most. Cubic interpolation is not monotone, and can feed on its own overshoot.
func (d *inexact) dampOscillation(ctx context.Context) error {
	whole := d.T.Mesh.Box.Whole()
	before, kinks := d.V.Extract(whole, false), slices.Clone(d.V.Kinks)
	change, err := d.sweeper.Improve(ctx, d.V, d.Law, bellman.Search{Tolerance: d.Search.Tolerance})
	for i, v := range d.V.Extract(whole, false) {
		if math.Abs(v-before[i]) > change/4 {
			kinks.Set(uint32(i))
		}
	}
	d.V.SetKinks(kinks)
	return err
}
