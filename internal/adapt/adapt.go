// Package adapt chooses the meshes. It holds the one loop that solves, enlarges what proves too small, and tries again.
package adapt

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/estimate"
	"example.org/costogo/internal/gpi"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/pool"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/viability"
)

// Options are mostly those of solver.Settings, which documents them.
type Options struct {
	Method              stencil.Method
	Refine              bool
	Points              int
	Accuracy, Tolerance float64
	MaxIterations       int
	Recursion           *iterate.Recursion // selects synchronous GPI

	Threads          int
	Memory, Overhead int64
	TablesInMemory   int // how many solutions' tables the caller holds; 0 says that each pass overwrites the last in a store

	// WarmStart gives an earlier value, at no more nodes than a shape has. WarmNodes is the size of its own grid.
	WarmStart func(shape []int) (*bellman.Operator, *bellman.Value, error)
	WarmNodes int

	// Open begins the tables of a pass, whose answer is to have that operator.
	Open            func(*bellman.Operator) (Output, error)
	Observe         func(gpi.Index, *iterate.Solution) error
	Progress        func(Progress)
	Checkpoint      func(*iterate.Solution) error
	CheckpointEvery time.Duration
}

// An Output takes the tables of one pass.
type Output interface {
	// Write takes the table of one step. Without a horizon, it may take over the solution's storage.
	Write(*iterate.Solution, *estimate.Estimate) error
	// Keep says that this pass is the result.
	Keep(Report)
}

// A Report says how a pass went.
type Report struct {
	Answer  *iterate.Solution // of step 0, without its arrays
	Largest float64
	Bar     estimate.Bar
	Notes   []string
	Reached float64 // with an accuracy: the bar, between the nodes too, as a fraction of Largest
}

// DefaultDistance is how near its fixed point an iteration comes, as a fraction of the largest value.
const DefaultDistance = 1e-8

// A job is one call of [Solve].
type job struct {
	Options
	choices
	pool   *pool.Pool
	budget budget
	stop   iterate.Control

	piloting          bool
	rounds, revisions int // of this pilot, and since it
	accuracy          accuracySearch

	current *iterate.Solution // the finest that holds values, for checkpoints
	saved   time.Time
}

// choices are what the attempts so far have settled on, and what they have shown.
type choices struct {
	spec      mesh.Spec
	beyond    bellman.Beyond
	costScale float64 // the size of a step's cost

	escapes      int              // widenings of the box because the values diverged
	narrow       []plant.Interval // the box before the first of those
	stabilisable bool             // whether a pilot converged with unbounded controls, so that divergence is the grid's fault
	widenings    int              // of the box because its edge showed
	edgeEffect   float64          // how much the last box's edge showed in the values
	escapeError  float64          // how much the rule for that edge misjudged paths
	firstLaws    int              // how often the first law of synchronous GPI needed more of a fitted control
	refined      bool             // whether a refined search was turned on
}

// A finding is how an attempt ended.
type finding uint8

const (
	completed   finding = iota
	enlarged            // the box or a control's interval was too small, and the choices now have a larger one
	diverged            // the values grow without bound
	needsRefine         // many nodes have a finite cost only under controls between the points
)

// After maxRevisions attempts the box is left as it is, and after twice as many a control is taken to have no bound.
const maxRevisions = 12

// Solve solves a valid plant, and gives its result to [Output.Keep]. If it fails, it returns what it was working on, if anything.
func Solve(ctx context.Context, p *plant.Plant, o Options) (unfinished *iterate.Solution, err error) {
	j := &job{Options: o, budget: newBudget(&o), piloting: true, saved: time.Now(), accuracy: accuracySearch{reached: math.Inf(1)}}
	if j.Progress == nil {
		j.Progress = func(Progress) {}
	}
	j.stop = iterate.Control{Residual: o.Tolerance, Distance: DefaultDistance, Iterations: o.MaxIterations}
	if o.Accuracy > 0 {
		o.Method, o.Refine = stencil.Cubic, true
		j.stop.Residual, j.stop.Distance = 0, min(DefaultDistance, o.Accuracy/iterationOneIn)
	}
	j.spec = mesh.New(p, o.Method, o.Refine, o.Points)
	j.beyond.Centre = j.spec.Centre
	j.pool = pool.New(j.budget.threads(j.spec))
	defer j.pool.Close()
	if o.Accuracy > 0 {
		err = j.startCoarse(ctx)
	}
	for done := false; !done && err == nil; {
		done, err = j.attempt(ctx)
	}
	return j.current, err
}

// attempt is the body of the loop: it solves the present choices, and revises them by what that shows.
func (j *job) attempt(ctx context.Context) (done bool, err error) {
	var (
		found  finding
		result *pass
	)
	if j.piloting {
		found, err = j.pilot(ctx)
		j.rounds++
	} else {
		result, found, err = j.solvePass(ctx)
		j.revisions++
	}
	switch {
	case err != nil:
		return false, err
	case found == needsRefine:
		j.spec, j.refined = j.spec.Refined(), true
		j.piloting, j.rounds = true, 0
	case found == diverged:
		err = j.escape()
	case found == enlarged && j.revisions > 2*maxRevisions:
		err = j.unboundedControl()
	case found == completed && j.piloting:
		j.piloting = false
	case found == completed:
		return j.conclude(result), nil
	}
	if j.piloting && j.rounds == 2*maxRevisions {
		j.piloting = false
		if j.spec.IsFitting() {
			err = cmp.Or(err, j.unboundedControl())
		}
	}
	return false, err
}

// unboundedControl returns the error for a control whose interval has been widened in vain.
func (c *choices) unboundedControl() error {
	j := max(slices.Index(c.spec.Fitted, true), 0)
	return plant.Errorf(plant.Key("control", j, "range"), "the best %s seems to have no bound: give it a range, or a cost", c.spec.Plant.ControlName(j))
}

// plainOperator returns the operator on a mesh, for a look at the plant itself.
func (j *job) plainOperator(c *choices, m mesh.Mesh) *bellman.Operator {
	return bellman.New(c.spec.Plant, m, bellman.Scheme{Method: c.spec.Method, Beyond: c.beyond}).On(j.pool)
}

// boundCosts sets the least costs and their scale from a mesh.
func (j *job) boundCosts(ctx context.Context, c *choices, m mesh.Mesh) (err error) {
	c.beyond, c.costScale, err = viability.CostBounds(ctx, j.plainOperator(c, m))
	return err
}

// inspect finds which constraints are on the state alone, on the present mesh, and with findAxes which axes are exact.
func (j *job) inspect(ctx context.Context, findAxes bool) error {
	m, err := j.spec.Mesh()
	if err != nil {
		return err
	}
	p, err := viability.MarkStateConstraints(ctx, j.spec.Plant, m, j.pool)
	if err != nil {
		return err
	}
	j.spec.Plant = p
	if findAxes {
		j.spec.Exact, err = viability.ExactAxes(ctx, j.plainOperator(&j.choices, j.spec.OffLattice(m)))
		j.spec.Lattice = !p.HasContinuousControl() && !slices.Contains(j.spec.Exact, false)
	}
	return err
}
