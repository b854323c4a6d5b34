package iterate

import (
	"context"
	"math"
	"slices"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/gpi"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// Start is solver.Start, which documents it.
type Start struct {
	Searched, Holds bool
	Excess          float64
	At              []float64
	Share           float64
	Sweeps          int
	Candidates      int
}

// mostCandidates ends Algorithm 2, which needs about as many as the closed loop takes steps to settle.
const mostCandidates = 100_000

// chooseStart runs Algorithm 2. A Ψ that is given, or the 0 that goes with a v₀, is its only candidate, and is kept even if it fails.
func (s *Synchronous) chooseStart(ctx context.Context, costScale float64) error {
	start := &Start{Searched: s.recursion.StartValue == nil && s.recursion.StartPolicy == nil}
	var increment *bellman.Value
	holds, err := gpi.Algorithm2(ctx, s, func(number int) (chosen bool, err error) {
		switch {
		case number > 0 && !start.Searched || number == mostCandidates:
			return false, nil
		case number > 0:
			chosen = s.nextCandidate(increment)
		case start.Searched:
			increment, err = s.firstCandidate(ctx, costScale)
		default:
			err = s.tabulate(ctx)
		}
		start.Candidates++
		return chosen || number == 0, err
	})
	if err == nil && start.Searched && !holds {
		err = plant.Errorf("solver.start_value", "Algorithm 2 tried %d start values, and none satisfies (67): give start_value or start_policy", start.Candidates)
	}
	if err == nil {
		s.describe(start)
	}
	return err
}

// firstCandidate sets V to Ψ⁰ = 2δ/(1 − γ), or to δ without a discount, and returns δ.
//
// The paper leaves the candidates open. Here each one that fails gives the next, Ψ ← TΨ + δ. That is value iteration
// with δ added to the cost, so TΨ − Ψ tends to −δ and some candidate passes; and none is made from J*. For a regulator δ
// is the cost U(x, 0), which is positive definite, and otherwise the size of a step's cost. It is 0 on the zero-cost set.
func (s *Synchronous) firstCandidate(ctx context.Context, costScale float64) (*bellman.Value, error) {
	it, p := s.it, s.it.T.Plant
	increment, steps := it.T.NewValue(), 1.0
	if p.Gamma() < 1 {
		steps = 2 / (1 - p.Gamma())
	}
	return increment, it.T.ForNodes(ctx, func(w *bellman.Workspace, first, _ int) {
		for lane, cost := range w.Of(&p.Cost, 0) {
			node, delta := first+lane, costScale
			if p.IsRegulator() {
				delta = p.Sign() * cost
			}
			if it.Nodes.Fixed.Contains(uint32(node)) {
				continue
			}
			if delta > 0 && delta < stencil.Finite && !it.Nodes.ZeroCost.Contains(uint32(node)) {
				increment.Set(node, delta)
			}
			it.V.Set(node, steps*increment.At(node))
		}
	})
}

// nextCandidate sets V to TV + δ, and reports whether that is still of use.
func (s *Synchronous) nextCandidate(increment *bellman.Value) (bounded bool) {
	bounded = true
	values := s.it.V.Block(0, s.it.T.Layout.Len())
	for node := range values {
		values[node] += s.excess.At(node) + increment.At(node)
		bounded = bounded && s.excess.At(node) < overflow
	}
	return bounded
}

// tabulate sets the nodes that are not fixed to the given Ψ, or to 0.
func (s *Synchronous) tabulate(ctx context.Context) error {
	it, p, psi := s.it, s.it.T.Plant, &s.recursion.StartValue
	if *psi != nil && it.V.LevelSet == nil { // Ψ knows nothing of where values are infinite, so there its table must stand in
		function, sign := *it.V, vec.Uniform(p.Sign())
		function.Func = func(w *bellman.Workspace, v []float64, y [][]float64) {
			vec.Mul(v, w.Call(psi, 1, y, 0)[0], sign)
		}
		s.psi = &function
	}
	return it.T.ForNodes(ctx, func(w *bellman.Workspace, first, end int) {
		values := make([]float64, end-first)
		if *psi != nil {
			values = w.Of(psi, 0)
		}
		for lane, v := range values {
			if !(math.Abs(v) < stencil.Finite) {
				w.Check(func() error {
					return plant.Errorf("solver.start_value", "at %s the start value is %g; it must be finite on the whole working box", p.Describe(w.Point(lane).X), v)
				})
			}
			if !it.Nodes.Fixed.Contains(uint32(first + lane)) {
				it.V.Set(first+lane, p.Sign()*v)
			}
		}
	})
}

// Excess implements [gpi.Starter]. Unless the law is v₀, it leaves it greedy.
func (s *Synchronous) Excess(ctx context.Context) (excess, tolerance float64, err error) {
	it, tolerance := s.it, s.tolerance()
	largest := slices.Repeat([]float64{math.Inf(-1)}, max(len(it.sweeper.Batches), 1))
	measure := func(batches []int) (float64, error) {
		err := it.sweeper.Greedy(ctx, s.value(), it.Law, it.Search, batches, func(w *bellman.Workspace, i int, _ bool) {
			for lane, node := range w.Nodes {
				s.excess.Set(int(node), w.Least[lane]-it.V.At(int(node)))
				largest[batches[i]] = max(largest[batches[i]], s.excess.At(int(node)))
			}
			if !s.hasLaw {
				w.Store(it.Law)
			}
		})
		worst := slices.Max(largest)
		s.suspect = max(slices.Index(largest, worst), 0)
		return worst, err
	}
	// In Algorithm 1 one failing node settles the test, so the batch that failed worst is tried first.
	if s.hasLaw && len(it.sweeper.Batches) > 0 {
		if excess, err := measure([]int{s.suspect}); excess > tolerance || err != nil {
			return excess, tolerance, err
		}
	}
	excess, err = measure(it.sweeper.Batches)
	return excess, tolerance, err
}

// tolerance returns by how much TV may exceed V and still count as no larger: the user's, rounding, or what the first solve left.
func (s *Synchronous) tolerance() float64 {
	const roundoff = 1e-12
	return max(s.control.Residual, roundoff*magnitude(s.it.BoxExtremes()), s.slack)
}

// describe completes the start from the last excess, over the range.
func (s *Synchronous) describe(start *Start) {
	it, tolerance, at, failures := s.it, s.tolerance(), 0, 0
	start.Excess = math.Inf(-1)
	for first, end := range it.Rows {
		for i, excess := range s.excess.Block(first, end) {
			if excess > start.Excess {
				start.Excess, at = excess, first+i
			}
			if excess > tolerance {
				failures++
			}
		}
	}
	start.Holds, start.At, start.Share = failures == 0, it.T.Layout.State(at), float64(failures)/float64(it.T.Mesh.Range.Len())
	it.Start = start
}

// evaluateStartPolicy runs Algorithm 1.
func (s *Synchronous) evaluateStartPolicy(ctx context.Context) error {
	it := s.it
	s.psi, s.hasLaw = nil, true
	err := it.T.ForNodes(ctx, func(w *bellman.Workspace, _, _ int) {
		for lane, node := range w.Nodes {
			w.Idle[lane] = it.Nodes.Fixed.Contains(node)
		}
		w.StoreControls(it.Law, s.followStartPolicy(w))
	})
	if err == nil {
		err = it.sweeper.Record(ctx, it.V, it.Law)
	}
	if err != nil {
		return err
	}
	var guard evaluationGuard
	return gpi.Algorithm1(ctx, s, func(at gpi.Index) error {
		if change := slices.Max(append([]float64{0}, it.sweeper.Changes...)); at.J > 0 && (!(change < overflow) || guard.isStuck(it.T, at.J-1, change)) {
			return s.unstable(0)
		}
		start := *it.Start // an observer may have kept the last
		start.Sweeps = at.J
		it.Start = &start
		return s.control.observe(at, it.Solution)
	})
}

// followStartPolicy gives each lane the control of v₀, moved within the limits.
func (s *Synchronous) followStartPolicy(w *bellman.Workspace) [][]float64 {
	p := w.T.Plant
	given, u := w.Call(&s.recursion.StartPolicy, len(p.Controls), w.X, 0), w.VaryControls()
	for j, c := range p.Controls {
		for lane, x := range given[j] {
			u[j][lane] = c.Nearest(x)
			if !c.Allows(x) && !w.Idle[lane] && p.InRange(w.Point(lane).X) {
				w.Check(func() error {
					return plant.Errorf("solver.start_policy", "at %s the start policy gives %s = %g, which that control cannot take; clip it to the limits",
						p.Describe(w.Point(lane).X), p.ControlName(j), x)
				})
			}
		}
	}
	return u
}
