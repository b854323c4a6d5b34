package main

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.org/costogo/cmd/costogo/internal/result"
)

// integratorText is x' = x + u with the cost x² + u², for which J* is the golden ratio times x².
const integratorText = `cost = "x^2 + u^2"
state = [{name = "x", range = [-1, 1], points = 41, next = "x + u"}]
control = [{name = "u"}]
[solver]
interpolation = "cubic"
refine = true
`

func savedText(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func integratorTable(t *testing.T) string {
	t.Helper()
	table := filepath.Join(t.TempDir(), "integrator.h5")
	expect(t, exitDone, "solve", savedText(t, "integrator.toml", integratorText), "-o", table)
	return table
}

func TestDare(t *testing.T) {
	got := ask[result.Riccati](t, exitDone, "dare", savedText(t, "p.toml", integratorText))
	if math.Abs(got.P[0][0]-math.Phi) > 1e-15 || math.Abs(got.K[0][0]-1/math.Phi) > 1e-15 || !got.Exact {
		t.Errorf("got %+v", got)
	}
	mentions(t, expect(t, exitDone, "dare", "torsional-pendulum").stdout, "not linear-quadratic")
	linear := func(b, q string) string {
		return savedText(t, "p.toml", "[linear]\nA = [[2]]\nR = [[1]]\nB = [["+b+"]]\nQ = [["+q+"]]")
	}
	mentions(t, expect(t, exitDone, "dare", linear("1", "0")).stdout, "  3\n", "unobservable from the cost")
	mentions(t, expect(t, exitFailed, "dare", linear("0", "1")).stderr, "not stabilisable")
}

// For A = 2 and B = Q = R = 1 the equation is γP² + (1 − 5γ)P − 1 = 0, and the pole is 2/(1 + γP).
func TestDareGivesTheTruePoleUnderADiscount(t *testing.T) {
	for gamma, stable := range map[float64]bool{0.3: false, 0.9: true} {
		problem := savedText(t, "p.toml", fmt.Sprint("discount = ", gamma, "\nlinear = { A = [[2]], B = [[1]], Q = [[1]], R = [[1]] }"))
		pole := 2 / (1 + (5*gamma-1+math.Sqrt((5*gamma-1)*(5*gamma-1)+4*gamma))/2)
		if got := ask[result.Riccati](t, exitDone, "dare", problem); math.Abs(got.Radius-pole) > 1e-14 || got.Stable != stable {
			t.Errorf("γ = %g: got %+v, want the pole %g", gamma, got, pole)
		}
		if text := expect(t, exitDone, "dare", problem).stdout; strings.Contains(text, "unstable") == stable {
			t.Error(text)
		}
	}
}

type simulated struct {
	Total, Tail      float64
	Feasible         bool
	End              string
	Steps, K         int
	Final            []float64
	States, Controls [][]float64
}

func TestSimulate(t *testing.T) {
	table := integratorTable(t)
	one := ask[simulated](t, exitDone, "simulate", table, "--from", "-1")
	if math.Abs(one.Total-math.Phi) > 1e-7 || !one.Feasible || len(one.States) != len(one.Controls)+1 {
		t.Errorf("got %+v", one)
	}
	starts := savedText(t, "starts.csv", "note;X\r\na;0,5\r\nb;1\r\n")
	if many := ask[[]simulated](t, exitDone, "simulate", table, "--starts", starts); len(many) != 2 || math.Abs(many[0].Total-math.Phi/4) > 1e-7 {
		t.Errorf("got %+v", many)
	}
	rows, err := csv.NewReader(strings.NewReader(expect(t, exitDone, "simulate", table, "--starts", starts, "--steps", "2", "--csv").stdout)).ReadAll()
	if err != nil || len(rows) != 7 || !slices.Equal(rows[0], []string{"run", "step", "x", "u", "cost"}) {
		t.Errorf("got %v, %v", rows, err)
	}
	mentions(t, expect(t, exitDone, "simulate", table, "--starts", starts, "--summary", "--csv").stdout, "x,total,sum", "0.5,0.404508")
	mentions(t, expect(t, exitDone, "simulate", table, "--from", "1").stdout, "equilibrium", "Total 1.61803")
	mentions(t, expect(t, exitDone, "simulate", table, "--starts", starts).stdout, "mean")
	mentions(t, expect(t, exitBadInput, "simulate", table).stderr, "--from")
	expect(t, exitBadInput, "simulate", table, "--from", "1e9")
}

func TestVerify(t *testing.T) {
	mentions(t, expect(t, exitDone, "verify", "spring-mass-damper", "--points", "21").stdout, "theorem-1-eq-16", "P fitted", "Passed")
	low := savedText(t, "low.toml", integratorText+`start_value = "x^2"`)
	got := ask[result.Findings](t, exitFailed, "verify", low, "--sweeps", "1,inf")
	start := got.Checks[slices.IndexFunc(got.Checks, func(c result.Finding) bool { return c.Name == "theorem-4-eq-67" })]
	if got.Passed || start.Status != "violated" || math.Abs(start.Worst-0.5) > 1e-9 || math.Abs(start.At[0]) != 1 || start.Iterate.I != 1 {
		t.Errorf("got %+v", start)
	}
	mentions(t, expect(t, exitBadInput, "verify", low, "--sweeps", "2,-1").stderr, "whole numbers")

	table := integratorTable(t)
	mentions(t, expect(t, exitDone, "verify", table).stdout, "bellman-residual", "rollouts")
	mentions(t, expect(t, exitBadInput, "verify", table, "--points", "9").stderr, "is a table")
}

func TestPaper(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains four pairs of networks")
	}
	folder := filepath.Join(t.TempDir(), "new")
	expect(t, exitDone, "paper", "-o", folder, "--samples", "600", "--format", "svg")
	if figures, _ := filepath.Glob(filepath.Join(folder, "figure-*.svg")); len(figures) != 10 {
		t.Errorf("the figures are %v", figures)
	}
	claims, err := os.ReadFile(filepath.Join(folder, "claims.md"))
	if err != nil {
		t.Fatal(err)
	}
	// Example 1's figures come from the matrix recursion, and J* of Example 2 from trajectory optimisation.
	mentions(t, string(claims), "j_0 = 1", "26.612761215", "37.104102, 26.550950, 25.059854, 24.983995, 24.921935, 24.904473",
		"by up to 1.90 at ±(1, 0.95)", "(x0) = 70.564 ", "first rises at i = 13", "V_4(x0) = 70.58")
	mentions(t, expect(t, exitBadInput, "paper", "-o", folder, "--format", "doc").stderr, "png, svg or pdf")
}

