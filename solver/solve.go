// Package solver computes the optimal cost-to-go of a discrete-time plant,
//
//	J*(x) = min over u of E[U(x, u, w) + γ·J*(F(x, u, w))],
//
// by generalized policy iteration on a dense grid, and estimates how far its
// table is from J*. The algorithm is that of D. Liu, Q. Wei and P. Yan, IEEE
// Trans. Systems, Man, and Cybernetics: Systems 45(12), 2015; numbers in
// parentheses are its equations.
//
// Describe the plant in a [Problem], call [Solve], and ask the [Solution].
// Results are the same, bit for bit, for any number of threads and any memory limit.
package solver

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"example.org/costogo/internal/adapt"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/estimate"
	"example.org/costogo/internal/gpi"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
)

// Solve computes the optimal cost-to-go of p. If the iteration does not converge,
// the accuracy is out of reach or ctx ends, it returns its best solution, if it
// has one, together with the error. Faults of the input are a [*ProblemError].
func Solve(ctx context.Context, p Problem, s Settings) (*Solution, error) {
	began := time.Now()
	if err := p.Validate(); err != nil {
		return nil, err
	}
	if err := s.validate(&p); err != nil {
		return nil, err
	}
	if p.IsRegulator() {
		if err := p.plant().CheckEquilibrium(); err != nil {
			return nil, err
		}
	}
	solution, err := solveAndCheckLookups(ctx, p.plant(), s)
	if solution != nil {
		solution.Seconds = time.Since(began).Seconds()
	}
	return solution, err
}

// solve runs the engine, while the caller is to hold the tables of that many solutions.
func solve(ctx context.Context, p *plant.Plant, s Settings, solutions int) (solution *Solution, err error) {
	o := s.options()
	if s.Store == nil {
		o.TablesInMemory = solutions
	}
	var verdict error
	o.Open = func(T *bellman.Operator) (adapt.Output, error) {
		out := &output{store: cmp.Or[Store](s.Store, &memoryStore{})}
		own := newSolution(T, out.store)
		out.keep = func(r adapt.Report) {
			own.Report = newReport(r.Answer, r.Largest, ErrorBar(r.Bar), r.Notes)
			solution, verdict = own, s.verdict(r)
		}
		return out, out.store.Reset(own)
	}
	current, err := adapt.Solve(ctx, p, o)
	if err != nil && ctx.Err() != nil && current != nil {
		return unfinished(current), err
	}
	return solution, cmp.Or(err, verdict)
}

// verdict returns the error that goes with a solution which falls short.
func (s *Settings) verdict(r adapt.Report) error {
	switch {
	case !r.Answer.IsConverged():
		return fmt.Errorf("%w: the residual is %.3g after %d iterations", ErrNotConverged, r.Answer.Residual, len(r.Answer.History))
	case s.Accuracy > 0 && r.Reached > s.Accuracy:
		return fmt.Errorf("%w: the error bar is %.2g of the largest value, not %g, and more is out of reach in memory or by the order of convergence",
			ErrAccuracy, r.Reached, s.Accuracy)
	}
	return nil
}

func (s *Settings) isSynchronous() bool {
	return s.Synchronous || len(s.Sweeps) > 0 || s.StartValue != nil || s.StartPolicy != nil
}

func (s *Settings) options() adapt.Options {
	o := adapt.Options{
		Method: stencil.Method(s.Interpolation), Refine: s.Refine, Points: s.Points, Accuracy: s.Accuracy, Tolerance: s.Tolerance,
		MaxIterations: s.MaxIterations, Threads: s.Threads, Memory: s.Memory, Overhead: s.Overhead, CheckpointEvery: s.CheckpointEvery,
	}
	if s.isSynchronous() {
		o.Recursion = &iterate.Recursion{Sweeps: s.Sweeps, StartValue: s.StartValue, StartPolicy: s.StartPolicy}
	}
	if s.WarmStart != nil {
		o.WarmStart, o.WarmNodes = s.WarmStart.thinned, s.WarmStart.Box.Len()
	}
	if s.Progress != nil {
		o.Progress = func(p adapt.Progress) { s.Progress(Progress(p)) }
	}
	if s.Checkpoint != nil {
		o.Checkpoint = func(current *iterate.Solution) error { return s.Checkpoint(unfinished(current)) }
	}
	if s.Observe != nil {
		o.Observe = func(at gpi.Index, current *iterate.Solution) error {
			t := newTable(current, current.T.Mesh.Box.Whole(), &estimate.Estimate{}, false)
			return s.Observe(Iterate{at.I, at.J, at.Last, withoutBar(current, &memoryStore{[]*Table{t}})})
		}
	}
	return o
}
