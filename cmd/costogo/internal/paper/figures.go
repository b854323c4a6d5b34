package paper

import (
	"fmt"
	"image/color"
	"strings"

	"example.org/costogo/internal/chart"
)

// drawTables adds Figures 2 to 5, or 7 to 10.
func (e *example) drawTables() {
	first, controls, states := 2, 4, 5
	if e.number == 2 {
		first, states, controls = 7, 9, 10
	}
	titles := map[int]string{
		first: "the iterates V(i, j) at x0 = (1, −1)", first + 1: "the value functions V(i)",
		controls: "the control from x0 under each law v(i)", states: "the state from x0 under each law v(i)",
	}
	panels := map[int]func(*trace) chart.Panel{first: e.iteratesPanel, first + 1: e.surfacesPanel, controls: e.controlsPanel, states: e.statesPanel}
	for number := first; number < first+4; number++ {
		var all []chart.Panel
		for i, t := range e.runs {
			all = append(all, panels[number](t))
			all[i].Title = fmt.Sprintf("(%c) N = %s", 'a'+i, sequenceText(e.sequences[i]))
		}
		e.addFigure(number, titles[number], all)
	}
}

// drawNetworks adds Figure 6 or 11.
func (e *example) drawNetworks() {
	values := chart.Panel{XLabel: "i", YLabel: "V(i) at x0"}
	for _, n := range e.networks {
		values.Lines = append(values.Lines, chart.Line{X: counting(len(n.values)), Y: n.values, Label: n.name, Style: chart.Marked})
	}
	table := e.runs[1].values
	values.Lines = append(values.Lines, chart.Line{X: counting(len(table)), Y: table, Label: "table", Color: color.Black, Style: chart.Dashed})
	second := e.networks[1]
	panels := []chart.Panel{values, e.surfacesPanel(second.trace), e.controlsPanel(second.trace), e.statesPanel(second.trace)}
	for i, title := range []string{"(a) Value at x0", "(b) V(i) by " + second.name, "(c) Control by " + second.name, "(d) State by " + second.name} {
		panels[i].Title = title
	}
	e.addFigure(1+5*e.number, "networks with N = "+sequenceText(e.sequences[1]), panels)
}

func (e *example) addFigure(number int, title string, panels []chart.Panel) {
	title = fmt.Sprintf("Figure %d. %s: %s", number, e.problem.Name, title)
	e.result.Figures = append(e.result.Figures, Figure{number, chart.Figure{Title: title, Columns: 2, Panels: panels}})
}

func sequenceText(sweeps []int) string {
	const most = 10
	text := strings.ReplaceAll(strings.Trim(fmt.Sprint(sweeps[:min(len(sweeps), most)]), "[]"), " ", ", ")
	if len(sweeps) > most {
		text += ", …"
	}
	return text
}

func counting(n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(i)
	}
	return numbers
}

// iteratesPanel spreads the sweeps of law i over the interval that ends at i.
func (e *example) iteratesPanel(t *trace) chart.Panel {
	sweeps, all := map[int]int{}, chart.Line{Label: "V(i, j)"}
	for _, it := range t.iterates {
		sweeps[it.i]++
	}
	for _, it := range t.iterates {
		all.X = append(all.X, float64(it.i-1)+float64(it.j+1)/float64(sweeps[it.i]))
		all.Y = append(all.Y, it.value)
	}
	return chart.Panel{XLabel: "i", YLabel: "value at x0", Lines: []chart.Line{
		all,
		{X: counting(len(t.values)), Y: t.values, Label: "V(i)", Style: chart.Dots},
		{X: []float64{all.X[0], float64(e.iterations)}, Y: []float64{e.best.Value, e.best.Value}, Label: "J*", Color: color.Black, Style: chart.Dashed},
	}}
}

// surfacesPanel shows the last iterate in colour, and one level curve of each: it moves outwards as they fall.
func (e *example) surfacesPanel(t *trace) chart.Panel {
	last := *t.surfaces[len(t.surfaces)-1]
	last.Label = fmt.Sprintf("V(%d)", len(t.surfaces)-1)
	level := map[int]float64{1: 10, 2: 30}[e.number]
	panel := chart.Panel{XLabel: fmt.Sprintf("x1    (curves: V(i) = %g, from white at i = 0 to red)", level), YLabel: "x2", Heat: &last}
	for i, surface := range t.surfaces {
		curve := surface.Level(level)
		fade := uint8(255 * (1 - float64(i)/float64(len(t.surfaces)-1)))
		curve.Color = color.NRGBA{R: 255, G: fade, B: fade, A: 255}
		panel.Lines = append(panel.Lines, curve)
	}
	return panel
}

func (e *example) controlsPanel(t *trace) chart.Panel {
	panel := chart.Panel{XLabel: "step k", YLabel: "u"}
	for i, path := range t.paths {
		if path != nil {
			panel.Lines = append(panel.Lines, e.lawLine(t, i, path.Controls, 0))
		}
	}
	return panel
}

func (e *example) statesPanel(t *trace) chart.Panel {
	panel := chart.Panel{XLabel: "step k", YLabel: "x1 (solid) and x2 (dashed)"}
	for i, path := range t.paths {
		if path != nil {
			speed := e.lawLine(t, i, path.States, 1)
			speed.Label, speed.Style = "", chart.Dashed
			panel.Lines = append(panel.Lines, e.lawLine(t, i, path.States, 0), speed)
		}
	}
	return panel
}

// lawLine draws one column of a path under v_i, the darker the later, and names the first and last laws.
func (e *example) lawLine(t *trace, i int, rows [][]float64, column int) chart.Line {
	line := chart.Line{X: counting(min(len(rows), e.steps+1)), Color: chart.Shade(i, len(t.paths))}
	for _, row := range rows[:len(line.X)] {
		line.Y = append(line.Y, row[column])
	}
	if i == 0 || t.paths[i-1] == nil || i == len(t.paths)-1 {
		line.Label = fmt.Sprintf("i = %d", i)
	}
	return line
}
