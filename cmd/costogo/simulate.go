package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"iter"
	"math"

	"github.com/spf13/cobra"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

type simulateFlags struct {
	points             pointFlags
	how                verify.Simulation
	summary, json, csv bool
}

func newSimulateCommand() *cobra.Command {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate TABLE --from STATE",
		Short: "Run the true plant in closed loop",
		Long: `Simulate runs the true plant, choosing each control by one-step lookahead on the table.
A run ends at the goal, at the horizon, at rest near the equilibrium, or when what is
left to pay is negligible. Its total is discounted, in the problem's own sign, and
includes the table's value for the tail, unless the run would never end.

With one --from, JSON is one object. With more, or with --starts, it is a list.`,
		Example: `  costogo simulate torsional-pendulum.h5 --from 1,-1
  costogo simulate torsional-pendulum.h5 --from 1,-1 --steps 50 --csv > path.csv
  costogo simulate torsional-pendulum.h5 --starts starts.csv --summary --json`,
		Args: exactArgs("TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.points.typed, "from", nil, "a `STATE` to start from, such as 1,-1; may be repeated")
	flags.StringVar(&f.points.file, "starts", "", "a CSV `FILE` of starts, with a column for each state, and perhaps k for the step")
	flags.Var(atLeast{&f.points.step, 0}, "step", "start at step `K` of a horizon, from 0")
	flags.Var(atLeast{&f.how.Steps, 1}, "steps", "run `N` steps, even at rest or with a negligible tail, unless the run ends before")
	flags.Uint64Var(&f.how.Seed, "seed", 0, "the `SEED` of the noise")
	flags.BoolVar(&f.summary, "summary", false, "give each run's totals without its path")
	flags.BoolVar(&f.csv, "csv", false, "print the result as CSV")
	addJSONFlag(cmd, &f.json)
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	return cmd
}

func (f *simulateFlags) run(cmd *cobra.Command, path string) error {
	if f.points.typed == nil && f.points.file == "" {
		return usageError(cmd, errors.New("name a start with --from, or a file of them with --starts"))
	}
	table, err := openTable(cmd, path)
	if err != nil {
		return err
	}
	defer table.Close()
	p := &table.Solution.Problem
	if p.Next == nil {
		return solver.ErrNoPlant
	}
	starts, steps, err := f.points.gather(cmd, table.Solution)
	if err != nil {
		return err
	}
	single := len(starts) == 1 && f.points.file == ""
	var failure error
	runs := f.simulate(cmd.Context(), table.Solution, starts, steps, !f.summary && (single || f.json || f.csv), &failure)
	out := bufio.NewWriter(cmd.OutOrStdout())
	switch {
	case f.csv && f.summary:
		err = writeTotalsCSV(out, p, runs)
	case f.csv:
		err = writePathsCSV(out, p, runs)
	case single:
		for r := range runs {
			if f.json {
				err = writeJSON(out, r.asJSON())
			} else {
				err = r.print(out)
			}
		}
	case f.json:
		err = writeJSON(out, jsonList[runJSON](mapped(runs, (*closedLoopRun).asJSON)))
	default:
		err = printTotals(out, p, runs)
	}
	if failure != nil {
		return failure
	}
	return cmp.Or(err, out.Flush())
}

// A closedLoopRun is a rollout with its path, if that is kept.
type closedLoopRun struct {
	verify.Rollout
	problem       *solver.Problem
	number, first int // in the list, from 1; and its first step
	hasPath       bool
	path          []float64 // the state, the control and the cost of each step
}

// simulate yields the runs in order. It takes as many at a time as have room for their paths. If it stops early, it sets failure.
func (f *simulateFlags) simulate(ctx context.Context, s *solver.Solution, starts [][]float64, steps []int, keepPaths bool, failure *error) iter.Seq[*closedLoopRun] {
	const mostRuns, mostNumbers = 1 << 13, 1 << 20
	return func(yield func(*closedLoopRun) bool) {
		how, count, longest := f.how, mostRuns, 1
		if keepPaths { // until the length of a path is known
			count = 1
		}
		for how.Skipped < len(starts) {
			first, runs := how.Skipped, make([]closedLoopRun, min(count, len(starts)-how.Skipped))
			if how.StartSteps = steps[first:][:len(runs)]; keepPaths {
				how.Observe = func(step verify.Step) error {
					for i, run := range step.Runs {
						r := &runs[run]
						if r.path == nil { // a long horizon would otherwise grow it twice over
							r.path = make([]float64, 0, min(s.Problem.Horizon, cmp.Or(how.Steps, math.MaxInt))*(len(s.Box)+len(s.Problem.Controls)+1))
						}
						r.path = append(r.path, step.States[i]...)
						r.path = append(r.path, step.Controls[i]...)
						r.path = append(r.path, step.Transitions[i].Cost)
					}
					return nil
				}
			}
			rollouts, err := verify.Simulate(ctx, s, starts[first:][:len(runs)], how)
			if *failure = err; err != nil {
				return
			}
			for i, r := range rollouts {
				longest = max(longest, cap(runs[i].path))
				if !yield(&closedLoopRun{r, &s.Problem, first + i + 1, steps[first+i], keepPaths, runs[i].path}) {
					return
				}
			}
			how.Skipped += len(runs)
			count = min(max(mostNumbers/longest, 1), 8*count, mostRuns)
		}
	}
}
