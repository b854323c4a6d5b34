package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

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
		err = writeJSON(cmd.OutOrStdout(), newFindingsJSON(findings))
	} else {
		err = printFindings(cmd.OutOrStdout(), findings)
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
	progress, settings := newProgress(cmd.ErrOrStderr(), false), file.Settings
	defer progress.clear()
	settings.Points, settings.Threads, settings.Progress = f.points, f.threads, progress.show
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

type findingsJSON struct {
	Passed bool          `json:"passed"`
	Checks []findingJSON `json:"checks"`
	Fit    *fitJSON      `json:"riccati"`
	Notes  []string      `json:"notes"`
}

type findingJSON struct {
	Name    string        `json:"name"`
	Status  verify.Status `json:"status"`
	Claim   string        `json:"claim"`
	Measure string        `json:"measure"`
	Worst   float64       `json:"worst"`
	Allowed float64       `json:"allowed"`
	At      []float64     `json:"at"`
	Step    int           `json:"step,omitzero"`
	Iterate *iterateJSON  `json:"iteration"`
	Detail  string        `json:"detail"`
}

type iterateJSON struct {
	I      int       `json:"i"`
	J      int       `json:"j"`
	Sweeps []float64 `json:"sweeps"`
}

type fitJSON struct {
	P      [][]float64 `json:"P"`
	K      [][]float64 `json:"K"`
	Fitted [][]float64 `json:"fitted"`
	Exact  bool        `json:"linear_quadratic"`
	Nodes  int         `json:"nodes"`
}

func newFindingsJSON(f *verify.Findings) findingsJSON {
	result := findingsJSON{Passed: f.Passed(), Notes: f.Notes}
	for _, c := range f.Checks {
		check := findingJSON{c.Name, c.Status, c.Claim, c.Measure, c.Worst, c.Allowed, c.At, c.Step, nil, c.Detail}
		if c.Iterate != nil {
			check.Iterate = &iterateJSON{I: c.Iterate.I, J: c.Iterate.J}
			for _, n := range c.Iterate.Sweeps {
				sweeps := float64(n)
				if n == solver.Unlimited {
					sweeps = math.Inf(1)
				}
				check.Iterate.Sweeps = append(check.Iterate.Sweeps, sweeps)
			}
		}
		result.Checks = append(result.Checks, check)
	}
	if fit := f.Fit; fit != nil {
		result.Fit = &fitJSON{rowsOf(fit.P), rowsOf(fit.K), rowsOf(fit.Fitted), fit.Exact, fit.Nodes}
	}
	return result
}

func printFindings(out io.Writer, f *verify.Findings) error {
	const indent = "                   "
	for i, c := range f.Checks {
		fmt.Fprintf(out, "%-18s %s: %s\n", c.Status, c.Name, c.Claim)
		if !math.IsNaN(c.Worst) {
			fmt.Fprintln(out, indent+worstText(&c))
		}
		// A reason that several checks share is given once, after the last.
		if shared := i+1 < len(f.Checks) && f.Checks[i+1].Detail == c.Detail && c.Status == verify.NotApplicable; c.Detail != "" && !shared {
			fmt.Fprintln(out, indent+c.Detail)
		}
	}
	fmt.Fprintln(out)
	var err error
	if f.Fit != nil && f.Fit.Fitted != nil {
		err = printFit(out, f.Fit)
	}
	for _, note := range f.Notes {
		fmt.Fprintln(out, note)
	}
	if f.Passed() {
		fmt.Fprintln(out, "Passed: no check is violated.")
	}
	return err
}

func printFit(out io.Writer, fit *verify.Fit) error {
	return errors.Join(printMatrix(out, "P of J*, from the Riccati equation", rowsOf(fit.P)), printMatrix(out, "P fitted to the table", rowsOf(fit.Fitted)))
}

func worstText(c *verify.Finding) string {
	text := fmt.Sprintf("%s: %.3g at %s", c.Measure, c.Worst, formatState(c.At))
	if c.Step > 0 {
		text += fmt.Sprintf(", step %d", c.Step)
	}
	if c.Iterate != nil {
		text += ", " + c.Iterate.String()
	}
	if c.Status != verify.Holds && isFinite(c.Allowed) && c.Allowed > 0 {
		text += fmt.Sprintf("; the grid explains up to %.2g", c.Allowed)
	}
	return text
}
