package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/solver"
	"example.org/costogo/verify"
	"example.org/costogo/verify/candidate"
)

type compareFlags struct {
	grading verify.Grading
	options candidate.Options
	region  regionFlag
	columns []string
	asJSON  bool
	report  string
}

func newCompareCommand() *cobra.Command {
	c := &compareFlags{grading: verify.Grading{Thresholds: map[verify.Measure]float64{}}, region: regionFlag{}}
	cmd := &cobra.Command{
		Use:   "compare TABLE {CANDIDATE | -- PROGRAM [ARGUMENT...]}",
		Short: "Grade another solver against a table",
		Long: `Grade another solver's values, controls or both against a table.

CANDIDATE is a CSV, .npy, .npz, HDF5 or MATLAB v7.3 file, another table, or
networks from "costogo train". A PROGRAM answers batches of states, a line of
JSON at a time, and is also run in closed loop.

REL is a fraction of the table's largest value. With no threshold given, the value
error, the regret and the closed loop's excess must be at most 0.01, and every run
must be stabilised. The verdict is pass (exit 0) or fail (exit 1) only if the
table's own error cannot change it, and otherwise inconclusive (exit 3).`,
		Example: `  costogo compare pendulum.h5 critic.csv --tolerance 0.01
  costogo compare pendulum.h5 critic.npz --column 'value=-2*V' --region x1=-0.5:0.5
  costogo compare pendulum.h5 --closed-loop 0.02 -- python3 actor.py`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() == 1 && len(args) > 1 {
				return nil
			}
			return exactArgs("TABLE", "CANDIDATE")(cmd, args)
		},
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	for _, m := range verify.Measures() {
		name := string(m)
		usage := "limit the " + m.Title() + " to `REL`"
		if m == verify.LargestError {
			name = "tolerance"
		}
		if m == verify.Stabilised {
			usage = "require that `FRACTION` of the closed-loop runs reach their end"
		}
		flags.Func(name, usage, func(text string) (err error) {
			c.grading.Thresholds[m], err = parseNumber(text)
			return err
		})
	}
	c.region.addTo(cmd)
	flags.Var(atLeast{&c.grading.Step, 0}, "step", "grade only step `K` of a horizon, unless the candidate has a column k")
	flags.StringArrayVar(&c.columns, "column", nil, "give the value, a control or a state in terms of the candidate's columns, as `NAME=FORMULA`")
	flags.StringVar(&c.options.Group, "group", "", "read the `GROUP` of an HDF5 file that holds several answers")
	addInputFlag(cmd, &c.options.Inputs)
	flags.DurationVar(&c.options.Timeout, "timeout", time.Minute, "the longest that a program may take over one batch")
	flags.Var(atLeast{&c.grading.States, 1}, "count", "evaluate a program or networks at `N` states (default 10000)")
	flags.Var(atLeast{&c.grading.Starts, 1}, "starts", "run closed loops from `N` states (default 200, or 25 under noise)")
	flags.Var(atLeast{&c.grading.MinStates, 1}, "min-states", "give no verdict on fewer than `N` usable states (default 10)")
	flags.Uint64Var(&c.grading.Seed, "seed", 0, "seed `N` for the choice of states, and for the noise")
	addReportFlag(cmd, &c.report)
	addJSONFlag(cmd, &c.asJSON)
	return cmd
}

func (c *compareFlags) run(cmd *cobra.Command, args []string) error {
	if err := checkReportPath(c.report, args...); err != nil {
		return err
	}
	table, err := openTable(cmd, args[0])
	if err != nil {
		return err
	}
	defer table.Close()
	if !cmd.Flags().Changed("step") {
		c.grading.Step = verify.EveryStep
	}
	source, err := c.open(cmd, table.Solution, args[1:])
	if err != nil {
		return err
	}
	c.grading.Region = verify.Region(c.region)
	comparison, err := verify.Compare(cmd.Context(), table.Solution, source.Candidate, c.grading)
	if err := errors.Join(err, source.Close()); err != nil {
		return err
	}
	var failure error
	if c.report != "" {
		failure = comparisonPage(comparison, shellquote.Join(args[1:]...), subject{args[0], &table.Solution.Problem, table.Origin.Text}).Save(c.report)
	}
	if c.asJSON {
		err = result.WriteJSON(cmd.OutOrStdout(), comparison)
	} else {
		_, err = fmt.Fprint(cmd.OutOrStdout(), comparison)
	}
	switch {
	case failure != nil:
		return failure
	case comparison.Verdict == verify.Fail:
		return exitWith(exitFailed, "the candidate fails")
	case comparison.Verdict == verify.Inconclusive:
		return exitWith(exitInconclusive, "the table cannot decide: solve it with --accuracy %.1g", comparison.Accuracy)
	}
	return err
}

func (c *compareFlags) open(cmd *cobra.Command, table *solver.Solution, words []string) (*candidate.Source, error) {
	o := c.options
	columns, err := parseAssignments("--column", c.columns)
	if err != nil {
		return nil, err
	}
	o.Step = c.grading.Step
	o.Stderr = cmd.ErrOrStderr()
	o.Columns = columns
	path := words[0]
	switch {
	case cmd.ArgsLenAtDash() == 1:
		return candidate.Start(cmd.Context(), words, table, o)
	case isProgram(path):
		return nil, fmt.Errorf("%s looks like a program: to run it, put its command after --, as in: costogo compare TABLE -- python3 critic.py", path)
	case len(o.Inputs) > 0:
		return nil, errors.New("--input is for a program; for a file, give the states in terms of its columns, as in --column 'theta=atan2(s,c)'")
	}
	return candidate.Open(path, table, o)
}

// isProgram reports whether a path names code, not data.
func isProgram(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		_, err := exec.LookPath(cmp.Or(append(strings.Fields(path), path)...))
		return err == nil
	}
	extension := filepath.Ext(path)
	return slices.Contains([]string{".py", ".sh", ".jl", ".m", ".R"}, extension) ||
		extension == "" && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
