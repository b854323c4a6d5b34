package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// A summary is what solve and info say of a table.
type summary struct {
	Name       string  `json:"name"`
	Table      string  `json:"table"`
	Converged  bool    `json:"converged"`
	Residual   float64 `json:"residual"`
	Iterations int     `json:"iterations"`
	Seconds    float64 `json:"seconds"`
	Largest    float64 `json:"largest"`

	Error   float64      `json:"error"`
	Sources errorSources `json:"error_sources"`
	Between float64      `json:"error_between_nodes"`
	Order   float64      `json:"order"`
	Advice  string       `json:"advice"`

	Shape         []int            `json:"shape"`
	States        []axisSummary    `json:"states"`
	Working       []axisSummary    `json:"working,omitzero"`
	Controls      []controlSummary `json:"controls"`
	Horizon       int              `json:"horizon,omitzero"`
	Interpolation string           `json:"interpolation"`
	Refine        bool             `json:"refine"`
	Flagged       map[string]int   `json:"flagged"` // nodes of the range with each status, at step 0
	Start         *startSummary    `json:"start,omitzero"`
	Notes         []string         `json:"notes"`
}

type errorSources struct {
	StateGrid   float64 `json:"state_grid"`
	ControlGrid float64 `json:"control_grid"`
	Box         float64 `json:"working_box"`
	Noise       float64 `json:"noise"`
	Iteration   float64 `json:"iteration"`
}

type axisSummary struct {
	Name   string    `json:"name"`
	Min    float64   `json:"min"`
	Max    float64   `json:"max"`
	Points int       `json:"points"`
	Edge   grid.Edge `json:"edge"`
}

