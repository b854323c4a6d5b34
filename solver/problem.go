package solver

import (
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/plant"
)

// The limits on the size of a problem.
const (
	MaxStates        = plant.MaxStates       // 8
	MaxControls      = plant.MaxControls     // 4
	MaxNoises        = plant.MaxNoises       // 4
	MaxDraws         = plant.MaxDraws        // 4096 combinations of noise values
	MaxHorizon       = plant.MaxHorizon      // a million steps
	MaxControlPoints = mesh.MaxControlPoints // 2²⁰ combinations of control points
	MaxNodes         = mesh.MaxNodes         // 2³⁰
)

// A Problem is a plant x' = F(x, u, w) and a cost U(x, u, w), whose expected
// discounted sum is to be made least.
//
// A step is charged; then wraps and clamps apply; then the goal is tested, on the
// true successor; then walls. With no discount, goal or horizon the sum must end
// at Equilibrium, costs may not be negative, and the answer is the least
// non-negative solution of the Bellman equation.
//
// A condition (Goal, Constraints, TerminalConstraints) holds where its function
// is at most 0. A signed distance gives sharper boundaries than ±1.
type Problem struct {
	Name     string
	States   []State
	Controls []Control
	Noises   []Noise

	Next Function // F, one output per state
	Cost Function // U

	// Maximize says that Cost and TerminalCost are rewards. Results keep their sign.
	Maximize bool
	// Discount is in (0, 1]; 0 stands for 1.
	Discount float64
	// Equilibrium is the zero-cost rest point, states and then controls. If it is nil, that is
	// the origin, with each control at its allowed value nearest to 0.
	Equilibrium []float64

	Constraints         []Function // on state and control, at every step and for every draw
	Goal                Function   // on the state; it ends the run
	Horizon             int        // the most steps; 0 stands for no end
	TerminalCost        Function   // of the state, charged at the goal or the horizon; nil stands for 0
	TerminalConstraints []Function // on the state at the horizon
}

// A State is one coordinate of the state, and the nodes at which answers are wanted.
//
//	Name     string
//	Min, Max float64
//	Points   int       // 0 lets the solver choose
//	Log      bool      // space the nodes evenly in the logarithm
//	Values   []float64 // explicit nodes, in place of Points; and of Min and Max, unless the axis wraps
//	Edge     grid.Edge
type State = plant.State

// A Control is one input of the plant.
//
//	Name     string
//	Min, Max float64   // hard limits, which may be infinite; both 0 stands for none
//	Points   int       // samples of the range; 0 lets the solver choose
//	Log      bool      // space the samples evenly in the logarithm
//	Values   []float64 // the only values allowed, in place of all the above
type Control = plant.Control

// A Noise is a random input, drawn anew at each step after the control is chosen.
//
//	Name            string
//	Values, Weights []float64 // its values and their probabilities; if there are none, it is normal
//	Mean, SD        float64
//	Points          int       // of Gauss–Hermite quadrature, for a normal noise; 0 stands for 5
type Noise = plant.Noise

// A ProblemError says what is wrong with a [Problem] or its [Settings], in its Message. Its Key names the part at fault as a
// problem file does, counting from 0: "discount", "state.1.range", "solver.sweeps". That is empty if no one part is.
type ProblemError = plant.Error

func (p *Problem) plant() *plant.Plant { return (*plant.Plant)(p) }

// Validate returns a [*ProblemError] if the problem is malformed. [Solve] calls it.
func (p *Problem) Validate() error { return p.plant().Validate() }

// CheckFunction returns a [*ProblemError] with that name unless f, a function of the
// problem's inputs, has that many outputs. A nil f stands for none, and is no fault.
func (p *Problem) CheckFunction(name string, f Function, outputs int) error {
	return p.plant().CheckFunction(name, f, outputs)
}

// Shape returns the shape of a function of the problem's inputs with that many outputs.
func (p *Problem) Shape(outputs int) Shape { return p.plant().Shape(outputs) }

// Gamma returns the discount factor in force.
func (p *Problem) Gamma() float64 { return p.plant().Gamma() }

// IsRegulator reports whether the problem is of the paper's kind: no discount, goal or horizon.
func (p *Problem) IsRegulator() bool { return p.plant().IsRegulator() }

// Draws returns the quadrature by which expectations are taken: every combination
// of noise values, with its probability. Without noise that is one empty draw.
func (p *Problem) Draws() (draws [][]float64, weights []float64) {
	q := p.plant().Quadrature()
	return q.Draws, q.Weights
}

// Apply evaluates f, a function of the problem's inputs with that many outputs, at each point.
// A nil U or W stands for zeros. It returns a row of outputs for each point.
// An input that a point lacks is NaN, and so is an output that f lacks.
func (p *Problem) Apply(f Function, outputs int, points []Point) [][]float64 {
	return p.plant().Apply(f, outputs, points)
}
