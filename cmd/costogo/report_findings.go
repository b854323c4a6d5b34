package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/report"
	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

func addReportFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "report", "", "also write the findings, with maps of the errors, to `FILE`: .html, .png, .svg or .pdf")
}

// A subject is what verify has checked.
type subject struct {
	name    string
	problem *solver.Problem
	text    string
}

var statusTones = map[verify.Status]report.Tone{
	verify.Holds: report.Good, verify.WithinGridError: report.Doubtful, verify.Undecided: report.Doubtful, verify.Violated: report.Bad,
}

func findingsPage(f *verify.Findings, of subject) *report.Page {
	verdict := report.Text{Words: "Passed: no check is violated.", Tone: report.Good}
	if f.Violated() != nil {
		verdict = report.Text{Words: "Violated: " + strings.Join(f.Violated(), ", ") + ".", Tone: report.Bad}
	} else if f.Undecided {
		verdict = report.Text{Words: "Undecided: a claim could not be tested with this table.", Tone: report.Doubtful}
	}
	checks := report.Section{Title: "Checks", Paragraphs: f.Notes, Header: []string{"check", "status", "claim", "finding"}}
	violated := report.Section{Title: "Where the checks are violated"}
	others := report.Section{Title: "Margins of the checks that pass"}
	for _, c := range f.Checks {
		finding := c.Detail
		if !math.IsNaN(c.Worst) {
			finding = result.WorstText(&c) + ". " + finding
		}
		row := report.Row(c.Name, strings.ReplaceAll(string(c.Status), "-", " "), c.Claim, finding)
		row[1].Tone = statusTones[c.Status]
		checks.Rows = append(checks.Rows, row)

		trouble := report.Trouble{Name: c.Name, Title: c.Name + ": " + row[1].Words, Label: c.Measure, States: result.StateNames(of.problem), Worst: c.At}
		if c.Field != nil {
			trouble.Values = c.Field.Values
			trouble.Coordinate = report.OnGrid(c.Field.Grid)
		}
		if c.Status == verify.Violated {
			addTrouble(&violated, trouble)
		} else {
			trouble.Kind = report.Margin
			addTrouble(&others, trouble)
		}
	}
	return &report.Page{Title: "Checks of " + of.name, Verdict: verdict, Sections: []report.Section{
		violated, checks, fitSection(f.Fit), others, {Title: "Problem", Code: of.text},
	}}
}

func addTrouble(section *report.Section, t report.Trouble) {
	section.Pictures = append(section.Pictures, t.Pictures()...)
	if section.Pictures != nil {
		section.Paragraphs = []string{report.TroubleLegend}
	}
}

func fitSection(fit *verify.Fit) report.Section {
	var text strings.Builder
	if fit != nil && fit.Fitted != nil {
		_ = result.PrintFit(&text, fit) // a strings.Builder cannot fail
	}
	return report.Section{Title: "Riccati solution", Code: text.String()}
}

var verdictTones = map[verify.Verdict]report.Tone{
	verify.Pass: report.Good, verify.Inconclusive: report.Doubtful, verify.Fail: report.Bad,
}

func comparisonPage(c *verify.Comparison, candidate string, of subject) *report.Page {
	maps := report.Section{Title: "Where the candidate is wrong"}
	for _, m := range verify.Measures() {
		if e := c.Errors[m]; e != nil {
			kind := report.Excess
			if m == verify.LargestError || m == verify.BellmanResidual {
				kind = report.TwoSided
			}
			addTrouble(&maps, report.Trouble{
				Name: string(m), Title: m.Title(), Label: "in the problem's units", States: result.StateNames(of.problem),
				Values: e.Error, Coordinate: func(i, d int) float64 { return e.States[i][d] },
				Kind: kind, Worst: c.Score(m).At,
			})
		}
	}
	return &report.Page{
		Title:    fmt.Sprintf("%s, graded against %s", candidate, of.name),
		Verdict:  report.Text{Words: fmt.Sprintf("%s: %s.", strings.ToUpper(string(c.Verdict)), c.Reason), Tone: verdictTones[c.Verdict]},
		Sections: []report.Section{{Title: "Measures", Code: c.String()}, maps, {Title: "Problem", Code: of.text}},
	}
}
