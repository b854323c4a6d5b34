package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/report"
	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/solver"
	"example.org/costogo/solver/tablefile"
)

type reportFlags struct {
	output, pictures, format string
	slice, from              []string
	step                     int
	json                     bool
}

func newReportCommand() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "report TABLE",
		Short: "Picture a table, on one page that works offline",
		Long: `Report draws the value, the law, the error bar, closed-loop paths and the convergence.
With more than two states it shows each pair of axes through the equilibrium,
unless --slice holds some of them elsewhere.

An output that ends in .html is a page that needs no other file. One that ends in
.png, .svg or .pdf is a sheet of the same pictures, and --pictures saves each alone.`,
		Example: `  costogo report torsional-pendulum.h5 -o report.html
  costogo report torsional-pendulum.h5 --from 1,-1 --pictures figures --format pdf
  costogo report torsional-pendulum.h5 --slice x2=0.5 -o cut.png`,
		Args: exactArgs("TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write the report to `FILE` (default: the table's name with .html, in this folder)")
	flags.StringVar(&f.pictures, "pictures", "", "save each picture as a file in `FOLDER`")
	flags.StringVar(&f.format, "format", "png", "the `FORMAT` of those files: "+strings.Join(report.PictureFormats, ", "))
	flags.StringSliceVar(&f.slice, "slice", nil, "hold states at their nearest nodes, as `NAME=VALUE,...`, and draw the others")
	flags.StringArrayVar(&f.from, "from", nil, "show the closed loop from `STATE`; may be repeated (default: six, far apart)")
	flags.Var(atLeast{&f.step, 0}, "step", "draw step `K` of a horizon, from 0")
	addJSONFlag(cmd, &f.json)
	return cmd
}

func (f *reportFlags) run(cmd *cobra.Command, path string) error {
	if err := f.checkOutputs(cmd, path); err != nil {
		return err
	}
	table, err := openTable(cmd, path)
	if err != nil {
		return err
	}
	defer table.Close()
	page, err := f.page(cmd.Context(), table, path)
	if err != nil {
		return err
	}
	var written []string
	if f.pictures != "" {
		written, err = page.SavePictures(f.pictures, f.format)
	}
	if f.output != "" && err == nil {
		written = append(written, f.output)
		err = page.Save(f.output)
	}
	switch {
	case err != nil:
		return err
	case f.json:
		return result.WriteJSON(cmd.OutOrStdout(), result.Report{Files: written})
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "Wrote", strings.Join(written, "\nWrote "))
	return err
}

func (f *reportFlags) checkOutputs(cmd *cobra.Command, table string) error {
	switch {
	case !slices.Contains(report.PictureFormats, f.format):
		return fmt.Errorf("there is no format %q; there are %s", f.format, strings.Join(report.PictureFormats, ", "))
	case f.pictures == "" && cmd.Flags().Changed("format"):
		return usageError(cmd, fmt.Errorf("--format is for --pictures; for one sheet, use -o NAME.%s", f.format))
	case f.output == "" && f.pictures == "":
		f.output = result.Stem(table) + ".html"
		return reportOutput.check(f.output, false, table)
	}
	return checkReportPath(f.output, table)
}

var reportOutput = outputKind{"report", func(path string) error {
	if !report.Wrote(path) {
		return fmt.Errorf("%s is not a report that costogo wrote", path)
	}
	return nil
}, func(path string, _ error) bool { return !tablefile.Is(path) }} // the extension has already been checked

// checkReportPath tests, before the work starts, a path that the user named for a report. It accepts "".
func checkReportPath(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	if err := report.CheckName(path); err != nil {
		return err
	}
	return reportOutput.check(path, true, inputs...)
}

func (f *reportFlags) held() (map[string]float64, error) {
	texts, err := parseAssignments("--slice", f.slice)
	held := map[string]float64{}
	for name, text := range texts {
		held[name], err = parseNumber(text)
		if err != nil {
			return nil, fmt.Errorf("--slice %s: %w", name, err)
		}
	}
	return held, err
}

func (f *reportFlags) page(ctx context.Context, table *tablefile.File, path string) (*report.Page, error) {
	s := table.Solution
	held, err := f.held()
	if err != nil {
		return nil, err
	}
	view, err := report.NewView(s, f.step, held)
	if err != nil {
		return nil, err
	}
	runs, err := f.runs(ctx, s, view)
	if err != nil {
		return nil, err
	}
	overTime, err := view.OverTime(runs)
	if err != nil {
		return nil, err
	}
	m, err := result.Summarize(s, path)
	if err != nil {
		return nil, err
	}
	overview := report.Section{Title: "Summary"}
	for _, f := range append(m.Facts(), result.OriginFacts(table)...) {
		overview.Rows = append(overview.Rows, report.Row(f.Label, f.Text))
	}
	maps, err := view.Maps(runs)
	return &report.Page{Title: m.Name, Verdict: tableVerdict(m), Sections: []report.Section{
		maps, overTime, closedLoopSection(s, view, runs), report.Convergence(s.History), overview,
		{Title: "Problem", Code: table.Origin.Text},
	}}, err
}

func tableVerdict(m *result.Summary) report.Text {
	switch {
	case !m.Converged:
		return report.Text{Words: "This table has not converged: its values are not J*.", Tone: report.Bad}
	case !isFinite(m.Error):
		return report.Text{Words: "Converged, but with no estimate of its error.", Tone: report.Doubtful}
	}
	return report.Text{Words: "Converged. The error bar is " + m.DescribeError() + "."}
}

// runs closes the loop from step 0, if the table has a plant.
func (f *reportFlags) runs(ctx context.Context, s *solver.Solution, view *report.View) ([]report.Path, error) {
	starts, err := parseStates(f.from, &s.Problem)
	if err != nil || s.Problem.Next == nil && f.from == nil {
		return nil, err
	}
	if f.from == nil {
		starts, err = view.Starts()
		if err != nil || starts == nil {
			return nil, err
		}
	}
	return view.Simulate(ctx, starts)
}

func closedLoopSection(s *solver.Solution, view *report.View, runs []report.Path) report.Section {
	section := report.Section{Title: "Closed loop"}
	switch {
	case s.Problem.Next == nil:
		section.Paragraphs = []string{"There are no paths, because " + solver.ErrNoPlant.Error() + "."}
		return section
	case len(runs) == 0:
		section.Paragraphs = []string{"No start with a finite value was found. Name one with --from."}
		return section
	case len(s.Problem.Noises) > 0:
		section.Paragraphs = []string{"Each run has one draw of the noise, so its total scatters about the table's value, which is the mean."}
	}
	section.Header = []string{"run", "from (" + strings.Join(result.StateNames(&s.Problem), ", ") + ")", "the table's value", "the run's total", "steps", "ending"}
	for i, r := range runs {
		row := report.Row(strconv.Itoa(i+1), result.FormatState(r.Start), result.FormatWithin(r.Value, r.Error)+" ± "+result.FormatBar(r.Error),
			result.FormatNumber(r.Total), strconv.Itoa(r.Steps), strings.ReplaceAll(string(r.End), "-", " "))
		if !r.End.Complete() {
			row[len(row)-1].Tone = report.Bad
		}
		section.Rows = append(section.Rows, row)
	}
	section.Pictures = view.Paths(runs)
	return section
}
