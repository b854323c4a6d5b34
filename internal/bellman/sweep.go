package bellman

import (
	"context"

	"example.org/costogo/grid"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A Sweeper applies T and T_μ to a whole table, in place. It holds only the order of
// the nodes and a cache of their transitions under the law of its last improvement.
type Sweeper struct {
	T      *Operator
	fixed  grid.Set // nodes that keep their value
	safest []uint32 // the safest control point of each node, if some values are infinite
	schedule
	cache
}

// A cache holds each node's transition under a law, so that evaluation does not run the plant.
// Batches that do not fit in memory are worked out anew, to the same bits.
type cache struct {
	cached  int         // batches
	current bool        // whether they are in the order of the schedule
	columns []float64   // for each batch and draw, a column of costs and one of positions for each axis
	weights [][]float64 // for each batch, a column for each draw; nil while they are all the discount
}

// NewSweeper returns a synchronous sweeper whose cache takes at most that many bytes.
func (T *Operator) NewSweeper(fixed grid.Set, safest []uint32, bytes int64) *Sweeper {
	s := &Sweeper{T: T, fixed: fixed, safest: safest}
	s.listRuns()
	draws := len(T.Mesh.Quadrature.Draws)
	columns := draws * (len(T.Mesh.Box) + 1)
	s.cached = int(min(int64(len(s.Batches)), max(bytes, 0)/int64(8*vec.Batch*(columns+draws))))
	s.columns, s.weights = vec.New(s.cached*columns*vec.Batch), make([][]float64, s.cached)
	return s
}

// view points w.cached at the cached positions of a batch under a draw, and returns its costs and any weights.
func (s *Sweeper) view(w *Workspace, b, draw int) (cost, weight []float64) {
	columns := s.columns[(b*len(s.T.Mesh.Quadrature.Draws)+draw)*(len(w.cached)+1)*vec.Batch:]
	for d := range w.cached {
		w.cached[d] = columns[(d+1)*vec.Batch:][:w.N]
	}
	if weights := s.weights[b]; weights != nil {
		weight = weights[draw*vec.Batch:][:w.N]
	}
	return columns[:w.N], weight
}

// forTransitions is [Workspace.ForDraws], except that the transition of a fixed node keeps its value.
func (w *Workspace) forTransitions(V *Value, anyFixed bool, term func(draw int)) {
	w.ForDraws(func(draw int) {
		if anyFixed {
			cost, weight := w.own[0][:w.N], w.own[1][:w.N]
			vec.Copy(cost, w.Cost)
			vec.Copy(weight, w.Weight)
			for i, node := range w.Nodes {
				if w.Idle[i] {
					cost[i], weight[i] = V.values[node], 0
				}
			}
			w.Cost, w.Weight = cost, weight
		}
		term(draw)
	})
}

// record caches the transitions of a batch under its present controls.
func (s *Sweeper) record(w *Workspace, V *Value, b int, anyFixed bool) {
	w.forTransitions(V, anyFixed, func(draw int) {
		if s.weights[b] == nil && &w.Weight[0] != &w.discount[0] {
			s.weights[b] = make([]float64, len(s.T.Mesh.Quadrature.Draws)*vec.Batch)
			vec.Copy(s.weights[b], w.discount)
		}
		cost, weight := s.view(w, b, draw)
		copy(cost, w.Cost)
		if weight != nil {
			vec.Copy(weight, w.Weight)
		}
		for d, position := range w.cached {
			copy(position, w.Position[d])
		}
	})
}

// Record caches the transitions of a law that no improvement made.
func (s *Sweeper) Record(ctx context.Context, V *Value, law *Law) error {
	s.pad(V)
	return s.T.forTasks(ctx, s.cached, func(w *Workspace, b int) {
		anyFixed := s.begin(w, b)
		w.Follow(law)
		s.record(w, V, b, anyFixed)
	})
}

// Greedy shows visit the [Minimum] of each of some batches, whose Least is TV. It changes neither V nor the law,
// which stays a candidate. The function of a V that has one must hold beyond the box too.
func (s *Sweeper) Greedy(ctx context.Context, V *Value, law *Law, search Search, batches []int, visit func(w *Workspace, i int, anyFixed bool)) error {
	T := s.T
	if V.Func != nil {
		T = T.Unboxed()
	}
	return T.forTasks(ctx, len(batches), func(w *Workspace, i int) {
		anyFixed := s.begin(w, batches[i])
		if search.Scope.IsFull() {
			w.Minimize(V, search)
		} else {
			w.minimizeOver(V, law, search.Scope)
		}
		if s.safest != nil {
			gather(w.Safest, s.safest, w.Nodes)
			clear(w.LeastRisk)
			w.considerSafest(V)
		}
		if law.controls != nil { // or a control between points could be lost for a worse one
			w.Follow(law)
			w.Consider(V)
		}
		if search.Candidate != nil {
			search.Candidate(w)
			w.Consider(V)
		}
		for lane := 0; anyFixed && lane < w.N; lane++ {
			if w.Idle[lane] {
				w.Least[lane] = V.values[w.Nodes[lane]]
			}
		}
		visit(w, i, anyFixed)
	})
}

// Improve sets V to TV, and the law to the greedy one. It returns the largest change.
func (s *Sweeper) Improve(ctx context.Context, V *Value, law *Law, search Search) (change float64, err error) {
	s.pad(V)
	first, end := 0, 0
	for _, narrow := range s.Blocks {
		end += len(narrow)
		if end-first < improvementBlock && end < len(s.Batches) || end == first {
			continue
		}
		block := s.Batches[first:end]
		err := s.Greedy(ctx, V, law, search, block, func(w *Workspace, i int, anyFixed bool) {
			copy(s.result(block, i), w.Least)
			changed := w.Store(law)
			if (changed || !s.current) && block[i] < s.cached {
				for j, u := range w.VaryControls() {
					copy(u, w.Control[j])
				}
				s.record(w, V, block[i], anyFixed)
			}
		})
		if err != nil {
			return 0, err
		}
		s.T.Pool.Stages([]int{len(block)}, grain, func(_, _, i int) { s.store(V, block, i) })
		change = max(change, s.largestChange(block))
		first = end
	}
	s.current = true
	return change, nil
}

// A StageCost gives a cost to sum along the law in place of that of a workspace's transition, of which Weight and Position are set.
type StageCost func(w *Workspace) []float64

// Evaluate is the policy evaluation (12): it sets V to T_μV on some blocks, one after another, and
// returns the largest change. The law is that of the last improvement or record. instead may be nil.
func (s *Sweeper) Evaluate(V *Value, law *Law, blocks [][]int, instead StageCost) (change float64) {
	workspace, giveBack := s.T.borrow()
	defer giveBack()
	compute := func(w *Workspace, b int, result []float64) {
		term := func(draw int) {
			cost := w.Cost
			if instead != nil {
				cost = w.unlessInfinite(instead(w))
			}
			w.Expect(draw, cost, w.Weight, w.Ahead(V, AsFiniteMean)) // U + γ·V(F)
		}
		q := w.q
		w.q, w.N = result, len(result)
		if b >= s.cached {
			anyFixed := s.begin(w, b)
			w.Follow(law)
			w.forTransitions(V, anyFixed, term)
		}
		for draw := 0; b < s.cached && draw < len(s.T.Mesh.Quadrature.Draws); draw++ {
			w.Cost, w.Weight = s.view(w, b, draw)
			w.Position = w.cached
			if w.Weight == nil {
				w.Weight = w.discount
			}
			term(draw)
		}
		w.q = q
		if V.LevelSet != nil {
			w.capInfinite(result)
		}
	}
	// Each block is two stages: it is computed, and then stored.
	sizes := make([]int, 0, 2*len(blocks))
	for _, block := range blocks {
		sizes = append(sizes, len(block), len(block))
	}
	s.T.Pool.Stages(sizes, grain, func(member, stage, i int) {
		if block := blocks[stage/2]; stage%2 == 0 {
			compute(workspace(member), block[i], s.result(block, i))
		} else {
			s.store(V, block, i)
		}
	})
	for _, block := range blocks {
		change = max(change, s.largestChange(block))
	}
	return change
}

// unlessInfinite returns other costs, but keeps those of the transition that are infinite.
func (w *Workspace) unlessInfinite(other []float64) []float64 {
	cost := w.tmp[:w.N]
	vec.Less(cost, w.Cost, w.uniform(stencil.Finite))
	vec.Select(cost, cost, other, w.Cost)
	return cost
}
