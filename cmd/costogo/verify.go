package main

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
	"example.org/costogo/solver/tablefile"
	"example.org/costogo/verify"
)

type verifyFlags struct {
	problem         problemFlags
	sweeps          []string
	points, threads int
	cubic, json     bool
	report          string
}

func newVerifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify PROBLEM|TABLE",
		Short: "Check the paper's theorems on a problem, or audit a table",
		Long: `Given a problem, verify runs generalized policy iteration with several sequences N_i,
and tests each assumption, lemma and theorem of Liu, Wei and Yan (2015) on the
iterates. It finds a valid start itself, unless the file gives one.

Given a table, it audits it from the file alone: the Bellman residual, the
Riccati solution, and the true cost of the closed loop.

A check holds, is within grid error, is violated, is undecided, or is not applicable.
A violation exits 1, and what is undecided exits 3.`,
		Example: `  costogo verify torsional-pendulum
  costogo verify spring-mass-damper --cubic --points 21 --sweeps 0 --sweeps 5,0,8
  costogo verify torsional-pendulum.h5 --json`,
		Args: exactArgs("PROBLEM or TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.sweeps, "sweeps", nil, "a `SEQUENCE` N_i to run, such as 2,3,0 or inf; may be repeated")
	flags.Var(atLeast{&f.points, 2}, "points", "put `N` nodes on every state axis, and refine continuous controls in proportion")
	flags.BoolVar(&f.cubic, "cubic", false, "use cubic interpolation and a refined argmin, for a far smaller grid error")
	f.problem.addTo(cmd)
	addThreadsFlag(cmd, &f.threads)
	addReportFlag(cmd, &f.report)
	addJSONFlag(cmd, &f.json)
	return cmd
}

func (f *verifyFlags) run(cmd *cobra.Command, name string) error {
	if err := checkReportPath(f.report, name); err != nil {
		return err
	}
	if f.threads > 0 { // queries of a table take as many as the runtime has
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(f.threads))
	}
	check := f.theorems
	if tablefile.Is(name) {
		check = auditTable
	}
	findings, of, err := check(cmd, name)
	if err != nil {
		return err
	}
	var failure error
	if f.report != "" {
		failure = findingsPage(findings, of).Save(f.report)
	}
	if f.json {
		err = result.WriteJSON(cmd.OutOrStdout(), result.NewFindings(findings))
	} else {
		err = result.PrintFindings(cmd.OutOrStdout(), findings)
	}
	switch {
	case failure != nil:
		return failure
	case findings.Violated() != nil:
		return exitWith(exitFailed, "violated: %s", strings.Join(findings.Violated(), ", "))
	case findings.Undecided:
		return exitWith(exitInconclusive, "undecided: a claim could not be tested with this table")
	}
	return err
}

func auditTable(cmd *cobra.Command, path string) (*verify.Findings, subject, error) {
	for _, flag := range []string{"set", "sweeps", "points", "cubic"} {
		if cmd.Flags().Changed(flag) {
			return nil, subject{}, fmt.Errorf("--%s is for a problem, and %s is a table, which is audited as it is", flag, path)
		}
	}
	table, err := openTable(cmd, path)
	if err != nil {
		return nil, subject{}, err
	}
	defer table.Close()
	findings, err := verify.Audit(cmd.Context(), table.Solution)
	return findings, subject{path, &table.Solution.Problem, table.Origin.Text}, err
}

func (f *verifyFlags) theorems(cmd *cobra.Command, name string) (*verify.Findings, subject, error) {
	var study verify.Study
	for _, text := range f.sweeps {
		sequence, err := parseSequence(text)
		if err != nil {
			return nil, subject{}, err
		}
		study.Sequences = append(study.Sequences, sequence)
	}
	file, err := f.problem.load(name)
	if err != nil {
		return nil, subject{}, err
	}
	progress := newProgress(cmd.ErrOrStderr(), false)
	settings := file.Settings
	defer progress.clear()
	settings.Points = f.points
	settings.Threads = f.threads
	settings.Progress = progress.show
	if f.cubic {
		settings.Interpolation, settings.Refine = interp.Cubic, true
	}
	findings, err := verify.Theorems(cmd.Context(), file.Problem, settings, study)
	if err != nil {
		return nil, subject{}, file.Locate(err)
	}
	return findings, subject{name, &file.Problem, file.Text}, nil
}

func parseSequence(text string) (sequence []int, err error) {
	for word := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(word))
		if strings.EqualFold(strings.TrimSpace(word), "inf") {
			n = solver.Unlimited
		} else if err != nil || n < 0 {
			return nil, fmt.Errorf("--sweeps %q: give whole numbers from 0, or inf, with commas between", text)
		}
		sequence = append(sequence, n)
	}
	return sequence, nil
}
