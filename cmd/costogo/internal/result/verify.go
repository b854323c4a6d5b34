package result

import (
	"errors"
	"fmt"
	"io"
	"math"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// Findings is what verify prints as JSON.
type Findings struct {
	Passed bool      `json:"passed"`
	Checks []Finding `json:"checks"`
	Fit    *fitJSON  `json:"riccati"`
	Notes  []string  `json:"notes"`
}

// A Finding is one check of [Findings].
type Finding struct {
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

// NewFindings converts findings. An unlimited number of sweeps becomes +Inf, which is written as null.
func NewFindings(f *verify.Findings) Findings {
	out := Findings{Passed: f.Passed(), Notes: f.Notes}
	for _, c := range f.Checks {
		check := Finding{c.Name, c.Status, c.Claim, c.Measure, c.Worst, c.Allowed, c.At, c.Step, nil, c.Detail}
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
		out.Checks = append(out.Checks, check)
	}
	if fit := f.Fit; fit != nil {
		out.Fit = &fitJSON{rowsOf(fit.P), rowsOf(fit.K), rowsOf(fit.Fitted), fit.Exact, fit.Nodes}
	}
	return out
}

// PrintFindings writes findings as text.
func PrintFindings(out io.Writer, f *verify.Findings) error {
	const indent = "                   "
	for i, c := range f.Checks {
		fmt.Fprintf(out, "%-18s %s: %s\n", c.Status, c.Name, c.Claim)
		if !math.IsNaN(c.Worst) {
			fmt.Fprintln(out, indent+WorstText(&c))
		}
		// A reason that several checks share is given once, after the last.
		if shared := i+1 < len(f.Checks) && f.Checks[i+1].Detail == c.Detail && c.Status == verify.NotApplicable; c.Detail != "" && !shared {
			fmt.Fprintln(out, indent+c.Detail)
		}
	}
	fmt.Fprintln(out)
	var err error
	if f.Fit != nil && f.Fit.Fitted != nil {
		err = PrintFit(out, f.Fit)
	}
	for _, note := range f.Notes {
		fmt.Fprintln(out, note)
	}
	if f.Passed() {
		fmt.Fprintln(out, "Passed: no check is violated.")
	}
	return err
}

// PrintFit writes the Riccati solution and the P fitted to the table.
func PrintFit(out io.Writer, fit *verify.Fit) error {
	return errors.Join(printMatrix(out, "P of J*, from the Riccati equation", rowsOf(fit.P)), printMatrix(out, "P fitted to the table", rowsOf(fit.Fitted)))
}

// WorstText gives the worst value of a check, and where it occurs.
func WorstText(c *verify.Finding) string {
	text := fmt.Sprintf("%s: %.3g at %s", c.Measure, c.Worst, FormatState(c.At))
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