type controlSummary struct {
	Name   string  `json:"name"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
	Points int     `json:"points"`
}

type startSummary struct {
	Searched bool      `json:"searched"`
	Holds    bool      `json:"holds"`
	Excess   float64   `json:"excess"`
	At       []float64 `json:"at"`
	Share    float64   `json:"share"`
	Sweeps   int       `json:"sweeps"`
}

// statuses are the facts about a node that a user can act on.
var statuses = []struct {
	flag        solver.Status
	name, words string
}{
	{solver.AtGoal, "goal", "at the goal"},
	{solver.Infeasible, "infeasible", "infeasible"},
	{solver.Undecided, "undecided", "undecided"},
	{solver.AtLimit, "at_limit", "with a control at its limit"},
	{solver.NearEdge, "near_edge", "touched by the edge of the box"},
}

func summarize(s *solver.Solution, path string) (*summary, error) {
	bar := s.Error
	m := &summary{
		Name: cmp.Or(s.Problem.Name, stem(path)), Table: path,
		Converged: s.Converged, Residual: s.Residual, Iterations: len(s.History), Seconds: s.Seconds, Largest: s.Largest,
		Error: bar.Total, Sources: errorSources{bar.StateGrid, bar.ControlGrid, bar.Box, bar.Noise, bar.Iteration},
		Between: bar.Between, Order: bar.Order, Advice: bar.Advice,
		Shape: s.Range.Shape, States: summarizeAxes(&s.Problem, s.Grid()), Horizon: s.Problem.Horizon,
		Interpolation: s.Scheme.Interpolation.String(), Refine: s.Scheme.Refine, Notes: s.Notes,
	}
	if s.Box.Len() > s.Range.Len() {
		m.Working = summarizeAxes(&s.Problem, s.Box)
	}
	for j, points := range s.Scheme.Controls {
		m.Controls = append(m.Controls, controlSummary{s.Problem.Controls[j].Name, slices.Min(points), slices.Max(points), len(points)})
	}
	if start := s.Start; start != nil {
		m.Start = &startSummary{start.Searched, start.Holds, start.Excess, start.At, start.Share, start.Sweeps}
	}
	var err error
	m.Flagged, err = countStatuses(s)
	return m, err
}

func summarizeAxes(p *solver.Problem, g grid.Grid) []axisSummary {
	axes := make([]axisSummary, len(g))
	for d, a := range g {
		axes[d] = axisSummary{p.States[d].Name, a.Min(), a.Max(), a.Len(), a.Edge()}
	}
	return axes
}

func countStatuses(s *solver.Solution) (map[string]int, error) {
	var histogram [256]int
	err := s.Scan(0, s.Range, func(_ int, _ grid.Window, t *solver.Table) error {
		for _, status := range t.Status {
			histogram[status]++
		}
		return nil
	})
	counts := map[string]int{}
	for _, status := range statuses {
		for flags, n := range histogram {
			if solver.Status(flags)&status.flag != 0 {
				counts[status.name] += n
			}
		}
	}
	return counts, err
}

// A fact is one line of a summary. One without a label goes on from the last.
type fact struct{ label, text string }

func (m *summary) print(out io.Writer, more ...fact) {
	fmt.Fprintln(out, printable(m.headline()))
	for _, f := range append(m.facts(), more...) {
		fmt.Fprintf(out, "  %-12s %s\n", f.label, printable(f.text))
	}
}

func (m *summary) headline() string {
	if !m.Converged {
		return fmt.Sprintf("%s: NOT CONVERGED after %.3g s", m.Name, m.Seconds)
	}
	return fmt.Sprintf("%s: converged in %.3g s", m.Name, m.Seconds)
}

func (m *summary) facts() []fact {
	facts := []fact{{"grid", describeAxes(m.States) + ", " + m.Interpolation}}
	add := func(label, text string) {
		if text != "" {
			facts = append(facts, fact{label, text})
		}
	}
	add("working box", describeAxes(m.Working))
	add("controls", m.describeControls())
	if m.Horizon > 0 {
		add("horizon", plural(m.Horizon, "step"))
	} else {
		add("residual", fmt.Sprintf("%.2g after %s", m.Residual, plural(m.Iterations, "improvement")))
	}
	add("start", m.Start.describe())
	add("nodes", m.describeFlagged())
	add("largest |V|", formatWithin(m.Largest, m.Error))
	add("error bar", m.describeError())
	add("", m.describeSources())
	if m.Between > m.Error/10 {
		add("", "interpolation adds up to "+formatBar(m.Between)+" between the nodes")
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
		shape[d], ranges[d] = a.Points, fmt.Sprintf("%s in [%.4g, %.4g]", a.Name, a.Min, a.Max)
	}
	return formatShape(shape) + " nodes, " + strings.Join(ranges, ", ")
}

func (m *summary) describeControls() string {
	var parts []string
	for _, c := range m.Controls {
		parts = append(parts, fmt.Sprintf("%s at %s in [%.4g, %.4g]", c.Name, plural(c.Points, "point"), c.Min, c.Max))
	}
	if m.Refine {
		parts = append(parts, "refined")
	}
	return strings.Join(parts, ", ")
}

func (s *startSummary) describe() string {
	if s == nil {
		return ""
	}
	var parts []string
	switch {
	case s.Searched:
		parts = append(parts, "Algorithm 2 chose Ψ")
	case s.Holds:
		parts = append(parts, "Ψ satisfies (67)")
	case s.At != nil:
		parts = append(parts, fmt.Sprintf("Ψ breaks (67) at %s of the nodes, by %.3g at %s", formatShare(s.Share), s.Excess, formatState(s.At)))
	}
	if s.Sweeps > 0 {
		parts = append(parts, "Algorithm 1 took "+plural(s.Sweeps, "sweep"))
	}
	return strings.Join(parts, "; ")
}

func (m *summary) describeFlagged() string {
	var parts []string
	for _, status := range statuses {
		n := m.Flagged[status.name]
		if share := float64(n) / float64(grid.Window{Shape: m.Shape}.Len()); share >= 0.001 {
			parts = append(parts, formatShare(share)+" "+status.words)
		} else if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", status.words))
		}
	}
	return strings.Join(parts, ", ")
}

func (m *summary) describeError() string {
	if !isFinite(m.Error) {
		return "no estimate"
	}
	text := formatBar(m.Error)
	if m.Error > 0 && m.Largest > 0 {
		text += fmt.Sprintf(" (%.2g of the largest)", roundUp(m.Error/m.Largest))
	}
	if isFinite(m.Order) {
		text += fmt.Sprintf("; observed order %.1f", m.Order)
	}
	return text
}

func (m *summary) describeSources() string {
	var parts []string
	for _, source := range []struct {
		name string
		size float64
	}{
		{"state grid", m.Sources.StateGrid}, {"control grid", m.Sources.ControlGrid}, {"working box", m.Sources.Box},
		{"noise", m.Sources.Noise}, {"iteration", m.Sources.Iteration},
	} {
		if source.size != 0 && isFinite(m.Error) {
			parts = append(parts, source.name+" "+formatBar(source.size))
		}
	}
	return strings.Join(parts, ", ")
}

// formatShare prints a share as a percentage, which is 0% or 100% only if it is just that.
func formatShare(share float64) string {
	if share > 0.999 && share < 1 {
		return "over 99.9%"
	}
	return fmt.Sprintf("%.3g%%", 100*share)
}

// printable blanks the characters of a user's text that would command a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
