package iterate

import (
	"math"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/stencil"
)

// Patience is how many improvements may pass without the residual halving.
const Patience = 40

// A watchdog tells an iteration that will never converge from one that is slow.
type watchdog struct {
	mayDiverge    bool
	highest, best float64 // residuals
	since         int     // improvements since the best residual halved
	size          float64 // of the values at that time
	count         int     // of improvements
	pastTransient bool
}

// isPastTransient takes each residual, and reports whether the first transient is over.
func (w *watchdog) isPastTransient(residual float64) bool {
	const decayed, longest = 1e-3, 12
	w.count++
	w.highest = max(w.highest, residual)
	w.pastTransient = w.pastTransient || residual < decayed*w.highest || w.count > longest
	return w.pastTransient
}

type trend uint8

const (
	progressing trend = iota
	oscillating
	diverging
)

// check takes the residual and the size of the values after each improvement.
func (w *watchdog) check(residual, size float64, cubic bool) trend {
	const explosion, slowGrowth, stalled = 1e15, 4, 8 // factors on the size, and improvements
	w.since++
	if w.best == 0 || residual < w.best/2 && residual < stencil.Finite {
		w.best, w.since, w.size = residual, 0, size
	}
	switch {
	case math.IsNaN(residual) || size > explosion*w.size && w.size > 0:
		return diverging
	case cubic && w.since > 0 && w.since%stalled == 0 && w.pastTransient:
		return oscillating
	case w.mayDiverge && w.since > Patience && size > slowGrowth*w.size:
		return diverging
	}
	return progressing
}

// An evaluationGuard ends the evaluation of a law that does not stabilise. Under
// one that does, the change falls between sweep n and sweep 2n once n is large.
type evaluationGuard struct {
	next   int
	change float64
}

func (g *evaluationGuard) isStuck(T *bellman.Operator, sweep int, change float64) bool {
	const leastSweeps, mostSweeps, noFall = 512, 1 << 22, 0.999
	if g.next == 0 { // first let a change cross the grid twice
		for _, a := range T.Mesh.Box {
			g.next += 2 * a.Len()
		}
		g.next, g.change = max(g.next, leastSweeps), math.Inf(1)
	}
	if sweep < g.next {
		return false
	}
	stuck := change > noFall*g.change && (T.Plant.Gamma() == 1 || change > g.change) || sweep > mostSweeps
	g.next, g.change = 2*sweep, change
	return stuck
}
