package verify_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// These problems have one state, one control and a closed form.

func oneByOne(state solver.State, control solver.Control, next, cost solver.Func) solver.Problem {
	state.Name, control.Name = "x", "u"
	return solver.Problem{States: []solver.State{state}, Controls: []solver.Control{control}, Next: next, Cost: cost}
}

func scalarCandidate(value, law func(x float64) float64) verify.Candidate {
	return verify.Functions(func(x []float64) float64 { return value(x[0]) }, func(x []float64) []float64 { return []float64{law(x[0])} })
}

func addControl(p *solver.Point) float64 { return p.X[0] + p.U[0] }
func squares(p *solver.Point) float64    { return p.X[0]*p.X[0] + p.U[0]*p.U[0] }

var smooth = solver.Settings{Interpolation: interp.Cubic, Refine: true}

func TestGradingARewardUnderNoise(t *testing.T) {
	const gamma, sd = 0.8, 0.1
	p := oneByOne(solver.State{Min: -1, Max: 1, Points: 41}, solver.Control{},
		func(p *solver.Point) float64 { return addControl(p) + p.W[0] }, func(p *solver.Point) float64 { return -squares(p) })
	p.Maximize, p.Discount, p.Noises = true, gamma, []solver.Noise{{Name: "w", SD: sd, Points: 3}}
	s := solvedOnce(p, smooth)(t)
	riccati := (2*gamma - 1 + math.Sqrt(4*gamma*gamma+1)) / (2 * gamma)
	value := func(x float64) float64 { return -riccati * (x*x + gamma*sd*sd/(1-gamma)) }
	law := func(x float64) float64 { return -(riccati - 1) * x }

	c := graded(t, verify.Pass, s, scalarCandidate(value, law), verify.Grading{})
	for _, m := range []verify.Measure{verify.LargestError, verify.Regret, verify.BellmanResidual, verify.ClosedLoop} {
		scores(t, c, m, 0, 1e-4)
	}
	// A control that is off by δ loses (1 + γP)·δ² at every step.
	loss := (1 + gamma*riccati) * 0.2 * 0.2 / s.Largest
	c = graded(t, verify.Fail, s, scalarCandidate(value, func(x float64) float64 { return law(x) + 0.2 }), verify.Grading{})
	scores(t, c, verify.Regret, loss, 1e-4)
	scores(t, c, verify.ClosedLoop, loss/(1-gamma), 1e-4)
}

func TestGradingEachStepOfAHorizon(t *testing.T) {
	p := oneByOne(solver.State{Min: -1, Max: 1, Points: 21}, solver.Control{}, addControl, squares)
	p.Horizon = 3
	s := solvedOnce(p, smooth)(t)
	riccati := []float64{1.6, 1.5, 1, 0}
	byStep := verify.Candidate{
		Value: func(k int, states [][]float64) (values []float64, _ error) {
			for _, x := range states {
				values = append(values, riccati[k]*x[0]*x[0])
			}
			return values, nil
		},
		Law: func(k int, states [][]float64) (controls [][]float64, _ error) {
			for _, x := range states {
				controls = append(controls, []float64{-x[0] * riccati[k+1] / (1 + riccati[k+1])})
			}
			return controls, nil
		},
	}
	for k := range 3 {
		c := graded(t, verify.Pass, s, byStep, verify.Grading{Step: k, States: 100})
		scores(t, c, verify.BellmanResidual, 0, 1e-9)
		if applies := c.Score(verify.ClosedLoop).NotApplicable == ""; applies != (k == 0) {
			t.Errorf("step %d:\n%v", k, c)
		}
	}
	every := verify.Grading{Step: verify.EveryStep, States: 100}
	graded(t, verify.Pass, s, byStep, every)
	stationary := verify.Functions(func(x []float64) float64 { return riccati[0] * x[0] * x[0] }, nil)
	if worst := graded(t, verify.Fail, s, stationary, every).Score(verify.LargestError); worst.Step != 2 {
		t.Errorf("the worst is %+v", worst)
	}
	if c := graded(t, verify.Pass, s, stationary, verify.Grading{}); !strings.Contains(c.String(), "only step 0 is graded") {
		t.Error(c)
	}
	listed := &verify.Answers{}
	for i := range 40 {
		x := float64(i) / 40
		listed.States, listed.Steps = append(listed.States, []float64{x}), append(listed.Steps, i%4)
		listed.Values = append(listed.Values, riccati[i%4]*x*x)
	}
	graded(t, verify.Pass, s, verify.Candidate{Listed: listed}, verify.Grading{})
	listed.Values[6]++
	if worst := graded(t, verify.Fail, s, verify.Candidate{Listed: listed}, verify.Grading{}).Score(verify.LargestError); worst.Step != 2 {
		t.Errorf("the worst is %+v", worst)
	}
}

