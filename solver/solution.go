package solver

import (
	"errors"

	"example.org/costogo/grid"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/plant"
	"example.org/costogo/interp"
)

// [Solve] returns these errors, wrapped, together with its best solution.
var (
	ErrNotConverged = errors.New("not converged")
	ErrAccuracy     = errors.New("accuracy not reached")
)

// ErrNoPlant comes from queries that need the plant, on a solution that does not hold it.
var ErrNoPlant = errors.New("the table holds no plant: it was solved from Go functions")

// A Solution is the optimal cost-to-go of a problem, with its law and its error bar.
// Its methods are safe for concurrent use.
type Solution struct {
	// Problem has no functions if the solution was loaded from a file without its plant.
	Problem Problem
	// Box is the working box: the range that was asked for, widened where paths leave it.
	Box grid.Grid
	// Range is the part of Box that covers the range.
	Range grid.Window
	// Tables holds a table on Box for each step of the horizon, or one table.
	Tables Source

	Scheme Scheme
	Report

	cache queryCache
}

// A Scheme is the discretisation that the solver settled on: with the problem and
// the box, it fixes the Bellman operator that the table solves. Its numbers are finite.
type Scheme struct {
	Interpolation interp.Method `json:"interpolation"`
	Refine        bool          `json:"refine"`
	// Controls holds the points searched, for each control.
	Controls [][]float64 `json:"controls"`
	// Lattice says that every successor of a node is a node, so the table is exact there.
	Lattice bool `json:"lattice"`
	// Exact says of each axis whether successors always land on its nodes.
	Exact []bool `json:"exact"`
	// Beyond continues the value past the open edges of the box.
	Beyond Beyond `json:"beyond"`
}

// Beyond holds the constants of V(y) = b + ρ·(V(ŷ) − b), which gives the value at a
// state y outside the box from that at ŷ, where the line from Centre to y leaves it.
// Its costs are those that the solver minimises: rewards are negated.
type Beyond struct {
	Centre        []float64 `json:"centre"`
	LeastCost     float64   `json:"least_cost"`      // under any control
	LeastRestCost float64   `json:"least_rest_cost"` // under the rest control
	LeastTerminal float64   `json:"least_terminal"`
	// Fatal says that the rule diverged on every box, so that leaving counts as an infinite cost.
	Fatal bool `json:"fatal"`
}

// A Report says how a solve went.
type Report struct {
	Converged bool
	Residual  float64 // a bound on max |TV − V| over the box
	Largest   float64 // the largest finite |V| in the range
	Error     ErrorBar
	Start     *Start   // nil unless synchronous GPI was run
	History   []Record // one for each improvement on the last grid
	Notes     []string // what the solver chose or changed, in words
	Seconds   float64
}

// An ErrorBar estimates the largest |V − J*| over the finite, decided nodes of
// the range. Its parts are the largest values of each source.
type ErrorBar struct {
	Total float64 // +Inf where there is no estimate; Advice then says why

	StateGrid, ControlGrid, Box, Noise, Iteration float64

	// Between is what interpolation may add between the nodes. [Solution.Eval] gives it for each state.
	Between float64

	Order  float64 // observed order of convergence in the spacing; NaN if it was not measured
	Advice string  // which source dominates, and what to change
}

// Start says how synchronous GPI was started.
type Start struct {
	// Searched says that Algorithm 2 chose Ψ.
	Searched bool
	// Holds says whether Ψ satisfies (67), min U + Ψ(F) − Ψ ≤ 0, at the nodes of the range.
	Holds  bool
	Excess float64   // the largest value of that left side,
	At     []float64 // the node where it is reached,
	Share  float64   // and the fraction of nodes at which it fails
	// Sweeps is the j₀ at which Algorithm 1 stopped.
	Sweeps int
	// Candidates is the number of functions Ψ that Algorithm 2 tried.
	Candidates int
}

// A Record holds the figures of one improvement and the sweeps after it.
//
//	Residual float64 // max |V_{i,0} − V_{i−1}|
//	Sweeps   int     // N_i
//	Decrease float64 // Algorithm 3's max V_{i−1} − V_i, signed; NaN unless GPI was synchronous
type Record = iterate.Record

// Validate returns an error unless s is a whole solution, as from [Solve] or a table file.
func (s *Solution) Validate() error {
	if s == nil || s.Tables == nil || len(s.Box) == 0 || len(s.Box) != len(s.Problem.States) || !s.Box.Holds(s.Range) {
		return errNoTables
	}
	return nil
}

var errNoTables = errors.New("the solution is nil or has no tables")

// Steps returns the number of tables: the horizon, or 1.
func (s *Solution) Steps() int { return max(s.Problem.Horizon, 1) }

// Grid returns the nodes that cover the range.
func (s *Solution) Grid() grid.Grid { return s.Box.Crop(s.Range) }

// Table returns the table over the range for step k, which is 0 without a horizon.
func (s *Solution) Table(k int) (*Table, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if err := s.checkStep(k); err != nil {
		return nil, err
	}
	return s.Tables.Read(k, s.Range)
}

// scanNodes is the most nodes of a block of [Solution.Scan].
const scanNodes = 1 << 16

// Scan shows visit the part in w of the table for step k, in blocks of consecutive nodes, so that a large table
// need not fit in memory. first is the number of a block's first node within w; w and block are windows of the box.
func (s *Solution) Scan(k int, w grid.Window, visit func(first int, block grid.Window, t *Table) error) error {
	if err := s.Validate(); err != nil {
		return err
	}
	if err := s.checkStep(k); err != nil {
		return err
	}
	if visit == nil || !s.Box.Holds(w) {
		return errors.New("a scan needs a function, and a window within the box")
	}
	for first, block := range w.Blocks(scanNodes) {
		t, err := s.Tables.Read(k, block)
		if err == nil {
			err = visit(first, block, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Solution) checkStep(k int) error {
	if k < 0 || k >= s.Steps() {
		return plant.Errorf("", "there is no step %d: the table has steps 0 to %d", k, s.Steps()-1)
	}
	return nil
}
