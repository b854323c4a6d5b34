package result

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// A Riccati is what dare prints.
type Riccati struct {
	P        [][]float64 `json:"P"`
	K        [][]float64 `json:"K"`
	Residual float64     `json:"residual"`
	Error    float64     `json:"error"`
	Radius   float64     `json:"spectral_radius"`
	Stable   bool        `json:"stable"`
	Exact    bool        `json:"linear_quadratic"`
	Notes    []string    `json:"notes"`
}

// NewRiccati describes the solution s for the linearisation l of p. For a reward it negates s.P in place.
func NewRiccati(p *solver.Problem, l *verify.Linearization, s *verify.Riccati) *Riccati {
	if p.Maximize {
		s.P.Scale(-1, s.P)
	}
	r := &Riccati{P: rowsOf(s.P), K: rowsOf(s.K), Residual: s.Residual, Error: s.Error, Radius: s.Radius, Stable: s.Radius < 1, Exact: l.Exact}
	note := func(applies bool, format string, args ...any) {
		if applies {
			r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
		}
	}
	note(!r.Stable, "The closed loop is unstable: the discount keeps the cost finite while the state does not decay.")
	note(!l.Exact, "The problem is not linear-quadratic: this is its expansion about the equilibrium.")
	note(floats.Norm(slices.Concat(l.State, l.Control), 1) > 0, "x and u are offsets from the state %s and the control %s.", FormatState(l.State), FormatState(l.Control))
	note(p.Maximize, "P is in the sign of the reward.")
	note(l.RestCost != 0, "Each step also adds a constant, which x'Px leaves out.")
	note(len(p.Noises) > 0, "Every noise is held at its mean.")
	note(p.Goal != nil || p.Horizon > 0 || len(p.Constraints) > 0, "The goal, horizon and constraints play no part.")
	note(!s.Minimum, "R + B'PB is indefinite: the law is a saddle point, and the cost has no least value.")
	if len(r.P) <= maxDetectabilityStates {
		cheapest, err := verify.Cheapest(l.Linear)
		note(err == nil && cheapest.DiscountedRadius > 1, "An unstable mode is unobservable from the cost. x'Px is the least cost among the laws that "+
			"stabilise the plant; J*, the least among all laws, leaves that mode alone and is smaller.")
	}
	return r
}

// maxDetectabilityStates is the largest n for which undetectable modes are looked for, which takes O(n⁴) work.
const maxDetectabilityStates = 32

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

// Print writes the result as text.
func (r *Riccati) Print(out io.Writer) error {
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
