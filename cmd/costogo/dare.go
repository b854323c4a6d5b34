package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"example.org/costogo/solver/problemfile"
	"example.org/costogo/verify"
)

func newDareCommand() *cobra.Command {
	var (
		problem problemFlags
		json    bool
	)
	cmd := &cobra.Command{
		Use:   "dare PROBLEM",
		Short: "Solve the Riccati equation of the plant or its linearisation",
		Long: `Dare gives the stabilising solution P of the discrete algebraic Riccati equation,
and the law u = -Kx. The problem is a [linear] table, which needs nothing else, or
formulas, which are expanded about their equilibrium. It exits 1, with the reason,
if there is no such solution.`,
		Example: `  costogo dare spring-mass-damper
  costogo dare torsional-pendulum --set fd=0.3 --json`,
		Args: exactArgs("PROBLEM"),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := problem.load(args[0])
			if err != nil {
				return err
			}
			result, err := solveRiccati(file)
			switch {
			case errors.Is(err, verify.ErrNoRiccati):
				return exitWith(exitFailed, "%w", err)
			case err != nil:
				return err
			case json:
				return writeJSON(cmd.OutOrStdout(), result)
			}
			return result.print(cmd.OutOrStdout())
		},
	}
	problem.addTo(cmd)
	addJSONFlag(cmd, &json)
	return cmd
}

type riccatiResult struct {
	P        [][]float64 `json:"P"`
	K        [][]float64 `json:"K"`
	Residual float64     `json:"residual"`
	Error    float64     `json:"error"`
	Radius   float64     `json:"spectral_radius"`
	Stable   bool        `json:"stable"`
	Exact    bool        `json:"linear_quadratic"`
	Notes    []string    `json:"notes"`
}

func solveRiccati(file *problemfile.File) (*riccatiResult, error) {
	l, err := linearOf(file)
	if err != nil {
		return nil, err
	}
	s, err := verify.DARE(l.Linear)
	if err != nil {
		return nil, err
	}
	p := &file.Problem
	if p.Maximize {
		s.P.Scale(-1, s.P)
	}
	r := &riccatiResult{P: rowsOf(s.P), K: rowsOf(s.K), Residual: s.Residual, Error: s.Error, Radius: s.Radius, Stable: s.Radius < 1, Exact: l.Exact}
	note := func(applies bool, format string, args ...any) {
		if applies {
			r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
		}
	}
	note(!r.Stable, "The closed loop is unstable: the discount keeps the cost finite while the state does not decay.")
	note(!l.Exact, "The problem is not linear-quadratic: this is its expansion about the equilibrium.")
	note(p.Equilibrium != nil, "x and u are offsets from the state %s and the control %s.", formatState(l.State), formatState(l.Control))
	note(p.Maximize, "P is in the sign of the reward.")
	note(l.RestCost != 0, "Each step also adds a constant, which x'Px leaves out.")
	note(len(p.Noises) > 0, "Every noise is held at its mean.")
	note(p.Goal != nil || p.Horizon > 0 || len(p.Constraints) > 0, "The goal, horizon and constraints play no part.")
	note(!s.Minimum, "R + B'PB is indefinite: the law is a saddle point, and the cost has no least value.")
	if len(r.P) <= mostForCheapest {
		cheapest, err := verify.Cheapest(l.Linear)
		note(err == nil && cheapest.DiscountedRadius > 1, "The cost does not see an unstable mode. x'Px is the least cost among the laws that "+
			"stabilise the plant; J*, the least among all laws, leaves that mode alone and is smaller.")
	}
	return r, nil
}

// mostForCheapest bounds the states for which unseen modes are looked for: that takes n steps of n³ work.
const mostForCheapest = 32

func linearOf(file *problemfile.File) (*verify.Linearization, error) {
	if l := file.Linear; l != nil {
		return &verify.Linearization{Linear: verify.Linear{A: l.A, B: l.B, Q: l.Q, R: l.R, S: l.S, Discount: file.Problem.Discount}, Exact: true}, nil
	}
	return verify.Linearize(&file.Problem)
}

func rowsOf(a *mat.Dense) (rows [][]float64) {
	if a == nil {
		return nil
	}
	for i := range a.RawMatrix().Rows {
		row := mat.Row(nil, i, a)
		for j := range row {
			row[j] += 0 // turns −0 into 0
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *riccatiResult) print(out io.Writer) error {
	if err := errors.Join(printMatrix(out, "P", r.P), printMatrix(out, "K, for u = -Kx", r.K)); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "Relative residual %.1e, estimated error %.1e; spectral radius of the closed loop %.10g\n", r.Residual, r.Error, r.Radius)
	for _, note := range r.Notes {
		fmt.Fprintln(out, note)
	}
	return err
}

func printMatrix(out io.Writer, title string, rows [][]float64) error {
	fmt.Fprintln(out, title+":")
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		for _, x := range row {
			fmt.Fprint(w, strconv.FormatFloat(x, 'g', 11, 64), "\t")
		}
		fmt.Fprintln(w)
	}
	return w.Flush()
}
