package verify_test

import (
	"math"
	"testing"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// On x' = 1.1x + u, P² − 1.21P − 1 = 0. An actor that gives 0 near the origin is pushed out again and again.
func TestRestDoesNotDependOnTheCells(t *testing.T) {
	p := parseProblem(t, line{next: "1.1*x + u", state: "range = [-1, 1]"}).Problem
	riccati := (1.21 + math.Sqrt(1.21*1.21+4)) / 2
	withDeadZone := func(width float64) verify.Candidate {
		return verify.Functions(nil, func(x []float64) []float64 {
			if math.Abs(x[0]) < width {
				return []float64{0}
			}
			return []float64{-1.1 * riccati / (1 + riccati) * x[0]}
		})
	}
	how := verify.Grading{Thresholds: thresholds{verify.Stabilised: 1}, States: 100, Starts: 10}
	for _, settings := range []solver.Settings{{Accuracy: 1e-6}, {}, {Points: 9}} {
		s := solvedOnce(p, settings)(t)
		graded(t, verify.Pass, s, withDeadZone(0), how)
		graded(t, verify.Fail, s, withDeadZone(0.03), how)
	}
}

// gambler is Example 4.3 of Sutton and Barto, with a target of 16. Bold play is optimal.
const gambler = `reward = "0"
goal = "x == 0 or x == 16"
terminal_reward = "x/16"
constraints = ["u <= x", "u <= 16 - x"]
state = [{ name = "x", range = [0, 16], points = 17, edge = "wall", next = "x + w*u" }]
control = [{ name = "u", range = [0, 8], points = 9 }]
noise = [{ name = "w", values = [-1, 1], weights = [0.6, 0.4] }]
`

func TestAGamblerWhoNeverStakesFails(t *testing.T) {
	s := solveProblem(t, gambler)
	for verdict, share := range map[verify.Verdict]float64{verify.Pass: 1, verify.Fail: 0} {
		law := func(x []float64) []float64 { return []float64{share * min(x[0], 16-x[0])} }
		listed := &verify.Answers{}
		for x := range 17 {
			listed.States = append(listed.States, []float64{float64(x)})
			listed.Controls = append(listed.Controls, law(listed.States[x]))
		}
		graded(t, verdict, s, verify.Candidate{Listed: listed}, verify.Grading{})
		graded(t, verdict, s, verify.Functions(nil, law), verify.Grading{Thresholds: thresholds{verify.Stabilised: 1}, States: 100})
	}
}

func TestARunThatNeverEndsCollectsNoTail(t *testing.T) {
	r := simulate(t, solveProblem(t, gambler), verify.Simulation{Law: feedback(0)}, 8)[0]
	if r.End.Complete() || r.Total != 0 || r.Tail != 0 || math.Abs(r.Left-0.4) > 1e-7 { // one bold stake wins with 0.4
		t.Errorf("got %+v", r)
	}
}

// Waiting is free and ties with walking, so that the table's own law, which takes the first of tied controls, never arrives.
func TestAnAuditWhoseRunsDoNotEndIsUndecided(t *testing.T) {
	s := solveProblem(t, line{
		cost: "reward = '0'", top: "goal = 'x == 0'\nterminal_reward = '1'", state: "range = [0, 8]\npoints = 9\nedge = 'wall'", control: "values = [0, -1]",
	})
	f, err := verify.Audit(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	if finds(t, f, "rollouts", verify.Undecided, "stalled"); f.Passed() {
		t.Error("it passed")
	}
}
