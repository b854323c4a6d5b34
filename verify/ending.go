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
	TailVanished  Ending = "negligible-tail" // the remaining cost is less than a millionth of the total
	OutOfSteps    Ending = "step-limit"
	Stalled       Ending = "stalled"    // with no discount, the value has stopped falling
	Diverged      Ending = "diverged"   // the state is a million widths of the box away
	Infeasible    Ending = "infeasible" // a constraint, wall or control limit is broken, or a number is NaN
)

// Complete reports whether the run reached the end that its problem defines, so that its total is the whole cost of
// the law.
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
	// Stall tests compare the value with its minimum so far, at this step and each later power of two.
	firstStallTest = 512
)

// A dwell tracks a run's consecutive steps within [RestRadius], in periods of dwellPeriod steps.
//
// An unstable law may pass through the equilibrium, or leave it slowly. So the first period, in which the run arrives,
// is ignored. The run is at rest after the first period, from the third on, whose peak distance is no larger than the
// peaks before it.
type dwell struct {
	steps        int
	peak, record float64 // the largest distance in this period, and in the earlier ones that count
}

const dwellPeriod = 50

// extend takes the run's distance after a step, and reports whether it is now at rest.
func (s *dwell) extend(distance float64) (atRest bool) {
	if !(distance <= RestRadius) {
		*s = dwell{}
		return false
	}
	s.steps++
	s.peak = max(s.peak, distance)
	if s.steps%dwellPeriod != 0 {
		return false
	}
	atRest = s.steps > 2*dwellPeriod && s.peak <= s.record*(1+negligible)
	if s.steps > dwellPeriod {
		s.record = max(s.record, s.peak)
	}
	s.peak = 0
	return atRest
}

// distanceFromEquilibrium returns the ∞-norm distance of x from the equilibrium, in half-widths of the range.
func distanceFromEquilibrium(p *solver.Problem, x []float64) (distance float64) {
	for d := range x {
		distance = max(distance, 2*relativeOffset(p, d, x[d]))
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
func (l *simulator) ending(r *run) Ending {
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
	case r.path.Weight <= negligible && r.path.Weight*math.Abs(r.cost) <= negligible*math.Abs(r.Total):
		return TailVanished
	case r.Steps == MaxSteps:
		return OutOfSteps
	}
	return ""
}

// isAtRest reports whether a run has come to rest. Under the table's own law it then rewinds the run to its arrival
// within [RestRadius], from where the table's value gives the remaining cost.
func (l *simulator) isAtRest(r *run) bool {
	p := &l.solution.Problem
	if l.toGridError && cellsFromEquilibrium(p, l.solution.Box, r.Final) <= 1 {
		return true
	}
	atRest := r.dwell.extend(distanceFromEquilibrium(p, r.Final))
	if r.dwell.steps == 1 {
		r.arrival = *r.Rollout
	}
	if atRest && l.Law == nil {
		*r.Rollout = r.arrival
	}
	return atRest
}

// isStallTest reports whether this is a step at which to look for runs that will never end.
func (l *simulator) isStallTest() bool {
	p := &l.solution.Problem
	return l.Steps == 0 && p.Gamma() == 1 && p.Horizon == 0 && l.k >= firstStallTest && l.k&(l.k-1) == 0
}

// testStall ends the runs whose value has stopped falling, given the table's values at their states.
func (l *simulator) testStall(runs []*run, values []float64) {
	p, mean := &l.solution.Problem, 0.0
	for i, r := range runs {
		cost := plantOf(p).Sign() * values[i]
		mean += cost / float64(len(runs))
		switch {
		case !p.IsRegulator() && l.k-r.lastCostStep >= firstStallTest/2 && math.Abs(cost) <= negligible*l.solution.Largest:
			r.End = TailVanished // it stays at zero cost where the value is 0
		case len(p.Noises) == 0 && !r.runningMin.falls(cost) && r.dwell.steps < l.k/2:
			r.End = Stalled
		}
	}
	// Under noise a single run may take long and still end, so the sample is judged as a whole. If no run has ended in
	// 3·MaxSteps steps in total, the rate of ending is below 1/MaxSteps with 95% confidence (the rule of three).
	if l.isSample && len(p.Noises) > 0 && !l.runningMin.falls(mean) && len(runs)*(l.k-l.lastEnded) >= 3*MaxSteps {
		for _, r := range runs {
			if r.End == "" {
				r.End = Stalled
			}
		}
	}
}

// A runningMin is the least value seen at a stall test.
type runningMin struct {
	lowest float64
	seen   bool
}

// falls reports whether a value is the first finite one, or is below the minimum by 1e-4 of its size, and if so
// records it.
func (p *runningMin) falls(value float64) bool {
	if !isFinite(value) || p.seen && value >= p.lowest-1e-4*math.Abs(value) {
		return false
	}
	p.lowest, p.seen = value, true
	return true
}
