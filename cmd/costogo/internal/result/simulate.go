package result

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

// A Run is a rollout with its path, if that is kept.
type Run struct {
	verify.Rollout
	Problem   *solver.Problem
	Number    int // in the list of starts, from 1
	FirstStep int
	HasPath   bool
	Path      []float64 // the state, the control and the cost of each step
}

// row returns the state, the control and the cost after i steps. The last state has no control and no cost.
func (r *Run) row(i int) []float64 {
	width := len(r.Problem.States) + len(r.Problem.Controls) + 1
	if i == r.Steps {
		return slices.Concat(r.Final, slices.Repeat([]float64{math.NaN()}, width-len(r.Final)))
	}
	return r.Path[i*width:][:width]
}

// rows yields the first count rows, if the path is kept.
func (r *Run) rows(count int) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		for i := range count {
			if !r.HasPath || !yield(r.row(i)) {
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

func (r *Run) asJSON() runJSON {
	n, m := len(r.Problem.States), len(r.Problem.Controls)
	return runJSON{
		r.Total, r.Feasible(), r.End, r.Steps, r.Sum, r.Tail, r.Value, r.Error, r.Start, stepOrNil(r.Problem, r.FirstStep), r.Final,
		jsonList[[]float64](mapped(r.rows(r.Steps+1), func(row []float64) []float64 { return row[:n] })),
		jsonList[[]float64](mapped(r.rows(r.Steps), func(row []float64) []float64 { return row[n : n+m] })),
		jsonList[float64](mapped(r.rows(r.Steps), func(row []float64) float64 { return row[n+m] })),
	}
}

// WriteJSON writes one run as a JSON object.
func (r *Run) WriteJSON(out io.Writer) error { return WriteJSON(out, r.asJSON()) }

// WriteRunsJSON writes runs as a JSON list.
func WriteRunsJSON(out io.Writer, runs iter.Seq[*Run]) error {
	return WriteJSON(out, jsonList[runJSON](mapped(runs, (*Run).asJSON)))
}

func pathHeader(p *solver.Problem) []string {
	charge := "cost"
	if p.Maximize {
		charge = "reward"
	}
	return slices.Concat([]string{"step"}, StateNames(p), controlNames(p), []string{charge})
}

// WritePathsCSV writes a row for each step of each run.
func WritePathsCSV(out io.Writer, p *solver.Problem, runs iter.Seq[*Run]) error {
	return candidate.StreamCSV(out, append([]string{"run"}, pathHeader(p)...), func(yield func([]float64) bool) {
		for r := range runs {
			for i := range r.Steps + 1 {
				if !yield(slices.Concat([]float64{float64(r.Number), float64(r.FirstStep + i)}, r.row(i))) {
					return
				}
			}
		}
	})
}

// WriteTotalsCSV writes a row for each run.
func WriteTotalsCSV(out io.Writer, p *solver.Problem, runs iter.Seq[*Run]) error {
	flag := map[bool]float64{true: 1}
	header := withStep(p, append(StateNames(p), "total", "sum", "steps", "feasible", "complete"), "k")
	return candidate.StreamCSV(out, header, mapped(runs, func(r *Run) []float64 {
		return withStep(p, slices.Concat(r.Start, []float64{r.Total, r.Sum, float64(r.Steps), flag[r.Feasible()], flag[r.End.Complete()]}), float64(r.FirstStep))
	}))
}

var endings = map[verify.Ending]string{
	verify.AtGoal:        "Reached the goal",
	verify.AtHorizon:     "Reached the horizon",
	verify.AtEquilibrium: "Came to rest at the equilibrium",
	verify.TailVanished:  "The remaining cost was negligible",
	verify.OutOfSteps:    "Stopped by the limit on steps",
	verify.Stalled:       "Stalled, with the value no longer falling,",
	verify.Diverged:      "Diverged",
	verify.Infeasible:    "Infeasible: broke a constraint, or had no allowed control,",
}

// Print writes a run as text: the two ends of its path, and its totals.
func (r *Run) Print(out io.Writer) error {
	const head, foot = 15, 5
	if r.HasPath {
		var rows [][]string
		for i := range r.Steps + 1 {
			if i == head && i < r.Steps-foot {
				rows = append(rows, append([]string{"..."}, make([]string, len(r.row(i)))...))
			} else if i < head || i >= r.Steps-foot {
				cells := []string{strconv.Itoa(r.FirstStep + i)}
				for _, x := range r.row(i) {
					cells = append(cells, strings.TrimPrefix(FormatNumber(x), "NaN"))
				}
				rows = append(rows, cells)
			}
		}
		if err := writeColumns(out, pathHeader(r.Problem), slices.Values(rows)); err != nil {
			return err
		}
	}
	total := fmt.Sprintf("Total %s, of which the table's tail is %.3g", FormatNumber(r.Total), r.Tail)
	if r.Tail != r.Left {
		total = fmt.Sprintf("Total so far %s, with no tail, since the run does not end", FormatNumber(r.Total))
	}
	_, err := fmt.Fprintf(out, "%s at step %d.\n%s; plain sum %s. The table says %s ± %s.\n",
		endings[r.End], r.FirstStep+r.Steps, total, FormatNumber(r.Sum), FormatWithin(r.Value, r.Error), FormatBar(r.Error))
	return err
}

// PrintTotals writes a line of text for each run, and the means.
func PrintTotals(out io.Writer, p *solver.Problem, runs iter.Seq[*Run]) error {
	header := withStep(p, []string{"(" + strings.Join(StateNames(p), ", ") + ")", "total", "sum", "table", "steps", "end"}, "k")
	return writeColumns(out, header, func(yield func([]string) bool) {
		var total, sum, n float64
		for r := range runs {
			total += r.Total
			sum += r.Sum
			n++
			row := []string{FormatState(r.Start), FormatNumber(r.Total), FormatNumber(r.Sum), FormatWithin(r.Value, r.Error), strconv.Itoa(r.Steps), string(r.End)}
			if !yield(withStep(p, row, strconv.Itoa(r.FirstStep))) {
				return
			}
		}
		yield([]string{"mean", FormatNumber(total / n), FormatNumber(sum / n)})
	})
}
