package iterate

import (
	"cmp"
	"context"
	"math"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
	"example.org/costogo/internal/viability"
)

// AtHorizon returns the start of backward induction. Its values are not used, since the last step charges the terminal cost.
func AtHorizon(T *bellman.Operator) *Solution {
	start := func() *Solution {
		s := &Solution{T: T.At(T.Plant.Horizon), V: T.NewValue()}
		s.V.LevelSet = T.Layout.New()
		return s
	}
	s := start()
	s.Law, s.Next = T.NewLaw(), start()
	return s
}

// StepBack returns the solution of the step before next, V_k = T V_{k+1}, with a search to that fraction of the largest value.
// It takes over the storage of next's law and of the step after next.
func StepBack(ctx context.Context, next *Solution, tolerance float64) (*Solution, error) {
	T, ahead := next.T.At(next.T.K-1), *next.V
	s := &Solution{T: T, V: next.Next.V, Law: next.Law, Status: Converged, Steps: 1, Next: next}
	next.Next = nil
	// Until something is infinite or bound to be, the level set is not needed.
	s.Search = bellman.Search{Tolerance: tolerance * next.Largest(), WithRisk: T.Plant.IsConstrained() || vec.Greatest(ahead.LevelSet) > 0}
	if !s.Search.WithRisk {
		ahead.LevelSet = nil
	}
	var ghostErr error
	s.Nodes, ghostErr = viability.Terminal(ctx, T, s.V)
	err := T.ForNodes(ctx, func(w *bellman.Workspace, first, end int) {
		values, levels := s.V.Block(first, end), s.V.LevelSet[first:end]
		if T.IsLast() {
			checkTerminal(w)
		}
		for lane := 0; lane < len(values) && s.Nodes.Goals != nil; lane++ {
			w.Idle[lane] = s.Nodes.Goals.Contains(uint32(first + lane))
		}
		w.Minimize(&ahead, s.Search)
		w.Store(s.Law)
		for lane := range values {
			level := -1.0
			if !w.Idle[lane] {
				values[lane] = w.Least[lane]
				if s.Search.WithRisk {
					level = w.LeastRisk[lane]
				}
			}
			levels[lane] = min(level, 0)
			if values[lane] > stencil.Finite {
				levels[lane] = max(math.Abs(level), bellman.Tiniest)
			}
		}
	})
	s.findKinks(false)
	return s, cmp.Or(err, ghostErr)
}

// checkTerminal makes it an error if what is asked of the last state is NaN at one of the batch's, unless a constraint rules that state out.
func checkTerminal(w *bellman.Workspace) {
	p := w.T.Plant
	var ruledOut [vec.Batch]bool
	for i, c := range p.TerminalConstraints {
		for lane, margin := range w.Of(&p.TerminalConstraints[i], p.Horizon) {
			if math.IsNaN(margin) && !ruledOut[lane] {
				w.Undefined("terminal_constraints", c, lane)
			}
			ruledOut[lane] = ruledOut[lane] || margin > 0
		}
	}
	if p.TerminalCost == nil {
		return
	}
	for lane, cost := range w.Of(&p.TerminalCost, p.Horizon) {
		if math.IsNaN(cost) && !ruledOut[lane] {
			w.Undefined("terminal_cost", p.TerminalCost, lane)
		}
	}
}
