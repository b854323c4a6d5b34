package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.org/costogo/solver"
	"example.org/costogo/verify/candidate"
)

type evalFlags struct {
	points    pointFlags
	json, csv bool
}

func newEvalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval TABLE --at STATE",
		Short: "Give the value, its error bar and the best control at states",
		Long: `Eval interpolates the value at each state, and finds the control by one-step
lookahead. It wraps periodic axes, and refuses a state outside the working box.
The text shows no more digits than the error bar supports; JSON and CSV keep all.`,
		Example: `  costogo eval torsional-pendulum.h5 --at 1,-1 --at 0.2,0
  costogo eval torsional-pendulum.h5 --states states.csv --csv > answers.csv`,
		Args: exactArgs("TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.points.typed, "at", nil, "a `STATE`, such as 1,-1; may be repeated")
	flags.StringVar(&f.points.file, "states", "", "a CSV `FILE` with a column for each state, and perhaps k for the step")
	flags.Var(atLeast{&f.points.step, 0}, "step", "the step number `K`, from 0, where there is a horizon")
	flags.BoolVar(&f.csv, "csv", false, "print the result as CSV")
	addJSONFlag(cmd, &f.json)
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	return cmd
}

func (f *evalFlags) run(cmd *cobra.Command, path string) error {
	if f.points.typed == nil && f.points.file == "" {
		return usageError(cmd, errors.New("name a state with --at, or a file of them with --states"))
	}
	table, err := openTable(cmd, path)
	if err != nil {
		return err
	}
	defer table.Close()
	s := table.Solution
	states, steps, err := f.points.gather(cmd, s)
	if err != nil {
		return err
	}
	var failure error
	answers := evaluate(s, states, steps, &failure)
	out := bufio.NewWriter(cmd.OutOrStdout())
	switch {
	case f.json:
		err = writeAnswersJSON(out, s, answers)
	case f.csv:
		err = writeAnswersCSV(out, &s.Problem, answers)
	default:
		err = writeAnswers(out, &s.Problem, answers)
	}
	if failure != nil {
		return failure
	}
	return cmp.Or(err, out.Flush())
}

// An answer is what a table says of a state at a step.
type answer struct {
	state []float64
	k     int
	solver.Estimate
}

// evalRows is the most states that are evaluated at a time.
const evalRows = 1 << 15

// evaluate yields the answers in order. If it stops early, it sets failure.
func evaluate(s *solver.Solution, states [][]float64, steps []int, failure *error) iter.Seq[answer] {
	return func(yield func(answer) bool) {
		for first := 0; first < len(states); first += evalRows {
			answers, byStep := make([]answer, min(evalRows, len(states)-first)), map[int][]int{}
			for i := range answers {
				answers[i] = answer{state: states[first+i], k: steps[first+i]}
				byStep[answers[i].k] = append(byStep[answers[i].k], i)
			}
			for _, k := range slices.Sorted(maps.Keys(byStep)) {
				asked := make([][]float64, len(byStep[k]))
				for j, i := range byStep[k] {
					asked[j] = answers[i].state
				}
				estimates, err := s.Eval(k, asked)
				if *failure = err; err != nil {
					return
				}
				for j, i := range byStep[k] {
					answers[i].Estimate = estimates[j]
				}
			}
			for _, a := range answers {
				if !yield(a) {
					return
				}
			}
		}
	}
}

func writeAnswersJSON(out io.Writer, s *solver.Solution, answers iter.Seq[answer]) error {
	type answerJSON struct {
		State     []float64 `json:"state"`
		K         *int      `json:"k,omitzero"`
		Value     float64   `json:"value"`
		Control   []float64 `json:"control"`
		Error     float64   `json:"error"`
		Status    []string  `json:"status"`
		Converged bool      `json:"converged"`
	}
	return writeJSON(out, jsonList[answerJSON](mapped(answers, func(a answer) answerJSON {
		return answerJSON{a.state, stepOrNil(&s.Problem, a.k), a.Value, a.Control, a.Error, statusNames(a.Status), s.Converged}
	})))
}

func writeAnswersCSV(out io.Writer, p *solver.Problem, answers iter.Seq[answer]) error {
	return candidate.StreamCSV(out, answerHeader(p), mapped(answers, func(a answer) []float64 {
		return withStep(p, slices.Concat(a.state, []float64{a.Value, a.Error}, a.Control), float64(a.k))
	}))
}

func answerHeader(p *solver.Problem) []string {
	return withStep(p, slices.Concat(stateNames(p), []string{"value", "error"}, controlNames(p)), "k")
}

func writeAnswers(out io.Writer, p *solver.Problem, answers iter.Seq[answer]) error {
	return writeColumns(out, answerHeader(p), mapped(answers, func(a answer) (cells []string) {
		for _, x := range a.state {
			cells = append(cells, formatNumber(x))
		}
		cells = append(cells, formatWithin(a.Value, a.Error), formatBar(a.Error))
		for j, u := range a.Control {
			cells = append(cells, formatControl(u, p.Controls[j]))
		}
		cells = withStep(p, cells, strconv.Itoa(a.k))
		if names := statusNames(a.Status); names != nil {
			cells[len(cells)-1] += fmt.Sprintf("  (%s)", strings.ReplaceAll(strings.Join(names, ", "), "_", " "))
		}
		return cells
	}))
}

// formatControl gives a continuous control few digits: it has no error bar, and is less well known than the value.
func formatControl(u float64, c solver.Control) string {
	switch {
	case math.IsNaN(u):
		return "none"
	case len(c.Values) > 0:
		return formatNumber(u)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(u, 'e', 3, 64), 64)
	return formatNumber(rounded)
}

func statusNames(flags solver.Status) []string {
	var names []string
	for _, status := range statuses {
		if flags&status.flag != 0 {
			names = append(names, status.name)
		}
	}
	return names
}
