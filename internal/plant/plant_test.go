package plant_test

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/formula/cpu"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/plant/planttest"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// An outcome holds the outputs of a step.
type outcome struct{ next, cost, weight, ended, inadmissible float64 }

// step runs the graph of a plant whose one state has nodes at the tenths from 0 to 1.
func step(t *testing.T, p *plant.Plant, last, ghosts bool, x, u float64) outcome {
	t.Helper()
	points := 11
	if p.States[0].Edge == grid.Wrap {
		points--
	}
	axis, err := grid.Even(0, 1, points, p.States[0].Edge)
	planttest.Must(t, err)
	g := p.NewGraph(stencil.NewLayout(grid.Grid{axis}, stencil.Multilinear))
	s := g.Step(last, ghosts)
	m := cpu.Compile(&g.Graph, []formula.Expr{s.Next[0], s.Cost, s.Weight, s.Ended, s.Inadmissible}).NewMachine()
	m.Set([][]float64{vec.Uniform(x), vec.Uniform(u), vec.Uniform(0)}, formula.AllInputs, vec.Lanes)
	out := m.Run(0)
	return outcome{out[0][0], out[1][0], out[2][0], out[3][0], out[4][0]}
}

func TestTheMeaningOfAStep(t *testing.T) {
	forbidden := func(next float64) outcome { return outcome{next, stencil.Huge, 0, 0, 1} }
	for name, c := range map[string]struct {
		edge                                           grid.Edge
		cost, goal, terminal, constraint, atTheHorizon string
		maximize, last, ghosts                         bool
		x, u                                           float64
		want                                           outcome
	}{
		"plain":                           {x: 0.25, u: 1, want: outcome{1.25, 3, 0.5, 0, 0}},
		"a reward is negated":             {maximize: true, x: 0.25, want: outcome{0.25, -3, 0.5, 0, 0}},
		"clamp":                           {edge: grid.Clamp, x: 0.25, u: 1, want: outcome{1, 3, 0.5, 0, 0}},
		"wrap":                            {edge: grid.Wrap, x: 0.25, u: -1.5, want: outcome{0.75, 3, 0.5, 0, 0}},
		"rounding ends on the node":       {x: 0.2, u: 0.1, want: outcome{0.3, 3, 0.5, 0, 0}},
		"wall":                            {edge: grid.Wall, x: 0.25, u: 1, want: forbidden(1.25)},
		"rounding is not past a wall":     {edge: grid.Wall, x: 1, u: 1e-15, want: outcome{1, 3, 0.5, 0, 0}},
		"the goal comes before walls":     {edge: grid.Wall, goal: "1 - x", terminal: "8*x", x: 0.25, u: 1, want: outcome{1.25, 8, 0, 1, 0}},
		"and after clamps":                {edge: grid.Clamp, goal: "1.1 - x", x: 0.25, u: 1, want: outcome{1, 3, 0.5, 0, 0}},
		"but not before a constraint":     {goal: "1 - x", constraint: "u - 0.5", x: 0.25, u: 1, want: outcome{1.25, stencil.Huge, 0, 1, 1}},
		"a state constraint, ahead":       {constraint: "x - 0.5", x: 0.25, u: 0.5, want: forbidden(0.75)},
		"a state constraint, now":         {constraint: "x - 0.5", x: 0.75, u: -0.5, want: forbidden(0.25)},
		"a ghost node may come back":      {constraint: "x - 0.5", ghosts: true, x: 0.75, u: -0.5, want: outcome{0.25, 3, 0.5, 0, 0}},
		"the horizon":                     {last: true, terminal: "8*x + k", x: 0.25, want: outcome{0.25, 4.5, 0, 1, 0}},
		"a terminal constraint":           {last: true, atTheHorizon: "x", x: 0.25, want: outcome{0.25, stencil.Huge, 0, 1, 1}},
		"which only the horizon asks for": {atTheHorizon: "x", x: 0.25, want: outcome{0.25, 3, 0.5, 0, 0}},
		"a NaN":                           {cost: "sqrt(u)", x: 0.75, u: -0.5, want: forbidden(0.25)},
		"an infinite cost":                {cost: "1/u", x: 0.25, want: forbidden(0.25)},
	} {
		p := planttest.Scalar(t, plant.State{Max: 1, Edge: c.edge}, plant.Control{}, "x + u", cmp.Or(c.cost, "3"))
		p.Discount, p.Maximize, p.Horizon = 0.5, c.maximize, 2
		optional := func(text string) (f []formula.Function) {
			if text != "" {
				f = append(f, planttest.Function(t, p, text))
			}
			return f
		}
		p.Constraints, p.TerminalConstraints = optional(c.constraint), optional(c.atTheHorizon)
		p.Goal, p.TerminalCost = append(optional(c.goal), nil)[0], append(optional(c.terminal), nil)[0]
		if got := step(t, p, c.last, c.ghosts, c.x, c.u); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestASampledConstraintStillBindsWhereTheControlMatters(t *testing.T) {
	p := planttest.Scalar(t, plant.State{Max: 1}, plant.Control{}, "x/2", "1")
	p.Constraints = []formula.Function{plant.Sampled{Function: planttest.Function(t, p, "max(x - 0.5, u - 100)")}}
	if got := step(t, p, false, true, 0.75, 1); got.inadmissible != 0 {
		t.Errorf("from a ghost node the step is %+v", got)
	}
	if got := step(t, p, false, true, 0.25, 101); got.inadmissible != 1 {
		t.Errorf("under a forbidden control the step is %+v", got)
	}
}

func TestTheRestControlIsAnAllowedOne(t *testing.T) {
	p := planttest.Scalar(t, plant.State{Min: -1, Max: 1}, plant.Control{Min: 1, Max: 2}, "0.5*x + u - 1", "x^2 + (u - 1)^2")
	if rest := p.Rest(); rest.X[0] != 0 || rest.U[0] != 1 || p.CheckEquilibrium() != nil {
		t.Errorf("the rest point is %+v, %v", rest, p.CheckEquilibrium())
	}
	p.Equilibrium = []float64{0.5, 1}
	if err := p.CheckEquilibrium(); err == nil || !strings.Contains(err.Error(), "is charged 0.25") {
		t.Errorf("the error is %v", err)
	}
}

func TestTheQuadratureHasTheMomentsOfItsNoises(t *testing.T) {
	p := plant.Plant{Noises: []plant.Noise{{Mean: 1, SD: 2}, {Values: []float64{0, 7, 4}, Weights: []float64{0.75, 0, 0.25}}}}
	q, moment := p.Quadrature(), 0.0
	for i, w := range q.Draws {
		moment += q.Weights[i] * math.Pow(w[0]-1, 4) * w[1]
	}
	planttest.Near(t, "E[(w₁ − 1)⁴ w₂]", moment, 3*16*1, 1e-12)
	if len(q.Draws) != 5*2 || len(p.WithDenserNoise().Quadrature().Draws) != 11*2 || p.Noises[0].Points != 0 {
		t.Errorf("there are %d draws of %+v", len(q.Draws), p.Noises)
	}
}

func TestANaNIsAFaultOnlyWhereAStepIsAllowed(t *testing.T) {
	p := planttest.Scalar(t, plant.State{Min: -1, Max: 1}, plant.Control{}, "x", "sqrt(x + u)")
	p.Constraints = []formula.Function{planttest.Function(t, p, "-1 - u")}
	for at, want := range map[[2]float64]bool{{-1, 0}: true, {1, 0}: false, {-1, -2}: false, {-2, 0}: false} {
		if err := p.CheckStep(plant.Point{X: at[:1], U: at[1:]}); (err != nil) != want {
			t.Errorf("at %v the error is %v", at, err)
		}
	}
}

// Each run counts down to 0 at a cost of 1 a step, and then pays 8. From 2.5 the law has no control.
func TestTheClosedLoop(t *testing.T) {
	runs := plant.NewRuns([][]float64{{3}, {1}, {3.5}, {100}})
	runs[1].First = 10
	var steps []int
	planttest.Must(t, plant.Loop{
		Plant: &plant.Plant{Discount: 0.5},
		Law: func(_ int, states [][]float64) (controls [][]float64, _ error) {
			for _, x := range states {
				controls = append(controls, []float64{(2.5 - x[0]) / math.Abs(2.5-x[0])})
			}
			return controls, nil
		},
		Step: func(_ int, states, _, _ [][]float64) (rows []plant.Transition, _ error) {
			for _, x := range states {
				rows = append(rows, plant.Transition{Next: []float64{x[0] - 1}, Cost: 1, Done: x[0] == 1, Terminal: 8, Feasible: true})
			}
			return rows, nil
		},
		Visit: func(s plant.Stage) error {
			steps = append(steps, s.K)
			runs[3].Stopped = runs[3].Steps == 4
			return nil
		},
	}.Run(t.Context(), runs))
	for i, want := range []struct {
		total float64
		steps int
		ended bool
	}{{1.75 + 1, 3, true}, {1 + 4, 1, true}, {math.Inf(1), 1, true}, {1.875, 4, false}} {
		if r := runs[i]; r.Total != want.total || r.Steps != want.steps || r.Ended != want.ended {
			t.Errorf("run %d is %+v, want %+v", i, r, want)
		}
	}
	if !slices.Equal(steps, []int{0, 1, 2, 3, 10}) {
		t.Errorf("the steps were %v", steps)
	}
}
