package verify

import (
	"math"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// An Ending says why a rollout ended.
type Ending string

// The endings.
const (
	AtGoal        Ending = "goal"
	AtHorizon     Ending = "horizon"
	AtEquilibrium Ending = "equilibrium"     // it stays within [RestRadius] of it, and is not moving away
	TailVanished  Ending = "negligible-tail" // what is left to pay is less than a millionth
	OutOfSteps    Ending = "step-limit"
	Stalled       Ending = "stalled"    // with no discount, the value has stopped falling
	Diverged      Ending = "diverged"   // the state is a million widths of the box away
	Infeasible    Ending = "infeasible" // a constraint, wall or control limit is broken, or a number is NaN
)

// Complete reports whether the run reached the end that its problem sets, so
// that its total is the cost of the law and not merely that of a part of the run.
func (e Ending) Complete() bool {
	return e == AtGoal || e == AtHorizon || e == AtEquilibrium || e == TailVanished
}

// MaxSteps ends a rollout that has no horizon and that nothing else ends.
const MaxSteps = 100_000

// RestRadius is how near the equilibrium a run must stay to be at rest, as a fraction of the half-width of each state's range.
const RestRadius = 0.01

const (
	negligible = 1e-6
	farAway    = 1e6
	// The value is compared with its lowest so far at this step and at its doubles.
	firstStallTest = 512
)

// A stay is a run's unbroken time within [RestRadius], in periods of stayPeriod steps.
//
// An unstable law may pass through the equilibrium, or leave it slowly. So the first period,
// in which the run arrives, does not count, and it is at rest after the first later
// period in which it goes no further out than in those between.
type stay struct {
	steps        int
	peak, record float64 // the largest distance in this period, and in the earlier ones that count
}

const stayPeriod = 50

// extend takes the run's distance after a step, and reports whether it is now at rest.
func (s *stay) extend(distance float64) (atRest bool) {
	if !(distance <= RestRadius) {
		*s = stay{}
		return false
	}
	s.steps++
	s.peak = max(s.peak, distance)
	if s.steps%stayPeriod != 0 {
		return false
	}
	atRest = s.steps > 2*stayPeriod && s.peak <= s.record*(1+negligible)
	if s.steps > stayPeriod {
		s.record = max(s.record, s.peak)
	}
	s.peak = 0
	return atRest
}

// distanceFromRest returns how far x lies from the equilibrium, in half-widths of the range, on the axis where that is most.
func distanceFromRest(p *solver.Problem, x []float64) (distance float64) {
	for d := range x {
		distance = max(distance, 2*drift(p, d, x[d]))
	}
	return distance
}

func isFar(box grid.Grid, x []float64) bool {
	for d, axis := range box {
		if math.Abs(x[d]-axis.Min()) > farAway*(axis.Max()-axis.Min()) {
			return true
		}
	}
	return false
}

// ending returns why a run ends at its present state, or "" if it goes on.
func (l *closedLoop) ending(r *run) Ending {
	p, box := &l.solution.Problem, l.solution.Box
	switch {
	case l.Steps > 0 && r.Steps == l.Steps:
		return OutOfSteps
	case p.Horizon > 0:
		return ""
	case isFar(box, r.Final):
		return Diverged
	case l.Steps > 0:
		return ""
	case p.IsRegulator() && l.isAtRest(r):
		return AtEquilibrium
	case r.weight <= negligible && r.weight*math.Abs(r.cost) <= negligible*math.Abs(r.Total):
		return TailVanished
	case r.Steps == MaxSteps:
		return OutOfSteps
	}
	return ""
}

// isAtRest takes a run that is back to where its stay began, if its law is the table's: from there on, the table's value is its cost.
func (l *closedLoop) isAtRest(r *run) bool {
	p := &l.solution.Problem
	if l.toGridError && cellsFromRest(p, l.solution.Box, r.Final) <= 1 {
		return true
	}
	atRest := r.stay.extend(distanceFromRest(p, r.Final))
	if r.stay.steps == 1 {
		r.arrival = *r.Rollout
	}
	if atRest && l.Law == nil {
		*r.Rollout = r.arrival
	}
	return atRest
}

// isStallTest reports whether this is a step at which to look for runs that will never end.
func (l *closedLoop) isStallTest() bool {
	p := &l.solution.Problem
	return l.Steps == 0 && p.Gamma() == 1 && p.Horizon == 0 && l.k >= firstStallTest && l.k&(l.k-1) == 0
}

// testStall ends the runs that are going nowhere, given the table's values at their states.
func (l *closedLoop) testStall(runs []*run, values []float64) {
	p, mean := &l.solution.Problem, 0.0
	for i, r := range runs {
		cost := sign(p) * values[i]
		mean += cost / float64(len(runs))
		switch {
		case !p.IsRegulator() && l.k-r.charged >= firstStallTest/2 && math.Abs(cost) <= negligible*l.solution.Largest:
			r.End = TailVanished // it waits for free where nothing is left to gain
		case len(p.Noises) == 0 && !r.progress.falls(cost) && r.stay.steps < l.k/2:
			r.End = Stalled
		}
	}
	// Under noise one run may wander for long and still end, but a sample tells. If none has ended
	// in three times MaxSteps steps between them, most would not within MaxSteps (the rule of three).
	if l.isSample && len(p.Noises) > 0 && !l.progress.falls(mean) && len(runs)*(l.k-l.lastEnded) >= 3*MaxSteps {
		for _, r := range runs {
			if r.End == "" {
				r.End = Stalled
			}
		}
	}
}

// A progress is the least value seen at a stall test.
type progress struct {
	lowest float64
	seen   bool
}

// falls reports whether a value is the first finite one, or clearly a new low.
func (p *progress) falls(value float64) bool {
	if !isFinite(value) || p.seen && value >= p.lowest-1e-4*math.Abs(value) {
		return false
	}
	p.lowest, p.seen = value, true
	return true
}