// The origin needs u = 1, which is the allowed control nearest to 0. In v = u − 1 the equation is P² − P/4 − 1 = 0.
func TestAllCommandsFindOneEquilibrium(t *testing.T) {
	problem := savedText(t, "p.toml", `cost = "x^2 + (u - 1)^2"
state = [{name = "x", range = [-1, 1], points = 41, next = "0.5*x + u - 1"}]
control = [{name = "u", range = [1, 2]}]`)
	if got := ask[result.Riccati](t, exitDone, "dare", problem); math.Abs(got.P[0][0]-(1+math.Sqrt(65))/8) > 1e-14 || !strings.Contains(got.Notes[0], "control (1)") {
		t.Errorf("got %+v", got)
	}
	expect(t, exitDone, "verify", problem)
}

// A threadsSeen records how many threads the runtime has when a command prints.
type threadsSeen int

func (seen *threadsSeen) Write(text []byte) (int, error) {
	*seen = threadsSeen(runtime.GOMAXPROCS(0))
	return len(text), nil
}

func TestAnAuditTakesTheThreadsThatItIsGiven(t *testing.T) {
	table, before := integratorTable(t), runtime.GOMAXPROCS(0)
	for _, threads := range []int{1, 3} {
		var seen threadsSeen
		code := run(t.Context(), []string{"verify", table, "--threads", fmt.Sprint(threads)}, strings.NewReader(""), &seen, io.Discard)
		if code != exitDone || int(seen) != threads || runtime.GOMAXPROCS(0) != before {
			t.Errorf("with --threads %d it had %d, and exit code %d", threads, seen, code)
		}
	}
}
