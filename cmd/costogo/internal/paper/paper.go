// Package paper reproduces section V of Liu, Wei and Yan, "Generalized policy iteration adaptive
// dynamic programming for discrete-time nonlinear systems", IEEE Trans. SMC: Systems 45(12), 2015.
package paper

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"example.org/costogo/internal/chart"
	"example.org/costogo/solver"
	"example.org/costogo/verify/neural"
)

// Options say how much to reproduce. The zero value is all of it.
type Options struct {
	TablesOnly bool
	Samples    int               // training states of the networks; 0 stands for the paper's
	Progress   func(task string) // may be nil
}

// A Result holds the paper's figures and claims, in its order.
type Result struct {
	Figures []Figure
	Claims  []Claim
}

// A Figure is the counterpart of the paper's figure of that number.
type Figure struct {
	Number int
	chart.Figure
}

// A Claim is a statement of the paper's, beside what was computed.
type Claim struct {
	Example  int    `json:"example"`
	Paper    string `json:"paper"`
	Computed string `json:"computed"`
	Verdict  string `json:"verdict"` // "agrees", "differs" or "untested"
}

// Heading begins the text of [Result.Markdown].
const Heading = "| Example | The paper | Computed | |\n| --- | --- | --- | --- |\n"

// Markdown returns the claims as a table.
func (r *Result) Markdown() string {
	var b strings.Builder
	b.WriteString(Heading)
	escape := strings.NewReplacer("*", `\*`, "|", `\|`)
	for _, c := range r.Claims {
		fmt.Fprintf(&b, "| %d | %s | %s | %s |\n", c.Example, escape.Replace(c.Paper), escape.Replace(c.Computed), c.Verdict)
	}
	return b.String()
}

// x0 is the paper's initial state.
var x0 = []float64{1, -1}

// An example is one of the paper's two, with its runs once they are made.
type example struct {
	number      int
	problem     solver.Problem
	points      int
	startValue  solver.Function
	startPolicy solver.Function
	iterations  int
	sequences   [4][]int
	steps       int // of each trajectory
	samples     int
	networks    [2]network

	optimum *solver.Solution
	best    solver.Estimate // J*(x0)
	runs    [4]*trace
	result  *Result
}

// quadratic returns x'Px for P = [a b; b c].
func quadratic(a, b, c float64) solver.Function {
	return solver.Func(func(p *solver.Point) float64 { return a*p.X[0]*p.X[0] + 2*b*p.X[0]*p.X[1] + c*p.X[1]*p.X[1] })
}

// firstGain is the K of Example 1's admissible law u = Kx.
var firstGain = [2]float64{0.13, -0.17}

func springExample(p solver.Problem) *example {
	return &example{
		number: 1, problem: p, points: 21, iterations: 10, steps: 40, samples: 5000,
		startValue:  quadratic(80, 1, 2),
		startPolicy: solver.Func(func(p *solver.Point) float64 { return firstGain[0]*p.X[0] + firstGain[1]*p.X[1] }),
		sequences:   [4][]int{{0}, {2, 3, 3, 0, 1, 1, 2, 2, 1, 3}, {5, 0, 8, 2, 4, 6, 4, 3, 0, 2}, {20}},
		networks:    [2]network{{name: "2-8-1", method: neural.BP, hidden: 8}, {name: "2-4-1", method: neural.BP, hidden: 4}},
	}
}

// pendulumStart returns a multiple of Example 2's Ψ.
func pendulumStart(factor float64) solver.Function {
	return quadratic(factor*145.31, factor*8.43, factor*28.42)
}

func pendulumExample(p solver.Problem) *example {
	// The paper gives only the ranges of its second and third sequences.
	const iterations = 30
	random := rand.New(rand.NewPCG(2015, 0))
	draw := func(most int) (sequence []int) {
		for range iterations {
			sequence = append(sequence, random.IntN(most+1))
		}
		return sequence
	}
	return &example{
		number: 2, problem: p, points: 81, iterations: iterations, steps: 100, samples: 10000,
		startValue: pendulumStart(1),
		sequences:  [4][]int{{0}, draw(4), draw(10), {20}},
		networks:   [2]network{{name: "2-8-1", method: neural.BP, hidden: 8}, {name: "ELM", method: neural.ELM, hidden: 500}},
	}
}

// Reproduce runs Example 1 on the plant (74) and Example 2 on the plant (75).
func Reproduce(ctx context.Context, spring, pendulum solver.Problem, o Options) (*Result, error) {
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	result := &Result{}
	for _, e := range []*example{springExample(spring), pendulumExample(pendulum)} {
		e.result = result
		o.Progress(fmt.Sprintf("Example %d: tables", e.number))
		if err := e.runTables(ctx); err != nil {
			return nil, err
		}
		e.drawTables()
		judge := e.judgeSpring
		if e.number == 2 {
			judge = e.judgePendulum
		}
		if err := judge(ctx); err != nil {
			return nil, err
		}
		if o.TablesOnly {
			continue
		}
		for i := range e.networks {
			o.Progress(fmt.Sprintf("Example %d: %s networks", e.number, e.networks[i].name))
			if err := e.train(ctx, &e.networks[i], o.Samples); err != nil {
				return nil, err
			}
		}
		e.drawNetworks()
		e.judgeNetworks()
	}
	return result, nil
}
