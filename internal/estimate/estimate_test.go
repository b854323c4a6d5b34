package estimate

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/bellman/bellmantest"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/plant/planttest"
)

// made returns a converged solution on that many cells of [0, 1], whose value is 10 + x + offset.
func made(t *testing.T, cells int, offset float64) *iterate.Solution {
	t.Helper()
	p := planttest.Scalar(t, plant.State{Max: 1, Points: cells + 1, Edge: grid.Clamp}, plant.Control{Values: []float64{0}}, "x/3", "1")
	p.Discount = 0.5
	T := bellmantest.Operator(t, p, bellman.Scheme{})
	return &iterate.Solution{T: T, V: bellmantest.Value(T, func(x float64) float64 { return 10 + x + offset }), Status: iterate.Converged, Steps: 2}
}

// hierarchy returns three levels whose error is the given one, and grows by the ratio from each to the next.
func hierarchy(t *testing.T, finest, ratio float64) Levels {
	t.Helper()
	return Levels{Halvings: 2, Hierarchy: []*iterate.Solution{made(t, 64, finest), made(t, 32, finest*ratio), made(t, 16, finest*ratio*ratio)}}
}

func estimateOf(t *testing.T, levels Levels) *Estimate {
	t.Helper()
	values := func() (text string) {
		for _, s := range levels.Hierarchy {
			text += fmt.Sprint(*s, s.V.Block(0, s.T.Layout.Len()))
		}
		return text
	}
	before := values()
	e, err := new(Estimator).Estimate(t.Context(), levels)
	planttest.Must(t, err)
	if values() != before {
		t.Error("the estimate changed a solution")
	}
	return e
}

func TestRichardsonsRuleFindsTheOrderAndTheError(t *testing.T) {
	for _, order := range []float64{1, 2} {
		bar := estimateOf(t, hierarchy(t, 0.001, math.Exp2(order))).Bar
		planttest.Near(t, "the order", bar.Order, order, 1e-9)
		planttest.Near(t, "the bar", bar.Total, Safety*0.001, 1e-12)
		planttest.Near(t, "the state grid's part", bar.StateGrid, Safety*0.001, 1e-12)
	}
}

func TestEachOtherSourceAddsItsPart(t *testing.T) {
	levels := hierarchy(t, 0.001, 4)
	levels.Hierarchy[0].Residual = 0.01
	levels.Probes[DenserNoise] = Probe{made(t, 32, 0.004+0.1), levels.Hierarchy[1]}
	bar := estimateOf(t, levels).Bar
	planttest.Near(t, "the iteration's part", bar.Iteration, 2*0.01, 1e-12)
	planttest.Near(t, "the noise's part", bar.Noise, Safety*0.1, 1e-12)
	planttest.Near(t, "the bar", bar.Total, bar.StateGrid+bar.Noise+bar.Iteration, 1e-12)
	if advice := bar.Advise(levels.Hierarchy[0].T, 11); !strings.Contains(advice, "noise dominates") {
		t.Errorf("the advice is %q", advice)
	}
}

func TestThereIsNoBarWithoutEvidence(t *testing.T) {
	for why, spoil := range map[string]func(*Levels){
		"twice the spacing did not converge": func(l *Levels) { l.Hierarchy[1].Status = iterate.Diverged },
		"too few nodes":                      func(l *Levels) { l.Halvings = 0 },
		"wider box did not converge":         func(l *Levels) { l.Probes[WiderBox] = Probe{&iterate.Solution{}, l.Hierarchy[1]} },
		"three grids differ":                 func(l *Levels) { l.Hierarchy[1], l.Hierarchy[2] = made(t, 32, 1), made(t, 16, 2) },
	} {
		levels := hierarchy(t, 0.001, 4)
		spoil(&levels)
		if e := estimateOf(t, levels); !math.IsInf(e.Bar.Total, 1) || !math.IsInf(e.Field[7], 1) || !strings.Contains(e.Bar.Advice, why) {
			t.Errorf("%s: the bar is %+v", why, e.Bar)
		}
	}
}

// Under x' = 0.5x + 2 every path goes to 4.
func TestPathsShowTheBoxThatHoldsThem(t *testing.T) {
	p := planttest.Scalar(t, plant.State{Min: -1, Max: 1, Points: 11}, plant.Control{Values: []float64{0}}, "0.5*x + 2", "1")
	p.Discount = 0.9
	T := bellmantest.Operator(t, p, bellman.Scheme{})
	paths, err := FollowPaths(t.Context(), &iterate.Solution{T: T, V: bellmantest.Value(T, func(float64) float64 { return 10 }), Law: T.NewLaw()})
	planttest.Must(t, err)
	box := paths.Box(T, true, 100)[0]
	planttest.Near(t, "the lower end", box.Lo, -1, 0)
	planttest.Near(t, "the upper end", box.Hi, 4+5.0/20, 1e-12)
	planttest.Near(t, "the rule's error on a constant", paths.Misjudged(), 0, 1e-12)
}

func TestRoughnessIsTheFourthDifference(t *testing.T) {
	s := made(t, 10, 0)
	s.V = bellmantest.Value(s.T, func(x float64) float64 { return math.Pow(10*x, 4) })
	planttest.Near(t, "the sum at 7 inner nodes", Roughness(s)[0], 7*24, 1e-9)
}
