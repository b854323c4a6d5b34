package verify

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Measure is a figure by which a candidate V̂, π is graded. All but [Stabilised] are fractions of
// [Comparison.Scale]. For a reward, regret and excess are what is lost, so they are still positive.
type Measure string

// The measures.
const (
	LargestError    Measure = "value"       // max |V̂ − V*|
	RMSError        Measure = "rms"         // its root mean square
	Percentile95    Measure = "p95"         // the 95th percentile of |V̂ − V*|
	MeanError       Measure = "mean"        // the mean of V̂ − V*, with its sign; a threshold bounds its size
	Regret          Measure = "regret"      // max Q*(x, π(x)) − V*(x)
	BellmanResidual Measure = "bellman"     // max |V̂ − min over u of (U + γ·V̂(F))|
	ClosedLoop      Measure = "closed-loop" // the largest excess of π's true cost over V*
	Stabilised      Measure = "stabilised"  // the fraction of runs that π brings to their end, breaking no constraint
)

// Measures returns every measure, in the order of [Comparison.Scores].
func Measures() []Measure {
	return []Measure{LargestError, RMSError, Percentile95, MeanError, Regret, BellmanResidual, ClosedLoop, Stabilised}
}

// A Score is the outcome of one measure.
type Score struct {
	Measure Measure `json:"name"`
	// Value is the measure against the table. Against the true optimum it lies between Low and High.
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// Threshold is NaN, and Verdict empty, if the measure is not judged.
	Threshold float64 `json:"threshold"`
	Verdict   Verdict `json:"verdict,omitzero"`
	// At is the worst state, and Step its step.
	At     []float64 `json:"at,omitzero"`
	Step   int       `json:"step,omitzero"`
	States int       `json:"states"`
	// NotApplicable says why there is no figure; Value, Low and High are then NaN.
	NotApplicable string `json:"not_applicable,omitzero"`
}

func notApplicable(m Measure, why string) Score {
	nan := math.NaN()
	return Score{Measure: m, Value: nan, Low: nan, High: nan, Threshold: nan, NotApplicable: why}
}

// judge sets the score's verdict against a threshold.
func (s *Score) judge(threshold float64) {
	const rounding = 1e-13
	low, high, limit := max(s.Low, -s.High, 0), max(s.High, -s.Low), threshold+rounding
	if s.Measure == Stabilised {
		low, high, limit = -s.High, -s.Low, rounding-threshold
	}
	s.Threshold = threshold
	switch {
	case high <= limit:
		s.Verdict = Pass
	case low > limit:
		s.Verdict = Fail
	default:
		s.Verdict = Inconclusive
	}
}

// thresholds returns those in force.
func (g *grader) thresholds() map[Measure]float64 {
	if len(g.Thresholds) == 0 {
		return DefaultThresholds()
	}
	return g.Thresholds
}

// source returns the measure whose errors m sums up.
func (m Measure) source() Measure {
	switch m {
	case RMSError, Percentile95, MeanError:
		return LargestError
	case Stabilised:
		return ClosedLoop
	}
	return m
}

func (g *grader) score(m Measure) (s Score) {
	switch why := g.reasons[m.source()]; {
	case m == Stabilised && g.stabilised != nil:
		s = *g.stabilised
	case why != "":
		return notApplicable(m, why)
	default:
		s = g.sum(m.source()).score(m, g.result.Scale)
	}
	s.Threshold = math.NaN()
	return s
}