// On a ring of 24 places the goal is place 0. From place 12 both ways are as good.
func TestGradingAGoalOnAWrappedLattice(t *testing.T) {
	p := oneByOne(solver.State{Min: 0, Max: 24, Points: 24, Edge: grid.Wrap}, solver.Control{Values: []float64{-1, 1}},
		addControl, func(*solver.Point) float64 { return 1 })
	p.Goal = solver.Func(func(p *solver.Point) float64 { return math.Abs(math.Remainder(p.X[0], 24)) - 0.5 })
	s := solvedOnce(p, solver.Settings{})(t)
	distance := func(x float64) float64 { return math.Abs(math.Remainder(x, 24)) }
	turningAt := func(place, size float64) verify.Candidate {
		return scalarCandidate(distance, func(x float64) float64 { return math.Copysign(size, x-place) })
	}
	exactly := verify.Grading{Thresholds: thresholds{verify.LargestError: 1e-7, verify.Regret: 1e-7, verify.ClosedLoop: 1e-7}}
	graded(t, verify.Pass, s, turningAt(11.5, 1), exactly)
	graded(t, verify.Pass, s, turningAt(12.5, 1+1e-7), exactly)
	c := graded(t, verify.Fail, s, turningAt(14.5, 1), exactly)
	scores(t, c, verify.Regret, 2.0/12, 1e-9)
	scores(t, c, verify.ClosedLoop, 4.0/12, 1e-9)
	if c = graded(t, verify.Fail, s, turningAt(12.5, 0.9), exactly); !strings.Contains(c.String(), "not allowed") {
		t.Error(c)
	}

	var otherTurn [][]float64
	for x := -30.0; x < -6; x++ {
		otherTurn = append(otherTurn, []float64{x})
	}
	acrossTheSeam := verify.Grading{Region: verify.Region{"x": {18, 30}}}
	if c = graded(t, verify.Pass, s, listing(otherTurn, func(x []float64) float64 { return distance(x[0]) }), acrossTheSeam); c.States != 12 {
		t.Error(c)
	}
}

// Three steps of at most 0.25 must end at 0.5 or above, so that states below −0.25 are infeasible.
func TestGradingWhereTheValueIsInfinite(t *testing.T) {
	p := oneByOne(solver.State{Min: -1, Max: 1, Points: 201, Edge: grid.Wall}, solver.Control{Min: -0.25, Max: 0.25, Points: 51},
		addControl, func(p *solver.Point) float64 { return p.U[0] * p.U[0] })
	p.Horizon = 3
	p.TerminalConstraints = []solver.Function{solver.Func(func(p *solver.Point) float64 { return 0.5 - p.X[0] })}
	s := solvedOnce(p, solver.Settings{})(t)
	feasibleFrom := func(edge, otherwise float64) verify.Candidate {
		return verify.Functions(func(x []float64) float64 {
			if x[0] < edge {
				return otherwise
			}
			return math.Pow(max(0.5-x[0], 0), 2) / 3
		}, nil)
	}
	// The question is only whether an error is infinite, so any finite threshold above the table's bar will do.
	loosely, inf := verify.Grading{Thresholds: thresholds{verify.LargestError: 1}}, math.Inf(1)
	graded(t, verify.Pass, s, feasibleFrom(-0.25, inf), loosely)
	graded(t, verify.Pass, s, feasibleFrom(-0.245, inf), loosely) // within a cell
	graded(t, verify.Pass, s, feasibleFrom(-0.3, 1e9), loosely)   // a penalty
	graded(t, verify.Fail, s, feasibleFrom(-0.1, inf), loosely)
	graded(t, verify.Fail, s, feasibleFrom(-0.5, inf), loosely)

	retreat := verify.Functions(nil, func([]float64) []float64 { return []float64{-0.25} })
	c := graded(t, verify.Fail, s, retreat, verify.Grading{Region: verify.Region{"x": {0, 0.1}}})
	if got := c.Score(verify.Regret); !math.IsInf(got.Low, 1) {
		t.Errorf("a step into the infeasible set has %+v", got)
	}
	scores(t, c, verify.Stabilised, 0, 0)
}

func TestPoints(t *testing.T) {
	s, region := coarseTable(t), verify.Region{"x1": {0.25, 5}}
	nodes, err := verify.Points(s, region, 0, 0)
	if err != nil || len(nodes) != 8*21 || !slices.Equal(nodes[1], []float64{0.3, -0.9}) {
		t.Errorf("%d nodes, %v", len(nodes), err)
	}
	sample, err := verify.Points(s, region, 50, 1)
	if err != nil || len(sample) != 50 || !slices.Equal(sample[0], []float64{0.25, -1}) ||
		slices.ContainsFunc(sample, func(x []float64) bool { return x[0] < 0.25 || x[0] > 1 }) {
		t.Errorf("got %v, %v", sample, err)
	}
}
