package main

import (
	"bufio"
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/solver"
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
		err = result.WriteAnswersJSON(out, s, answers)
	case f.csv:
		err = result.WriteAnswersCSV(out, &s.Problem, answers)
	default:
		err = result.PrintAnswers(out, &s.Problem, answers)
	}
	if failure != nil {
		return failure
	}
	return cmp.Or(err, out.Flush())
}

// evalRows is the most states that are evaluated at a time.
const evalRows = 1 << 15

// evaluate yields the answers in order. If it stops early, it sets failure.
func evaluate(s *solver.Solution, states [][]float64, steps []int, failure *error) iter.Seq[result.Answer] {
	return func(yield func(result.Answer) bool) {
		for first := 0; first < len(states); first += evalRows {
			answers := make([]result.Answer, min(evalRows, len(states)-first))
			byStep := map[int][]int{}
			for i := range answers {
				answers[i] = result.Answer{State: states[first+i], K: steps[first+i]}
				byStep[answers[i].K] = append(byStep[answers[i].K], i)
			}
			for _, k := range slices.Sorted(maps.Keys(byStep)) {
				asked := make([][]float64, len(byStep[k]))
				for j, i := range byStep[k] {
					asked[j] = answers[i].State
				}
				estimates, err := s.Eval(k, asked)
				if err != nil {
					*failure = err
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