// checkCoverage returns an error if so much of the candidate went ungraded that only a fail is reliable.
func (g *grader) checkCoverage() error {
	if 2*g.left.outOfRange > g.total {
		return fmt.Errorf("%d of the candidate's %d states lie outside the table's range, so most of it cannot be graded. "+
			"If they are in other units, convert them, as with --column; to grade only those inside, name the range of each state with --region", g.left.outOfRange, g.total)
	}
	if len(g.Thresholds)+len(g.Region) == 0 && g.graded.largest < DefaultThresholds()[LargestError]*g.table.Largest {
		return fmt.Errorf("at the candidate's states the value is at most %.2g of the table's largest, so that a candidate of zeros would pass. "+
			"If they are in other units, convert them, as with --column; if not, give a threshold, as with --tolerance", g.graded.largest/g.table.Largest)
	}
	if unread := g.candidate.Unread; len(unread) > 0 && len(g.Thresholds) == 0 {
		lacks, name, flag := "values", "value", "--regret"
		if g.sample.Values != nil {
			lacks, name, flag = "controls", g.table.Problem.Controls[0].Name, "--tolerance"
		}
		return fmt.Errorf("the candidate gives no %s, and has numbers in %q that were not graded. If those are its %[1]s, declare them, "+
			"as with --column %[3]s=NAME; if not, say what is to be judged, as with %s 0.01", lacks, unread, name, flag)
	}
	return nil
}

// judge scores every measure, and reaches the verdict.
func (g *grader) judge() error {
	c := g.result
	unmeasured := ""
	for _, m := range Measures() {
		s := g.score(m)
		threshold, judged := g.thresholds()[m]
		switch {
		case !judged:
		case s.NotApplicable == "":
			s.judge(threshold)
		case len(g.Thresholds) > 0 && g.firstNaN == "":
			return fmt.Errorf("there is a threshold on %q, but that measure does not apply: %s", m, s.NotApplicable)
		case g.unmeasured[m.source()]:
			unmeasured = fmt.Sprintf("the %s could not be measured: %s", m.Title(), s.NotApplicable)
		}
		c.Scores = append(c.Scores, s)
	}
	first := func(v Verdict) *Score {
		if i := slices.IndexFunc(c.Scores, func(s Score) bool { return s.Verdict == v }); i >= 0 {
			return &c.Scores[i]
		}
		return nil
	}
	failed, open := first(Fail), first(Inconclusive)
	switch {
	case g.firstNaN != "":
		c.Verdict, c.Reason = Fail, g.firstNaN
	case failed == nil && open == nil && first(Pass) == nil:
		return errors.New("nothing can be graded: " + g.reasons[Regret])
	case failed != nil:
		c.Verdict, c.Reason = Fail, failed.finding()
	case !g.table.Converged:
		c.Verdict, c.Reason = Inconclusive, "the table did not converge, so it has no error bar"
	case open != nil:
		c.Verdict, c.Reason = Inconclusive, open.finding()
	case unmeasured != "":
		c.Verdict, c.Reason = Inconclusive, unmeasured
	case g.left.undecided+g.mismatches.nearBoundary > c.States:
		c.Verdict, c.Reason = Inconclusive, "at most states the table cannot say whether the value is finite"
	default:
		c.Verdict, c.Reason = Pass, "every threshold is met, even allowing for the table's error bar"
	}
	if c.Verdict == Inconclusive {
		c.Accuracy = g.decidingAccuracy()
	}
	if c.Verdict == Fail {
		return nil
	}
	return g.checkCoverage()
}

// decidingAccuracy returns an accuracy that leaves no threshold inside the bracket of its measure.
// The true measure is not known, so it allows for one that is zero and for the one that was seen.
func (g *grader) decidingAccuracy() float64 {
	accuracy := 1e-2
	if now := g.table.Error.Total / g.result.Scale; now > 0 {
		accuracy = min(accuracy, now/2)
	}
	for _, s := range g.result.Scores {
		if s.Verdict == Inconclusive && s.Measure != Stabilised && !math.IsNaN(s.Value) {
			difference := math.Abs(math.Abs(s.Value) - s.Threshold)
			// A regret contains two error bars, and a finer table may move the measure by as much again.
			accuracy = min(accuracy, max(min(difference, cmp.Or(s.Threshold, difference)), s.Threshold/100)/4)
		}
	}
	digit := math.Pow10(int(math.Floor(math.Log10(max(accuracy, 1e-12)) + 1e-9)))
	return digit * max(1, math.Floor(accuracy/digit+1e-9))
}
