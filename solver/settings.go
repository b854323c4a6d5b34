package solver

import (
	"time"

	"example.org/costogo/internal/gpi"
	"example.org/costogo/interp"
)

// Unlimited is the N_i of policy iteration: sweep until the values stop changing.
const Unlimited = gpi.Unlimited

// Settings say how to solve a problem. The zero value is a good choice.
//
// With Synchronous, Sweeps, StartValue or StartPolicy set, the solver runs synchronous GPI: the paper's
// recursion (6)–(14), on one grid. Otherwise it reaches the same fixed point by inexact policy iteration, which is faster.
type Settings struct {
	Interpolation interp.Method
	// Refine searches for the best control between the control points.
	Refine bool
	// Points sets the number of nodes on every state axis that has no explicit
	// values, and refines continuous controls in proportion.
	Points int
	// Accuracy lets the solver choose all of the above, and refine until the error
	// bar is below that fraction of the largest finite |V| in the range.
	Accuracy float64

	// Synchronous selects synchronous GPI. By itself it takes N_i = 20, and Ψ from Algorithm 2.
	Synchronous bool
	// Sweeps is the paper's N_i, the evaluation sweeps after improvement i = 1, 2, …
	// Its last entry repeats. 0 is value iteration and [Unlimited] is policy iteration.
	Sweeps []int
	// StartValue is Ψ, a function of the state. It is used as given.
	StartValue Function
	// StartPolicy is the admissible law v₀ of Algorithm 1, one output per control.
	StartPolicy Function

	// Tolerance stops the iteration once max |TV − V| is below it. If it is 0, the iteration
	// stops once the estimated distance to its fixed point is below 1e-8 of the largest value.
	Tolerance float64
	// MaxIterations bounds the improvements on a grid; 0 lets the solver choose.
	MaxIterations int

	// Threads is the number of goroutines; 0 stands for GOMAXPROCS. It never changes a result.
	Threads int
	// Memory is the most bytes to use; 0 stands for what the machine or container has.
	// With less the solver caches less, and gives the same answer. It bounds what is in use:
	// for garbage to stay within it too, the program sets [runtime/debug.SetMemoryLimit].
	Memory int64
	// Overhead is the part of that memory which the program around the solve takes.
	Overhead int64
	// WarmStart is an earlier solution with the same states, on any grid, to start from.
	WarmStart *Solution
	// Store receives the tables as they are finished. If it is nil they stay in memory.
	Store Store

	// Observe is shown every iterate V_{i,j} on the grid of the answer, and changes none. I starts
	// again from 0 if the solver enlarges that grid. An error stops the solve.
	Observe func(Iterate) error
	// Progress is told when work on a grid begins, and after each improvement.
	Progress func(Progress)
	// Checkpoint is given the unfinished solution at intervals of CheckpointEvery.
	Checkpoint      func(*Solution) error
	CheckpointEvery time.Duration
}

// An Iterate is V_{I,J} and the law v_I that made it.
//
// I = 0 is the start: V_{0,0} is Ψ, and J counts the sweeps of Algorithm 1 under v₀;
// where there is no v₀ the policy is NaN. For I ≥ 1, J = 0 is the improvement (13)
// and J = 1, …, N_I are the sweeps (12). Inexact policy iteration starts from a coarser
// grid's solution, and each of its J is a cycle of Gauss–Seidel sweeps.
type Iterate struct {
	I, J int
	// Last marks V_I = V_{I,N_I}, for which v_{I+1} is greedy.
	Last bool
	// Solution holds a copy of the iterate, without an error bar. The observer may keep it.
	Solution *Solution
}

// Progress is a report from a running solve.
type Progress struct {
	Task      string // what the work on this grid is for
	Final     bool   // whether this is the grid of the answer
	Shape     []int  // nodes on each axis of the working box,
	Range     []int  // and of the range within it
	Bytes     int64  // memory that the solve needs at its peak, as far as is known
	Iteration int    // improvements so far on this grid, or steps of a horizon
	Residual  float64
	Left      time.Duration // estimated time left on this grid; 0 if unknown
}
