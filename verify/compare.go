package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// A Grading holds the options of [Compare]. The zero value is a good choice.
type Grading struct {
	// Thresholds holds an upper bound for each measure, or a lower bound for [Stabilised]. One on a measure that does not
	// apply is an error. If it is empty, those of [DefaultThresholds] that apply are used.
	Thresholds map[Measure]float64
	Region     Region
	// Step is the step of the horizon that is graded, or [EveryStep], unless the candidate lists its own.
	Step int
	// States is the number of states at which a candidate without a list is evaluated; 0 stands for 10000.
	States int
	// MinStates is the least number of distinct states that make a verdict; 0 stands for 10,
	// or for half the table's nodes if that is less.
	MinStates int
	// Starts is the number of closed-loop starts; 0 stands for 200, or for 25 under noise.
	Starts int
	// Seed fixes the choice of states and the noise.
	Seed uint64
}

// EveryStep stands for all steps of a horizon, where one is asked for. A list that names no steps is then taken for step 0.
const EveryStep = -1

// DefaultThresholds returns the thresholds that hold where none is given.
func DefaultThresholds() map[Measure]float64 {
	return map[Measure]float64{LargestError: 0.01, Regret: 0.01, ClosedLoop: 0.01, Stabilised: 1}
}

// A Verdict is the outcome of grading.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"         // every threshold is met, even allowing for the table's error bar
	Fail         Verdict = "fail"         // one is missed by more than the bar allows, or the candidate gave a NaN
	Inconclusive Verdict = "inconclusive" // the table is too coarse to decide
)

// A Comparison is the result of [Compare].
type Comparison struct {
	Verdict Verdict `json:"verdict"`
	// Reason says in one sentence what led to the verdict.
	Reason string `json:"reason"`
	// Accuracy, with an inconclusive verdict, is the [solver.Settings.Accuracy] of a table that should decide.
	Accuracy float64 `json:"accuracy,omitzero"`
	// Scale is the largest finite |V| in the range. Scores and thresholds are fractions of it.
	Scale float64 `json:"scale"`
	// States is the number of states that were graded.
	States int     `json:"states"`
	Scores []Score `json:"measures"`
	// Hints name simple changes that would remove most of the error.
	Hints []string `json:"hints"`
	// Notes say what was left out, and why.
	Notes []string `json:"notes"`
	// Errors holds the error at each state for LargestError (which the other measures of the value use too), Regret,
	// BellmanResidual and ClosedLoop, where they apply.
	Errors map[Measure]*Errors `json:"-"`
}

// Score returns the score of a measure.
func (c *Comparison) Score(m Measure) Score {
	if i := slices.IndexFunc(c.Scores, func(s Score) bool { return s.Measure == m }); i >= 0 {
		return c.Scores[i]
	}
	return notApplicable(m, "there is no such measure")
}

// Compare grades a candidate against a solution. It returns an error if the candidate cannot be evaluated or has too
// few usable states. Unless the verdict is [Fail], it also returns an error if much of the candidate went ungraded:
// most of its states lie outside the range, the value is near 0 at all of them, or it has [Candidate.Unread] columns.
func Compare(ctx context.Context, s *solver.Solution, c Candidate, how Grading) (*Comparison, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	steps := []int{how.Step}
	if how.Step == EveryStep {
		how.Step = 0
		steps = grid.Spread(s.Steps(), maxGradedSteps)
	}
	c, err := c.checked(&s.Problem)
	if err := cmp.Or(how.validate(s), err); err != nil {
		return nil, err
	}
	g := &grader{
		Grading: how, ctx: ctx, table: s, candidate: c, steps: steps,
		result:   &Comparison{Scale: cmp.Or(s.Largest, 1), Notes: slices.Clone(c.Notes), Errors: map[Measure]*Errors{}},
		distinct: map[[solver.MaxStates + 1]float64]bool{},
		sample:   sample{capacity: max(partRows, how.Starts), random: rand.New(rand.NewPCG(how.Seed, 2))},
		sums:     map[Measure]*errorStats{}, reasons: map[Measure]string{}, unmeasured: map[Measure]bool{},
	}
	for _, stage := range []func() error{g.gather, g.finishValue, g.finishRegret, g.measureResidual, g.measureClosedLoop, g.explain, g.judge} {
		if err := errors.Join(ctx.Err(), stage()); err != nil {
			return nil, err
		}
	}
	return g.result, nil
}

func (how *Grading) validate(s *solver.Solution) error {
	for m, threshold := range how.Thresholds {
		switch {
		case !slices.Contains(Measures(), m):
			return fmt.Errorf("there is no measure %q; there are %v", m, Measures())
		case !(threshold >= 0) || math.IsInf(threshold, 0):
			return fmt.Errorf("the threshold on %s is %g; it must be a finite number, and not negative", m, threshold)
		case m == Stabilised && threshold > 1:
			return fmt.Errorf("the threshold on %s is %g; it is a fraction, from 0 to 1", m, threshold)
		}
	}
	if min(how.States, how.MinStates, how.Starts) < 0 {
		return errors.New("a number of states may not be negative")
	}
	return checkGradedStep(s, how.Step)
}

func checkGradedStep(s *solver.Solution, k int) error {
	switch {
	case k != 0 && s.Problem.Horizon == 0:
		return fmt.Errorf("there is no step %d: the problem has no horizon", k)
	case k < 0 || k >= s.Steps():
		return fmt.Errorf("there is no step %d: the table has steps 0 to %d", k, s.Steps()-1)
	}
	return nil
}

// A grader holds one comparison as it goes through its stages.
type grader struct {
	Grading
	ctx       context.Context
	table     *solver.Solution
	candidate Candidate
	result    *Comparison

	steps      []int // at which a candidate without a list is evaluated
	graded     extent
	region     spans
	total      int // states of the candidate
	left       leftOut
	distinct   map[[solver.MaxStates + 1]float64]bool // some of the graded states, with their steps
	sample     sample
	graph      lawGraph
	mismatches mismatches

	sums       map[Measure]*errorStats
	stabilised *Score
	reasons    map[Measure]string // why a measure does not apply
	unmeasured map[Measure]bool   // the reason lies with the table, and not with what the candidate gives
	firstNaN   string             // where the candidate gave one
	refused    bool               // whether it gave a control that is not allowed
}

func (g *grader) notef(format string, args ...any) {
	g.result.Notes = append(g.result.Notes, fmt.Sprintf(format, args...))
}

// A TB is the part of [testing.TB] that [Require] uses.
type TB interface {
	Helper()
	Context() context.Context
	Fatal(args ...any)
}

// Require is [Compare] for a test, which it ends with the comparison's report unless the verdict is [Pass].
func Require(t TB, s *solver.Solution, c Candidate, how Grading) {
	t.Helper()
	comparison, err := Compare(t.Context(), s, c, how)
	if err != nil {
		t.Fatal(err)
	} else if comparison.Verdict != Pass {
		t.Fatal("\n", comparison)
	}
}
