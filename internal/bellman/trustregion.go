package bellman

import (
	"math"

	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
)

type controls = [plant.MaxControls]float64

// A trustRegion is one lane's descent on Q, without derivatives.
type trustRegion struct {
	u, next  controls // the centre, and the best point so far
	q, nextQ float64

	// These are indexed by free control.
	radius       controls
	down, up     controls // the two steps of the fit
	below, above controls // the change in Q at them
	step         controls
	hessian      [plant.MaxControls]controls

	predicted, misfit float64 // the change at the quadratic's minimum, and how wrong that was
}

// spread returns the largest change in Q at the steps along the axes.
func (t *trustRegion) spread(free []freeControl) (spread float64) {
	for k := range free {
		spread = max(spread, math.Abs(t.below[k]), math.Abs(t.above[k]))
	}
	return spread
}

// barrier is a change in Q that only an inadmissible control makes.
const barrier = stencil.Finite / 4

func (t *trustRegion) isNonsmooth(free []freeControl) bool {
	const goodFit = 0.01 // of the spread
	spread := t.spread(free)
	return spread > barrier || t.misfit > goodFit*spread
}

// chooseSteps picks two distinct steps within the limits: one to each side, or near a limit both inwards.
func (t *trustRegion) chooseSteps(k int, f freeControl) {
	const near = 1.0 / 8 // of the radius
	r, u := t.radius[k], t.u[f.index]
	down, up := max(f.lo-u, -r), min(f.hi-u, r)
	if down > -near*r {
		down = up / 2
	} else if up < near*r {
		up = down / 2
	}
	t.down[k], t.up[k] = down, up
}

// minimise sets step to the quadratic's minimum within the limits and twice the radius, by coordinate descent.
func (t *trustRegion) minimise(free []freeControl) {
	const passesPerControl, settled = 40, 1e-4 // one control needs one pass; a move is measured in radii
	var gradient controls
	t.predicted = 0
	for k := range free {
		if t.below[k]+t.above[k] > 2*barrier {
			return
		}
		left, right := t.below[k]/t.down[k], t.above[k]/t.up[k]
		t.hessian[k][k] = 2 * (right - left) / (t.up[k] - t.down[k])
		gradient[k] = right - t.hessian[k][k]*t.up[k]/2
	}
	slope := func(k int) float64 { // of the quadratic, at the step
		g := gradient[k]
		for l := range free {
			g += t.hessian[k][l] * t.step[l]
		}
		return g
	}
	for pass, moved := 0, true; moved && pass <= passesPerControl*(len(free)-1); pass++ {
		moved = false
		for k, f := range free {
			g, to := slope(k), 0.0
			if t.hessian[k][k] > 0 {
				to = t.step[k] - g/t.hessian[k][k]
			} else if g != 0 {
				to = -math.Copysign(math.Inf(1), g)
			}
			if math.IsNaN(to) {
				to = 0
			}
			to = max(min(to, 2*t.radius[k], f.hi-t.u[f.index]), -2*t.radius[k], f.lo-t.u[f.index])
			moved = moved || math.Abs(to-t.step[k]) > settled*t.radius[k]
			t.step[k] = to
		}
	}
	for k := range free {
		t.predicted += (gradient[k] + slope(k)) / 2 * t.step[k]
	}
}

// advance moves the centre to the best point, and reports whether more is to be gained.
func (t *trustRegion) advance(free []freeControl, round int, tolerance float64) bool {
	// The factors on the radius: after a step beyond that many radii, a good fit, a gain along a ridge, and otherwise.
	const expand, afterGoodFit, alongRidge, shrink = 1.5, 1.0 / 16, 0.9, 0.5
	spread, gain, far := t.spread(free), t.q-t.nextQ, false
	for k, f := range free {
		far = far || math.Abs(t.next[f.index]-t.u[f.index]) > expand*t.radius[k]
	}
	t.u, t.q = t.next, t.nextQ
	factor := shrink
	switch {
	case spread <= tolerance || round > 0 && !(spread > barrier) && gain <= tolerance && t.misfit <= tolerance:
		return false
	case far:
		factor = expand
	case !t.isNonsmooth(free):
		factor = afterGoodFit
	case len(free) > 1 && gain > tolerance:
		factor = alongRidge
	}
	for k := range free {
		t.radius[k] *= factor
	}
	return true
}
