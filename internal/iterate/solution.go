// Package iterate takes one mesh to the fixed point of its Bellman operator, by inexact policy
// iteration, by synchronous GPI or by backward induction. It reports a [Status], and never retries.
package iterate

import (
	"math"
	"slices"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/viability"
)

// A Status says how an iteration ended.
type Status uint8

// The statuses. The last two show that some values are infinite.
const (
	Unfinished Status = iota // it is still running, or was stopped by its limit on iterations
	Converged
	Diverged   // the values grow without bound
	Infeasible // a node that was taken to be finite has no control with a finite cost
)

// A Solution is a value and a law on one mesh, with what their iteration has shown.
type Solution struct {
	T     *bellman.Operator
	V     *bellman.Value
	Law   *bellman.Law // nil at a start that has none
	Nodes viability.Nodes

	Status   Status
	Residual float64 // bounds max |TV − V|,
	Steps    float64 // and V is at most this many times that from its fixed point; 0 if not yet known
	Search   bellman.Search
	History  []Record
	Start    *Start    // of synchronous GPI
	Next     *Solution // with a horizon, that of step K + 1
}

// A Record is solver.Record, which documents it.
type Record struct {
	Residual float64
	Sweeps   int
	Decrease float64
}

// IsConverged reports whether there is a solution, and it has converged.
func (s *Solution) IsConverged() bool { return s != nil && s.Status == Converged }

// Clone returns a copy that later sweeps do not change, and that needs no pool.
func (s Solution) Clone() *Solution {
	s.T, s.V, s.History, s.Next = s.T.On(nil), s.V.Clone(), slices.Clone(s.History), nil
	if s.Law != nil {
		s.Law = s.Law.Clone()
	}
	return &s
}

// Rows yields each stretch of stored nodes that lies in the range and holds no ghost node.
func (s *Solution) Rows(yield func(first, end int) bool) {
	m := s.T.Mesh
	for _, node := range m.Box.Rows(m.Range) {
		first := s.T.Layout.Slot(node)
		end := first + m.Range.Shape[len(m.Box)-1]
		for i := first; i < end && len(s.Nodes.Ghosts) > 0; i++ {
			if s.Nodes.Ghosts.Contains(uint32(i)) {
				if !yield(first, i) {
					return
				}
				first = i + 1
			}
		}
		if !yield(first, end) {
			return
		}
	}
}

// Extremes returns the least and the greatest finite value in the range; lo > hi if there is none.
func (s *Solution) Extremes() (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for first, end := range s.Rows {
		least, greatest := s.V.Extremes(first, end)
		lo, hi = min(lo, least), max(hi, greatest)
	}
	return lo, hi
}

// BoxExtremes is [Solution.Extremes] over the whole box.
func (s *Solution) BoxExtremes() (lo, hi float64) { return s.V.Extremes(0, s.T.Layout.Len()) }

// Largest returns the largest finite |V| in the range, or 0 if there is none.
func (s *Solution) Largest() float64 { return magnitude(s.Extremes()) }

func magnitude(lo, hi float64) float64 { return max(-lo, hi, 0) }
