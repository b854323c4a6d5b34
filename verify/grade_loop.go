package verify

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"example.org/costogo/solver"
)

const (
	runsUnderNoise = 16 // from each start
	standardErrors = 4  // of the mean; the largest of many means is judged, so three would be too few
)

// A trial is one closed-loop run of the candidate.
type trial struct {
	Rollout
	excess      float64 // of its cost over the table's value, if it is complete
	unavoidable bool    // it broke a constraint, and so does the table's own law under the same noise
	uncertain   bool    // it visited a state where Q − V is not finite
}

// measureClosedLoop runs the candidate's law on the true plant.
func (g *grader) measureClosedLoop() error {
	g.reasons[ClosedLoop] = g.whyNoClosedLoop()
	if g.reasons[ClosedLoop] != "" {
		return nil
	}
	count, runs := cmp.Or(g.Starts, 200), 1
	if len(g.table.Problem.Noises) > 0 {
		count, runs = cmp.Or(g.Starts, 25), runsUnderNoise
	}
	var starts [][]float64
	b := g.sample.some(count, g.Seed)
	for i, x := range b.States {
		if !besideInfeasible(b.reference[i]) { // from there perhaps no law is feasible
			starts = append(starts, slices.Repeat([][]float64{x}, runs)...)
		}
	}
	if len(starts) == 0 {
		g.record(ClosedLoop, "every start lies beside an infeasible node")
		return nil
	}
	trials, err := g.runTrials(starts, runs > 1)
	if err == nil {
		g.scoreExcess(trials, runs)
		g.scoreStabilised(trials)
	}
	return err
}

func (g *grader) whyNoClosedLoop() string {
	switch {
	case g.candidate.Law == nil && g.sample.Controls == nil:
		return "the candidate gives no controls"
	case g.candidate.Law == nil:
		return "a list of controls cannot be evaluated along a path; a program can"
	case g.table.Problem.Next == nil:
		return solver.ErrNoPlant.Error()
	case g.sample.k != 0:
		return "closed loops start at step 0"
	}
	return ""
}

func (g *grader) runTrials(starts [][]float64, noisy bool) ([]trial, error) {
	p := &g.table.Problem
	law := func(k int, states [][]float64) ([][]float64, error) {
		controls, err := g.candidate.Law(min(k, g.table.Steps()-1), states)
		if err != nil {
			return nil, err
		}
		return allowedControls(p, controls), nil
	}
	trials := make([]trial, len(starts))
	how := Simulation{Law: law, Seed: g.Seed, isSample: true}
	if noisy {
		how.Observe = func(step Step) error { return g.sumRegrets(trials, step) }
	}
	rollouts, err := Simulate(g.ctx, g.table, starts, how)
	if err != nil {
		return nil, err
	}
	for i, r := range rollouts {
		t := &trials[i]
		t.Rollout = r
		if !noisy {
			t.excess = plantOf(p).Sign() * (r.Total - r.Value)
		}
		if !g.table.Converged || math.IsNaN(r.Error) || t.uncertain && r.End.Complete() {
			t.Error = math.Inf(1)
		}
	}
	if !noisy || !slices.ContainsFunc(trials, func(t trial) bool { return !t.Feasible() }) {
		return trials, nil
	}
	own, err := Simulate(g.ctx, g.table, starts, Simulation{Seed: g.Seed, toGridError: true, isSample: true})
	for i, r := range own {
		trials[i].unavoidable = !trials[i].Feasible() && !r.Feasible()
	}
	return trials, err
}

func (t trial) failed() bool { return !t.End.Complete() && !t.unavoidable }

// sumRegrets adds γᵏ(Q − V) for one step to the excess of each run. Over a complete run the sum telescopes: it has the
// expectation of the run's cost minus V, with far less variance.
func (g *grader) sumRegrets(trials []trial, step Step) error {
	p := &g.table.Problem
	k := min(step.K, g.table.Steps()-1)
	q, err := g.table.Q(k, step.States, step.Controls)
	if err != nil {
		return err
	}
	values, err := valuesAnywhere(g.table, k, step.States)
	weight := plantOf(p).Sign() * math.Pow(p.Gamma(), float64(step.K))
	for i, v := range values {
		if t := &trials[step.Runs[i]]; isFinite(q[i] - v) {
			t.excess += weight * (q[i] - v)
		} else {
			t.uncertain = true
		}
	}
	return err
}

// scoreExcess averages the excess over the runs from each start. A failed run has an infinite excess, unless
// [Stabilised] has a threshold of its own.
func (g *grader) scoreExcess(trials []trial, runs int) {
	_, judgedApart := g.thresholds()[Stabilised]
	judgedApart = judgedApart && slices.ContainsFunc(trials, func(t trial) bool { return t.End.Complete() })
	errs := g.sum(ClosedLoop)
	for same := range slices.Chunk(trials, runs) {
		var excess []float64
		bar := 0.0
		for _, t := range same {
			if t.End.Complete() {
				excess = append(excess, t.excess)
				bar = max(bar, t.Error+math.Abs(t.Tail))
			}
		}
		switch i := slices.IndexFunc(same, trial.failed); {
		case i >= 0 && !judgedApart:
			errs.add(0, same[i].Start, math.Inf(1), same[i].Error)
		case runs == 1 && len(excess) == 1:
			errs.add(0, same[0].Start, excess[0], bar)
		case len(excess) > 1:
			mean, sd := stat.MeanStdDev(excess, nil)
			errs.add(0, same[0].Start, mean, bar+standardErrors*stat.StdErr(sd, float64(len(excess))))
		}
	}
	g.record(ClosedLoop, "under this noise too few runs reach their end")
}

func (g *grader) scoreStabilised(trials []trial) {
	s, failures := Score{Measure: Stabilised}, map[Ending]int{}
	done, unsure := 0.0, 0.0
	for _, t := range trials {
		switch {
		case t.unavoidable:
			continue
		case t.failed():
			failures[t.End]++
			if s.At == nil {
				s.At = t.Start
			}
			// The failure is uncertain if the table has no error bar there, or if a discounted run only reached the step limit.
			if math.IsInf(t.Error, 0) || t.End == OutOfSteps && g.table.Problem.Gamma() < 1 {
				unsure++
			}
		default:
			done++
		}
		s.States++
	}
	if s.States == 0 {
		return
	}
	total := float64(s.States)
	s.Value, s.Low, s.High = done/total, done/total, (done+unsure)/total
	g.stabilised = &s
	if len(failures) > 0 {
		var parts []string
		for _, end := range slices.Sorted(maps.Keys(failures)) {
			parts = append(parts, fmt.Sprintf("%d %s", failures[end], end))
		}
		g.notef("Of %d closed-loop runs these did not reach their end: %s.", s.States, strings.Join(parts, ", "))
	}
}
