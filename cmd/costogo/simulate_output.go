package main

import (
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
	"example.org/costogo/verify/candidate"
)

// row returns the state, the control and the cost after i steps. The last state has no control and no cost.
func (r *closedLoopRun) row(i int) []float64 {
	width := len(r.problem.States) + len(r.problem.Controls) + 1
	if i == r.Steps {
		return slices.Concat(r.Final, slices.Repeat([]float64{math.NaN()}, width-len(r.Final)))
	}
	return r.path[i*width:][:width]
}

// rows yields the first count rows, if the path is kept.
func (r *closedLoopRun) rows(count int) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		for i := range count {
			if !r.hasPath || !yield(r.row(i)) {
				return
			}
		}
	}
}

type runJSON struct {
	Total    float64             `json:"total"`
	Feasible bool                `json:"feasible"`
	End      verify.Ending       `json:"end"`
	Steps    int                 `json:"steps"`
	Sum      float64             `json:"sum"`
	Tail     float64             `json:"tail"`
	Value    float64             `json:"value"`
	Error    float64             `json:"error"`
	Start    []float64           `json:"start"`
	K        *int                `json:"k,omitzero"`
	Final    []float64           `json:"final"`
	States   jsonList[[]float64] `json:"states"`
	Controls jsonList[[]float64] `json:"controls"`
	Costs    jsonList[float64]   `json:"costs"`
}

func (r *closedLoopRun) asJSON() runJSON {
	n, m := len(r.problem.States), len(r.problem.Controls)
	return runJSON{
		r.Total, r.Feasible(), r.End, r.Steps, r.Sum, r.Tail, r.Value, r.Error, r.Start, stepOrNil(r.problem, r.first), r.Final,
		jsonList[[]float64](mapped(r.rows(r.Steps+1), func(row []float64) []float64 { return row[:n] })),
		jsonList[[]float64](mapped(r.rows(r.Steps), func(row []float64) []float64 { return row[n : n+m] })),
		jsonList[float64](mapped(r.rows(r.Steps), func(row []float64) float64 { return row[n+m] })),
	}
}

func pathHeader(p *solver.Problem) []string {
	charge := "cost"
	if p.Maximize {
		charge = "reward"
	}
	return slices.Concat([]string{"step"}, stateNames(p), controlNames(p), []string{charge})
}

func writePathsCSV(out io.Writer, p *solver.Problem, runs iter.Seq[*closedLoopRun]) error {
	return candidate.StreamCSV(out, append([]string{"run"}, pathHeader(p)...), func(yield func([]float64) bool) {
		for r := range runs {
			for i := range r.Steps + 1 {
				if !yield(slices.Concat([]float64{float64(r.number), float64(r.first + i)}, r.row(i))) {
					return
				}
			}
		}
	})
}

func writeTotalsCSV(out io.Writer, p *solver.Problem, runs iter.Seq[*closedLoopRun]) error {
	flag := map[bool]float64{true: 1}
	header := withStep(p, append(stateNames(p), "total", "sum", "steps", "feasible", "complete"), "k")
	return candidate.StreamCSV(out, header, mapped(runs, func(r *closedLoopRun) []float64 {
		return withStep(p, slices.Concat(r.Start, []float64{r.Total, r.Sum, float64(r.Steps), flag[r.Feasible()], flag[r.End.Complete()]}), float64(r.first))
	}))
}

var endings = map[verify.Ending]string{
	verify.AtGoal:        "Reached the goal",
	verify.AtHorizon:     "Reached the horizon",
	verify.AtEquilibrium: "Came to rest at the equilibrium",
	verify.TailVanished:  "What was left to pay was negligible",
	verify.OutOfSteps:    "Stopped by the limit on steps",
	verify.Stalled:       "Stalled, with the value no longer falling,",
	verify.Diverged:      "Diverged",
	verify.Infeasible:    "Infeasible: broke a constraint, or had no allowed control,",
}

func (r *closedLoopRun) print(out io.Writer) error {
	const head, foot = 15, 5
	if r.hasPath {
		var rows [][]string
		for i := range r.Steps + 1 {
			if i == head && i < r.Steps-foot {
				rows = append(rows, append([]string{"..."}, make([]string, len(r.row(i)))...))
			} else if i < head || i >= r.Steps-foot {
				cells := []string{strconv.Itoa(r.first + i)}
				for _, x := range r.row(i) {
					cells = append(cells, strings.TrimPrefix(formatNumber(x), "NaN"))
				}
				rows = append(rows, cells)
			}
		}
		if err := writeColumns(out, pathHeader(r.problem), slices.Values(rows)); err != nil {
			return err
		}
	}
	total := fmt.Sprintf("Total %s, of which the table's tail is %.3g", formatNumber(r.Total), r.Tail)
	if r.Tail != r.Left {
		total = fmt.Sprintf("Total so far %s, with no tail, since the run does not end", formatNumber(r.Total))
	}
	_, err := fmt.Fprintf(out, "%s at step %d.\n%s; plain sum %s. The table says %s ± %s.\n",
		endings[r.End], r.first+r.Steps, total, formatNumber(r.Sum), formatWithin(r.Value, r.Error), formatBar(r.Error))
	return err
}

func printTotals(out io.Writer, p *solver.Problem, runs iter.Seq[*closedLoopRun]) error {
	header := withStep(p, []string{"(" + strings.Join(stateNames(p), ", ") + ")", "total", "sum", "table", "steps", "end"}, "k")
	return writeColumns(out, header, func(yield func([]string) bool) {
		var total, sum, n float64
		for r := range runs {
			total += r.Total
			sum += r.Sum
			n++
			row := []string{formatState(r.Start), formatNumber(r.Total), formatNumber(r.Sum), formatWithin(r.Value, r.Error), strconv.Itoa(r.Steps), string(r.End)}
			if !yield(withStep(p, row, strconv.Itoa(r.first))) {
				return
			}
		}
		yield([]string{"mean", formatNumber(total / n), formatNumber(sum / n)})
	})
}
