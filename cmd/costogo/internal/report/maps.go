package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"example.org/costogo/grid"
	"example.org/costogo/internal/chart"
	"example.org/costogo/solver"
)

// A quantity is one array of a table.
type quantity struct {
	name, title, label string
	isControl          bool
	contours           bool
	in                 func(t *solver.Table) []float64
}

// quantities leaves out an error bar of which nothing is known.
func (v *View) quantities() []quantity {
	all := []quantity{{name: "value", title: "Value", label: "V", contours: true, in: func(t *solver.Table) []float64 { return t.Value }}}
	for j, c := range v.solution.Problem.Controls {
		all = append(all, quantity{
			name: "policy_" + c.Name, title: "Law", label: c.Name, isControl: true, contours: len(c.Values) == 0,
			in: func(t *solver.Table) []float64 { return t.Policy[j] },
		})
	}
	if !isFinite(v.solution.Error.Total) {
		return all
	}
	return append(all, quantity{name: "error", title: "Error bar", label: "error", contours: true, in: func(t *solver.Table) []float64 { return t.Error }})
}

// at returns the quantity, with NaN where the value is infinite.
func (q quantity) at(t *solver.Table) []float64 {
	z := slices.Clone(q.in(t))
	for i, v := range t.Value {
		if !isFinite(v) {
			z[i] = math.NaN()
		}
	}
	return z
}

// outlines are the sets of nodes whose edges are drawn.
var outlines = []struct {
	status solver.Status
	color  color.Color
	legend string
}{
	{solver.AtGoal, color.NRGBA{R: 230, G: 20, B: 160, A: 255}, "A pink line bounds the goal."},
	{solver.Undecided, color.NRGBA{R: 255, G: 130, A: 255}, "An orange line bounds the nodes where grids disagree on whether the value is finite."},
}

// Maps pictures the value, the law and the error bar on each slice, with the paths over the value.
func (v *View) Maps(paths []Path) (Section, error) {
	section := Section{Title: "Value, law and error bar"}
	var seen solver.Status
	for _, s := range v.slices() {
		table, err := v.read(v.step, s.picks)
		if err != nil {
			return section, err
		}
		for _, status := range table.Status {
			seen |= status
		}
		for _, q := range v.quantities() {
			panel := chart.Panel{Title: v.title(q, s), XLabel: v.name(s.axes[0])}
			if len(s.axes) == 1 {
				panel.YLabel = q.label
				panel.Lines = []chart.Line{{X: s.coords[0], Y: q.at(table)}}
				if q.name == "error" { // a size is seen best against zero
					panel.Lines = append(panel.Lines, chart.Line{X: s.coords[0], Y: make([]float64, len(table.Value)), Color: color.Black, Style: chart.Thin})
				}
			} else {
				panel.YLabel = v.name(s.axes[1])
				drawHeat(&panel, q, s.coords[0], s.coords[1], q.at(table), table.Status)
			}
			if len(s.axes) == 2 && q.name == "value" {
				for _, r := range paths {
					panel.Lines = append(panel.Lines, overMap(v.trace(r, s.axes[0], s.axes[1]))...)
				}
			}
			section.Pictures = append(section.Pictures, Picture{q.name + s.suffix, panel})
		}
	}
	section.Paragraphs = v.legend(seen, paths)
	return section, nil
}

func (v *View) title(q quantity, s slice) string {
	place := s.place
	if v.solution.Problem.Horizon > 0 {
		if place != "" {
			place = ", " + place
		}
		place = fmt.Sprint("k = ", v.step, place)
	}
	return titleAt(q.title, place)
}

func titleAt(title, place string) string {
	if place == "" {
		return title
	}
	return title + " at " + place
}

func drawHeat(panel *chart.Panel, q quantity, x, y, z []float64, status []solver.Status) {
	signed := q.isControl && slices.ContainsFunc(z, func(u float64) bool { return u < 0 }) && slices.ContainsFunc(z, func(u float64) bool { return u > 0 })
	panel.Heat = &chart.Heat{X: x, Y: y, Z: z, Label: q.label, Signed: signed, Contours: q.contours}
	for _, outline := range outlines {
		inside := chart.Heat{X: x, Y: y, Z: make([]float64, len(z))}
		for i, s := range status {
			if s&outline.status != 0 {
				inside.Z[i] = 1
			}
		}
		edge := inside.Level(0.5)
		edge.Color = outline.color
		panel.Lines = append(panel.Lines, edge)
	}
}

// overMap returns a path in white, with a dot at its start.
func overMap(path chart.Line) []chart.Line {
	path.Color = color.White
	return []chart.Line{path, {X: path.X[:1], Y: path.Y[:1], Color: color.White, Style: chart.Dots}}
}

func (v *View) legend(seen solver.Status, paths []Path) []string {
	var words []string
	add := func(applies bool, sentence string) {
		if applies {
			words = append(words, sentence)
		}
	}
	flat := len(v.free) > 1
	missing := "A gap marks"
	if flat {
		missing = "Grey marks"
	}
	add(seen&solver.Infeasible != 0, missing+" the infeasible states, where no control gives a finite cost.")
	for _, outline := range outlines {
		add(flat && seen&outline.status != 0, outline.legend)
	}
	add(len(paths) > 0 && flat && len(v.through) == 2, "White lines are closed-loop paths of the true plant, each from its dot.")
	add(len(paths) > 0 && flat && len(v.through) > 2, "White lines are closed-loop paths of the true plant, each from its dot, projected onto the slice.")
	if words == nil {
		return nil
	}
	return []string{strings.Join(words, " ")}
}

// OverTime pictures the whole horizon of a view with one free axis, with the paths over the value.
func (v *View) OverTime(paths []Path) (Section, error) {
	section := Section{Title: "Over the horizon"}
	if v.solution.Steps() < 2 || len(v.free) > 1 {
		return section, nil
	}
	var (
		s, all = v.slice(v.free[0]), v.quantities()
		steps  []float64
		status []solver.Status
		z      = make([][]float64, len(all))
	)
	for _, k := range grid.Spread(v.solution.Steps(), resolution) {
		table, err := v.read(k, s.picks)
		if err != nil {
			return section, err
		}
		steps = append(steps, float64(k))
		status = append(status, table.Status...)
		for i, q := range all {
			z[i] = append(z[i], q.at(table)...)
		}
	}
	for i, q := range all {
		panel := chart.Panel{Title: titleAt(q.title, s.place), XLabel: "step k", YLabel: v.name(v.free[0])}
		drawHeat(&panel, q, steps, s.coords[0], z[i], status)
		if q.name == "value" {
			for _, r := range paths {
				panel.Lines = append(panel.Lines, overMap(v.trace(r, time, v.free[0]))...)
			}
		}
		section.Pictures = append(section.Pictures, Picture{q.name + "-horizon", panel})
	}
	section.Paragraphs = []string{"Grey marks what is infeasible or has no estimate. White lines are closed-loop paths."}
	return section, nil
}

// Convergence pictures the residual after each improvement on the last grid.
func Convergence(history []solver.Record) Section {
	section := Section{Title: "Convergence"}
	if len(history) == 0 {
		return section
	}
	line := chart.Line{}
	if len(history) <= 100 {
		line.Style = chart.Marked
	}
	for i, record := range history {
		line.X = append(line.X, float64(i+1))
		line.Y = append(line.Y, record.Residual)
	}
	section.Pictures = []Picture{{"convergence", chart.Panel{
		Title: "Residual on the last grid", XLabel: "improvement i", YLabel: "max |TV − V|", LogY: true, Lines: []chart.Line{line},
	}}}
	return section
}
