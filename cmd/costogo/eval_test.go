package main

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.org/costogo/solver"
	"example.org/costogo/solver/tablefile"
)

// ledge is exact on its grid: from a whole x ≥ 0 it takes x steps to the goal, and below −1 there is no way back.
const ledge = `cost = "1"
goal = "x == 0"
state = [{ name = "x", range = [-3, 4], points = 8, edge = "wall", next = "x + u" }]
control = [{ name = "u", values = [-1] }]
`

func TestEvalInEachForm(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", ledge))
	writeFile(t, "states.csv", "\ufeffnote;X\r\nhere;3,0\r\n")
	args := []string{"eval", "a.h5", "--at", "(−2)", "--at=0", "--states", "states.csv"}

	text := strings.Join(strings.Fields(expect(t, 0, args...).stdout), " ")
	mentions(t, text, "x value error u -2 +Inf", "none (infeasible)", "0 0 0 none (goal)", "3 3 0 -1")
	mentions(t, expect(t, 0, append(args, "--csv")...).stdout, "x,value,error,u\n", "\n3,3,0,-1\n")
	got := ask[[]evaluated](t, 0, args...)
	if len(got) != 3 || got[0].Value != nil || !slices.Contains(got[0].Status, "infeasible") ||
		got[2].State[0] != 3 || *got[2].Value != 3 || got[2].Control[0] != -1 {
		t.Errorf("%+v", got)
	}

	for state, want := range map[string]string{"1,2": "one number for each of x", "one": `"one" is not a finite number`, "nan": "finite", "9": "outside"} {
		mentions(t, expect(t, exitBadInput, "eval", "a.h5", "--at", state).stderr, want)
	}
}

func TestEvalPrintsOnlyTheDigitsThatItsBarSupports(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", golden), "--points", "21")
	cells := strings.Fields(expect(t, 0, "eval", "a.h5", "--at", "1").stdout)
	_, decimals, _ := strings.Cut(cells[5], ".")
	if bar, _ := strconv.ParseFloat(cells[6], 64); !(math.Pow10(-len(decimals)) > bar/10) {
		t.Errorf("%s ± %s", cells[5], cells[6])
	}
}

func TestATableFromGoFunctionsServesWithoutItsPlant(t *testing.T) {
	t.Chdir(t.TempDir())
	s, err := solver.Solve(t.Context(), solver.Problem{
		States:   []solver.State{{Name: "x", Min: -1, Max: 1}},
		Controls: []solver.Control{{Name: "u"}},
		Next:     solver.VectorFunc(func(next []float64, p *solver.Point) { next[0] = p.X[0] + p.U[0] }),
		Cost:     solver.Func(func(p *solver.Point) float64 { return p.X[0]*p.X[0] + p.U[0]*p.U[0] }),
	}, solver.Settings{})
	if err == nil {
		err = tablefile.Save("a.h5", s, tablefile.Origin{})
	}
	if err != nil {
		t.Fatal(err)
	}
	expectValue(t, math.Phi, "a.h5", "--at", "1")
	mentions(t, expect(t, 0, "info", "a.h5").stdout, "solved from Go functions")
	mentions(t, expect(t, exitBadInput, "info", "a.h5", "--problem").stderr, "holds no plant")
	expect(t, 0, "report", "a.h5")
	mentions(t, readFile(t, "a.html"), "There are no paths")
}

func TestADamagedTableIsBadInput(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", golden))
	whole := readFile(t, "a.h5")
	mentions(t, expect(t, exitBadInput, "eval", writeFile(t, "cut.h5", whole[:len(whole)/2]), "--at", "1").stderr, "cut.h5 is damaged")
	mentions(t, expect(t, exitBadInput, "eval", "a.toml", "--at", "1").stderr, "is a problem, not a table")
	mentions(t, expect(t, exitBadInput, "solve", "a.h5").stderr, "not a problem file")
}

func TestAColumnKGivesEachRowsStep(t *testing.T) {
	t.Chdir(t.TempDir())
	expect(t, 0, "solve", writeFile(t, "a.toml", "horizon = 3\n"+golden+`solver = { interpolation = "cubic", refine = true }`), "--points", "21")
	writeFile(t, "states.csv", "k,x\n2,1\n0,1\n1,1\n")
	values, runs := ask[[]evaluated](t, 0, "eval", "a.h5", "--states", "states.csv"), ask[[]simulated](t, 0, "simulate", "a.h5", "--starts", "states.csv")
	for i, want := range []float64{1, 1.6, 1.5} { // P ← 1 + P/(1 + P), back from 0; a cubic is exact on a quadratic
		if math.Abs(*values[i].Value-want) > 1e-9 || math.Abs(runs[i].Total-want) > 1e-9 {
			t.Errorf("row %d has the value %g and the total %g, want %g", i, *values[i].Value, runs[i].Total, want)
		}
	}
	mentions(t, expect(t, exitBadInput, "eval", "a.h5", "--states", "states.csv", "--step", "1").stderr, "row 1", "step 2")

	// What eval writes for a step is read back as that step.
	writeFile(t, "nodes.csv", expect(t, 0, "points", "a.h5").stdout)
	answers := expect(t, 0, "eval", "a.h5", "--states", "nodes.csv", "--step", "2", "--csv").stdout
	mentions(t, answers, "x,value,error,u,k\n")
	expect(t, exitDone, "compare", "a.h5", writeFile(t, "answers.csv", answers))
}
