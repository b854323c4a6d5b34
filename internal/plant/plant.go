// Package plant is the true plant, with no grid: its description, its equilibrium
// and its noise, what one step means ([Graph.Step]), and the closed loop ([Loop]).
package plant

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"example.org/costogo/grid"
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/stencil"
)

// A Plant has the fields of solver.Problem, which documents them and converts to it.
type Plant struct {
	Name     string
	States   []State
	Controls []Control
	Noises   []Noise

	Next formula.Function
	Cost formula.Function

	Maximize    bool
	Discount    float64
	Equilibrium []float64

	Constraints         []formula.Function
	Goal                formula.Function
	Horizon             int
	TerminalCost        formula.Function
	TerminalConstraints []formula.Function
}

// Shape returns the shape of a function of the plant's inputs with that many outputs.
func (p *Plant) Shape(outputs int) formula.Shape {
	return formula.Shape{States: len(p.States), Controls: len(p.Controls), Noises: len(p.Noises), Outputs: outputs}
}

// Inputs returns the number of inputs before the step number.
func (p *Plant) Inputs() int { return len(p.States) + len(p.Controls) + len(p.Noises) }

// Gamma returns the discount factor.
func (p *Plant) Gamma() float64 {
	if p.Discount == 0 {
		return 1
	}
	return p.Discount
}

// Sign turns the plant's costs or rewards into costs to minimise, and back.
func (p *Plant) Sign() float64 {
	if p.Maximize {
		return -1
	}
	return 1
}

// Published returns a cost of the engine in the problem's own sign, with a true infinity.
func (p *Plant) Published(cost float64) float64 {
	return p.Sign()*stencil.Unbounded(cost) + 0 // adding zero turns −0 into 0
}

// NextStep returns the step whose value follows step k. Without a horizon all steps are step 0.
func (p *Plant) NextStep(k int) int { return min(k+1, p.Horizon) }

// IsRegulator reports whether the problem is of the paper's kind: no discount, goal or horizon.
func (p *Plant) IsRegulator() bool { return p.Gamma() == 1 && p.Goal == nil && p.Horizon == 0 }

// HasEdge reports whether some state has that kind of edge.
func (p *Plant) HasEdge(edge grid.Edge) bool {
	return slices.ContainsFunc(p.States, func(s State) bool { return s.Edge == edge })
}

// HasContinuousControl reports whether some control is continuous.
func (p *Plant) HasContinuousControl() bool {
	return slices.ContainsFunc(p.Controls, Control.IsContinuous)
}

// IsConstrained reports whether the problem itself forbids some steps.
func (p *Plant) IsConstrained() bool {
	return len(p.Constraints)+len(p.TerminalConstraints) > 0 || p.HasEdge(grid.Wall)
}

// InRange reports whether answers are wanted at x.
func (p *Plant) InRange(x []float64) bool {
	for d, s := range p.States {
		lo, hi := s.Range()
		if slack := roundoff * (hi - lo); s.Edge != grid.Wrap && (x[d] < lo-slack || x[d] > hi+slack) {
			return false
		}
	}
	return true
}

// Allows reports whether each control may take its value in u, to within rounding.
func (p *Plant) Allows(u []float64) bool {
	for j := range p.Controls {
		c := &p.Controls[j]
		if plainly := len(c.Values) == 0 && (u[j] >= c.Min && u[j] <= c.Max); !plainly && !c.Allows(u[j]) {
			return false
		}
	}
	return true
}

// Diagonal returns the state that fraction of the way along the range's diagonal.
func (p *Plant) Diagonal(fraction float64) []float64 {
	x := make([]float64, len(p.States))
	for d, s := range p.States {
		lo, hi := s.Range()
		x[d] = lo + fraction*(hi-lo)
	}
	return x
}

// Offset returns a − b for state d, the short way round if it wraps.
func (p *Plant) Offset(d int, a, b float64) float64 {
	if s := p.States[d]; s.Edge == grid.Wrap {
		return math.Remainder(a-b, s.Width())
	}
	return a - b
}

// InputName returns the name of an input, which Go callers may have left out.
func (p *Plant) InputName(input int) string {
	var given, kind string
	switch n, m := len(p.States), len(p.Controls); {
	case input < n:
		given, kind = p.States[input].Name, "x"
	case input < n+m:
		input -= n
		given, kind = p.Controls[input].Name, "u"
	case input < p.Inputs():
		input -= n + m
		given, kind = p.Noises[input].Name, "w"
	default:
		return "k"
	}
	if given == "" {
		return fmt.Sprint(kind, input+1)
	}
	return given
}

// ControlName returns the name of control j.
func (p *Plant) ControlName(j int) string { return p.InputName(len(p.States) + j) }

// Describe writes the first inputs as "x = 1, u = 2".
func (p *Plant) Describe(in []float64) string {
	var parts []string
	for i, x := range in {
		if i < p.Inputs() || p.Horizon > 0 {
			parts = append(parts, fmt.Sprintf("%s = %.6g", p.InputName(i), x))
		}
	}
	return strings.Join(parts, ", ")
}
