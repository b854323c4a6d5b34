package result

import (
	"fmt"
	"io"
	"strings"

	"example.org/costogo/grid"
)

// A Fact is one line of a summary. One without a Label continues the line before.
type Fact struct{ Label, Text string }

// Print writes the summary as text, followed by more facts.
func (m *Summary) Print(out io.Writer, more ...Fact) {
	fmt.Fprintln(out, Printable(m.headline()))
	for _, f := range append(m.Facts(), more...) {
		fmt.Fprintf(out, "  %-12s %s\n", f.Label, Printable(f.Text))
	}
}

func (m *Summary) headline() string {
	if !m.Converged {
		return fmt.Sprintf("%s: NOT CONVERGED after %.3g s", m.Name, m.Seconds)
	}
	return fmt.Sprintf("%s: converged in %.3g s", m.Name, m.Seconds)
}

// Facts returns the lines of the summary below its headline.
func (m *Summary) Facts() []Fact {
	facts := []Fact{{"grid", describeAxes(m.States) + ", " + m.Interpolation}}
	add := func(label, text string) {
		if text != "" {
			facts = append(facts, Fact{label, text})
		}
	}
	add("working box", describeAxes(m.Working))
	add("controls", m.describeControls())
	if m.Horizon > 0 {
		add("horizon", Plural(m.Horizon, "step"))
	} else {
		add("residual", fmt.Sprintf("%.2g after %s", m.Residual, Plural(m.Iterations, "improvement")))
	}
	add("start", m.Start.describe())
	add("nodes", m.describeFlagged())
	add("largest |V|", FormatWithin(m.Largest, m.Error))
	add("error bar", m.DescribeError())
	add("", m.describeSources())
	if m.Between > m.Error/10 {
		add("", "interpolation adds up to "+FormatBar(m.Between)+" between the nodes")
	}
	add("", m.Advice)
	for _, note := range m.Notes {
		add("note", note)
	}
	return facts
}

func describeAxes(axes []axisSummary) string {
	if axes == nil {
		return ""
	}
	shape, ranges := make([]int, len(axes)), make([]string, len(axes))
	for d, a := range axes {
		shape[d] = a.Points
		ranges[d] = fmt.Sprintf("%s in [%.4g, %.4g]", a.Name, a.Min, a.Max)
	}
	return FormatShape(shape) + " nodes, " + strings.Join(ranges, ", ")
}

func (m *Summary) describeControls() string {
	var parts []string
	for _, c := range m.Controls {
		parts = append(parts, fmt.Sprintf("%s at %s in [%.4g, %.4g]", c.Name, Plural(c.Points, "point"), c.Min, c.Max))
	}
	if m.Refine {
		parts = append(parts, "refined")
	}
	return strings.Join(parts, ", ")
}

func (s *startSummary) describe() string {
	switch {
	case s == nil:
	case s.Searched:
		return "Algorithm 2 found Ψ"
	case s.Sweeps > 0:
		return "Algorithm 1 reached a start that satisfies (67) in " + Plural(s.Sweeps, "sweep")
	case s.Holds:
		return "Ψ satisfies (67)"
	case s.At != nil:
		return fmt.Sprintf("Ψ breaks (67) at %s of the nodes, by %.3g at %s", formatPercent(s.Fraction), s.Excess, FormatState(s.At))
	}
	return ""
}

func (m *Summary) describeFlagged() string {
	var parts []string
	for _, status := range statuses {
		n := m.Flagged[status.name]
		if fraction := float64(n) / float64(grid.Window{Shape: m.Shape}.Len()); fraction >= 0.001 {
			parts = append(parts, formatPercent(fraction)+" "+status.words)
		} else if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", status.words))
		}
	}
	return strings.Join(parts, ", ")
}

// DescribeError returns the error bar in words.
func (m *Summary) DescribeError() string {
	if !isFinite(m.Error) {
		return "no estimate"
	}
	text := FormatBar(m.Error)
	if m.Error > 0 && m.Largest > 0 {
		text += fmt.Sprintf(" (%.2g of the largest)", roundUp(m.Error/m.Largest))
	}
	if isFinite(m.Order) {
		text += fmt.Sprintf("; observed order %.1f", m.Order)
	}
	return text
}

func (m *Summary) describeSources() string {
	var parts []string
	for _, source := range []struct {
		name string
		size float64
	}{
		{"state grid", m.Sources.StateGrid}, {"control grid", m.Sources.ControlGrid}, {"working box", m.Sources.Box},
		{"noise", m.Sources.Noise}, {"iteration", m.Sources.Iteration},
	} {
		if source.size != 0 && isFinite(m.Error) {
			parts = append(parts, source.name+" "+FormatBar(source.size))
		}
	}
	return strings.Join(parts, ", ")
}
