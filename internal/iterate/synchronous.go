package iterate

import (
	"cmp"
	"context"
	"math"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/gpi"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
)

// A Recursion is the user's part of the paper's (6)–(14).
type Recursion struct {
	Sweeps      []int            // N_i; if there is none, 20
	StartValue  formula.Function // Ψ
	StartPolicy formula.Function // v₀
}

const (
	defaultSweeps  = 20
	exactTolerance = 1e-14 // of a refined search, as a fraction of the largest value
	overflow       = 1e100 // a change that only a divergent iteration makes
)

// Synchronous is synchronous GPI, a [gpi.Starter].
//
// It follows inexact policy iteration on the same mesh, and keeps what that found to be fixed or not smooth:
// a mask that changed with the iterates would change the operator that the theorems speak of.
type Synchronous struct {
	it        *Iteration
	recursion Recursion
	control   Control

	psi      *bellman.Value // Ψ as a function, while it stands in for V
	excess   *bellman.Value // TV − V, as last measured
	suspect  int            // the batch in which that was largest
	previous *bellman.Value // V_{i−1}
	slack    float64        // what the first solve left, if it converged
	hasLaw   bool           // whether the law is v₀, and so is to be kept
}

// Synchronous restarts a finished iteration, and sets V to Ψ; see [Synchronous.Run].
func (it *Iteration) Synchronous(ctx context.Context, r Recursion, c Control, costScale float64) (*Synchronous, error) {
	s := &Synchronous{it: it, recursion: r, control: c, excess: it.T.NewValue()}
	if it.IsConverged() {
		s.slack = 2 * it.Residual
	}
	it.Status, it.History, it.Search = Unfinished, nil, bellman.Search{Tolerance: exactTolerance * it.Largest()}
	if r.StartPolicy != nil {
		it.Law = it.Law.OffPoints()
		it.Search.Candidate = func(w *bellman.Workspace) { s.followStartPolicy(w) } // v₀ stays a candidate in every improvement
	}
	it.sweeper.Arrange(it.V, false)
	return s, s.chooseStart(ctx, costScale)
}

// Run runs Algorithm 1 if there is a v₀, and then Algorithm 3.
func (s *Synchronous) Run(ctx context.Context) (err error) {
	if s.recursion.StartPolicy != nil {
		err = s.evaluateStartPolicy(ctx)
	} else {
		err = s.control.observeStart(*s.it.Solution)
	}
	if err != nil {
		return err
	}
	s.excess = nil
	var (
		guard  evaluationGuard
		target float64
	)
	return gpi.Algorithm3(ctx, s, func(sweep gpi.Sweep) (last, stop bool, err error) {
		if !(sweep.Change < overflow) && (s.it.V.LevelSet == nil || math.IsNaN(sweep.Change)) {
			return true, true, s.unstable(sweep.I)
		}
		if sweep.J == 0 {
			guard = evaluationGuard{}
			target = s.recordImprovement(ctx, sweep.Residual)
			if err := s.control.Report(target); err != nil {
				return true, true, err
			}
		}
		sweeps := defaultSweeps
		if len(s.recursion.Sweeps) > 0 {
			sweeps = gpi.Sweeps(s.recursion.Sweeps, sweep.I)
		}
		last = sweep.J >= sweeps && (sweeps != gpi.Unlimited || sweep.Change <= target/4)
		if sweep.Residual <= target {
			s.it.Status, last = Converged, true
		}
		if last {
			s.recordEvaluation(sweep.J)
		} else if sweeps == gpi.Unlimited && guard.isStuck(s.it.T, sweep.J, sweep.Change) {
			return true, true, s.unstable(sweep.I)
		}
		stop = last && (s.it.Status == Converged || sweep.I >= s.control.Iterations)
		return last, stop, s.control.observe(gpi.Index{I: sweep.I, J: sweep.J, Last: last}, s.it.Solution)
	})
}

// Improve implements [gpi.Critic].
func (s *Synchronous) Improve(ctx context.Context) (float64, error) {
	it := s.it
	if s.previous == nil {
		s.previous = it.T.NewValue()
	}
	copy(s.previous.Block(0, it.T.Layout.Len()), it.V.Block(0, it.T.Layout.Len()))
	change, err := it.sweeper.Improve(ctx, s.value(), it.Law, it.Search)
	if s.psi != nil && err == nil { // the transitions were cached for Ψ, and the sweeps need them for the table
		s.psi = nil
		err = it.sweeper.Record(ctx, it.V, it.Law)
	}
	return change, err
}

// value returns the V on the right side of the Bellman equation.
func (s *Synchronous) value() *bellman.Value { return cmp.Or(s.psi, s.it.V) }

// Evaluate implements [gpi.Critic].
func (s *Synchronous) Evaluate(context.Context) (float64, error) {
	return s.it.sweeper.Evaluate(s.it.V, s.it.Law, s.it.sweeper.Blocks, nil), nil
}

func (s *Synchronous) recordImprovement(ctx context.Context, residual float64) (target float64) {
	it := s.it
	it.Residual = residual
	it.History = append(it.History, Record{Residual: residual})
	target = it.target(ctx, s.control)
	it.Search.Tolerance = min(it.Search.Tolerance, exactTolerance*it.Largest())
	return target
}

func (s *Synchronous) recordEvaluation(sweeps int) {
	record := &s.it.History[len(s.it.History)-1]
	record.Sweeps, record.Decrease = sweeps, math.Inf(-1)
	for node, v := range s.it.V.Block(0, s.it.T.Layout.Len()) {
		if fall := s.previous.At(node) - v; fall > record.Decrease && v < stencil.Finite {
			record.Decrease = fall
		}
	}
}

// unstable returns the error for law i, whose cost does not settle.
func (s *Synchronous) unstable(i int) error {
	it, worst, at := s.it, -1.0, 0
	for first, end := range it.Rows {
		for node := first; node < end; node++ {
			if size := math.Abs(it.V.At(node)); !(size <= worst) && !it.Nodes.Fixed.Contains(uint32(node)) {
				worst, at = size, node
			}
		}
	}
	state := it.T.Plant.Describe(it.T.Layout.State(at))
	if i == 0 {
		return plant.Errorf("solver.start_policy", "the start policy does not stabilise the plant: its cost from %s grows without bound; give an admissible law, or none", state)
	}
	return plant.Errorf("solver.sweeps", "the law of iteration %d does not stabilise the plant: its cost from %s grows without bound; "+
		"start from a larger start_value or from an admissible start_policy, or use fewer sweeps", i, state)
}
