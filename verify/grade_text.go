package verify

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"
)

var measureTitles = map[Measure]string{
	LargestError:    "largest value error",
	RMSError:        "RMS value error",
	Percentile95:    "95th percentile",
	MeanError:       "mean value error",
	Regret:          "one-step regret",
	BellmanResidual: "Bellman residual",
	ClosedLoop:      "closed-loop excess",
	Stabilised:      "fraction stabilised",
}

// Title returns the measure's name in words.
func (m Measure) Title() string { return measureTitles[m] }

// String returns the comparison as a table, with the verdict last.
func (c *Comparison) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Graded at %d states. Errors are fractions of the largest value, %.4g.\n\n", c.States, c.Scale)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "measure\tvalue\twithin the error bar\tthreshold\tverdict\tworst at")
	var reasons []string
	skipped := map[string][]string{}
	for _, s := range c.Scores {
		if why := s.NotApplicable; why != "" {
			if skipped[why] == nil {
				reasons = append(reasons, why)
			}
			skipped[why] = append(skipped[why], s.Measure.Title())
			continue
		}
		threshold := ""
		if !math.IsNaN(s.Threshold) {
			threshold = fmt.Sprint(s.Threshold)
		}
		fmt.Fprintf(table, "%s\t%.3g\t%.3g to %.3g\t%s\t%s\t%s\n", s.Measure.Title(), s.Value, s.Low, s.High, threshold, s.Verdict, s.place())
	}
	_ = table.Flush() // a strings.Builder cannot fail
	text.WriteString("\n")
	for _, why := range reasons {
		fmt.Fprintf(&text, "Not measured (%s): %s.\n", strings.Join(skipped[why], ", "), why)
	}
	for _, note := range c.Notes {
		fmt.Fprintln(&text, note)
	}
	for _, hint := range c.Hints {
		fmt.Fprintln(&text, "Hint:", hint)
	}
	fmt.Fprintf(&text, "%s: %s.\n", strings.ToUpper(string(c.Verdict)), c.Reason)
	if c.Verdict == Inconclusive {
		fmt.Fprintf(&text, "A table solved with --accuracy %.1g should decide.\n", c.Accuracy)
	}
	return text.String()
}

// finding says why a score did not pass.
func (s *Score) finding() string {
	title := s.Measure.Title()
	switch {
	case s.Verdict == Fail && s.Measure == Stabilised:
		return fmt.Sprintf("the %s is %.3g, below the threshold of %g; one run fails from %s", title, s.Value, s.Threshold, s.place())
	case s.Verdict == Fail:
		return fmt.Sprintf("the %s is %.3g, past the threshold of %g; the worst state is %s", title, s.Value, s.Threshold, s.place())
	case math.IsInf(s.High, 0):
		return fmt.Sprintf("at some states the table has no error bar for the %s; a narrower region may leave them out", title)
	}
	return fmt.Sprintf("the %s lies between %.3g and %.3g, on either side of the threshold of %g", title, s.Low, s.High, s.Threshold)
}

func (s *Score) place() string {
	if s.Step > 0 {
		return fmt.Sprintf("%s at step %d", stateText(s.At), s.Step)
	}
	return stateText(s.At)
}

func stateText(x []float64) string {
	if x == nil {
		return ""
	}
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprintf("%.6g", x), "[]"), " ", ", ") + ")"
}
