package solver

import (
	"fmt"

	"example.org/costogo/grid"
)

// The limits on the size of a problem.
const (
	MaxStates        = 8
	MaxControls      = 4
	MaxNoises        = 4
	MaxDraws         = 4096      // combinations of noise values
	MaxControlPoints = 1 << 20   // combinations of control points
	MaxHorizon       = 1_000_000 // steps
	MaxNodes         = 1 << 30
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
	// Equilibrium is the zero-cost rest point, states and then controls; nil stands for the origin.
	Equilibrium []float64

	Constraints         []Function // on state and control, at every step and for every draw
	Goal                Function   // on the state; it ends the run
	Horizon             int        // the most steps; 0 stands for no end
	TerminalCost        Function   // of the state, charged at the goal or the horizon; nil stands for 0
	TerminalConstraints []Function // on the state at the horizon
}

// A State is one coordinate of the state, and the nodes at which answers are wanted.
type State struct {
	Name     string
	Min, Max float64
	Points   int       // 0 lets the solver choose
	Log      bool      // space the nodes evenly in the logarithm
	Values   []float64 // explicit nodes, in place of Points; and of Min and Max, unless the axis wraps
	Edge     grid.Edge
}

// A Control is one input of the plant.
type Control struct {
	Name string
	// Min and Max are hard limits, and may be infinite. Both 0 stands for no limits.
	Min, Max float64
	Points   int       // samples of the range; 0 lets the solver choose
	Log      bool      // space the samples evenly in the logarithm
	Values   []float64 // the only values allowed, in place of all the above
}

// A Noise is a random input, drawn anew at each step after the control is chosen.
// It takes Values with probabilities Weights or, where there are none, is normal.
type Noise struct {
	Name            string
	Values, Weights []float64
	Mean, SD        float64
	Points          int // of Gauss–Hermite quadrature, for a normal noise; 0 stands for 5
}

// Shape returns the shape of a function of the problem's inputs with that many outputs.
func (p *Problem) Shape(outputs int) Shape {
	return Shape{States: len(p.States), Controls: len(p.Controls), Noises: len(p.Noises), Outputs: outputs}
}

// Gamma returns the discount factor in force.
func (p *Problem) Gamma() float64 {
	if p.Discount == 0 {
		return 1
	}
	return p.Discount
}

// IsRegulator reports whether the problem is of the paper's kind: no discount, goal or horizon.
func (p *Problem) IsRegulator() bool { return p.Gamma() == 1 && p.Goal == nil && p.Horizon == 0 }

// A ProblemError says what is wrong with a [Problem] or its [Settings].
type ProblemError struct {
	// Key names the part at fault as a problem file does, counting from 0: "discount",
	// "state.1.range", "solver.sweeps". It is empty if no one part is.
	Key     string
	Message string
}

func (e *ProblemError) Error() string { return e.Message }

func problemErrorf(key, format string, args ...any) error {
	return &ProblemError{key, fmt.Sprintf(format, args...)}
}
