package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"iter"
	"math"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/result"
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
A run ends at the goal, at the horizon, at rest near the equilibrium, or when the
remaining cost is negligible. Its total is discounted, in the problem's own sign, and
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
		err = result.WriteTotalsCSV(out, p, runs)
	case f.csv:
		err = result.WritePathsCSV(out, p, runs)
	case single:
		for r := range runs {
			if f.json {
				err = r.WriteJSON(out)
			} else {
				err = r.Print(out)
			}
		}
	case f.json:
		err = result.WriteRunsJSON(out, runs)
	default:
		err = result.PrintTotals(out, p, runs)
	}
	if failure != nil {
		return failure
	}
	return cmp.Or(err, out.Flush())
}

// simulate yields the runs in order, in batches whose paths fit a fixed memory budget. If it stops early, it sets
// failure.
func (f *simulateFlags) simulate(ctx context.Context, s *solver.Solution, starts [][]float64, steps []int, keepPaths bool, failure *error) iter.Seq[*result.Run] {
	const maxRuns, maxNumbers = 1 << 13, 1 << 20
	return func(yield func(*result.Run) bool) {
		how := f.how
		count := maxRuns
		longest := 1
		if keepPaths { // until the length of a path is known
			count = 1
		}
		for how.Skipped < len(starts) {
			first := how.Skipped
			runs := make([]result.Run, min(count, len(starts)-how.Skipped))
			how.StartSteps = steps[first:][:len(runs)]
			if keepPaths {
				how.Observe = func(step verify.Step) error {
					for i, run := range step.Runs {
						r := &runs[run]
						if r.Path == nil { // allocate once for a long horizon
							r.Path = make([]float64, 0, min(s.Problem.Horizon, cmp.Or(how.Steps, math.MaxInt))*(len(s.Box)+len(s.Problem.Controls)+1))
						}
						r.Path = append(r.Path, step.States[i]...)
						r.Path = append(r.Path, step.Controls[i]...)
						r.Path = append(r.Path, step.Transitions[i].Cost)
					}
					return nil
				}
			}
			rollouts, err := verify.Simulate(ctx, s, starts[first:][:len(runs)], how)
			if err != nil {
				*failure = err
				return
			}
			for i, r := range rollouts {
				longest = max(longest, cap(runs[i].Path))
				run := &result.Run{Rollout: r, Problem: &s.Problem, Number: first + i + 1, FirstStep: steps[first+i], HasPath: keepPaths, Path: runs[i].Path}
				if !yield(run) {
					return
				}
			}
			how.Skipped += len(runs)
			count = min(max(maxNumbers/longest, 1), 8*count, maxRuns)
		}
	}
}
