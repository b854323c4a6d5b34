package result

import (
	"cmp"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// A Summary is what solve and info print about a table.
type Summary struct {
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
	Searched   bool      `json:"searched"`
	Holds      bool      `json:"holds"`
	Excess     float64   `json:"excess"`
	At         []float64 `json:"at"`
	Fraction   float64   `json:"share"`
	Sweeps     int       `json:"sweeps"`
	Candidates int       `json:"candidates"`
}

// statuses are the node flags that are shown to the user.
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

// Summarize describes the solution in the table at path.
func Summarize(s *solver.Solution, path string) (*Summary, error) {
	bar := s.Error
	m := &Summary{
		Name: cmp.Or(s.Problem.Name, Stem(path)), Table: path,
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
		m.Start = &startSummary{start.Searched, start.Holds, start.Excess, start.At, start.Share, start.Sweeps, start.Candidates}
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
