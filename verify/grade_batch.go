package verify

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/solver"
)

// A batch holds graded states of one step, with what the table and the candidate say of each.
type batch struct {
	Answers
	k     int
	truth []solver.Estimate
	// infeasible holds the candidate's values at the states where the table is surely infinite.
	infeasible Answers
}

// keep drops, in place, the states that are not wanted.
func (b *batch) keep(wanted func(i int) bool) {
	kept, truth := Answers{States: b.States[:0], Values: b.Values[:0], Controls: b.Controls[:0]}, b.truth[:0]
	for i, x := range b.States {
		if wanted(i) {
			kept.take(&b.Answers, i, x)
			truth = append(truth, b.truth[i])
		}
	}
	b.Answers, b.truth = kept, truth
}

// some returns up to n of the states, among them the one with the largest value.
func (b *batch) some(n int, seed uint64) *batch {
	if len(b.States) <= n {
		return b
	}
	largest := 0
	for i, e := range b.truth {
		if math.Abs(e.Value) > math.Abs(b.truth[largest].Value) {
			largest = i
		}
	}
	chosen, random := map[int]bool{largest: true}, rand.New(rand.NewPCG(seed, 1))
	for len(chosen) < n {
		chosen[random.IntN(len(b.States))] = true
	}
	part := &batch{k: b.k}
	for _, i := range slices.Sorted(maps.Keys(chosen)) {
		part.take(&b.Answers, i, b.States[i])
		part.truth = append(part.truth, b.truth[i])
	}
	return part
}

func (b *batch) givesUp(i int) bool { return b.Values != nil && math.IsInf(b.Values[i], 0) }

// A sample is a random choice of the graded states of the first step, and the one with the
// largest value. The measures that cost a search or a run for each state draw from it.
type sample struct {
	batch
	room, seen int
	largest    int // its place
	random     *rand.Rand
}

// add offers the states of b, by reservoir sampling. Batches come in the order of their steps.
func (s *sample) add(b *batch) {
	if s.seen > 0 && b.k != s.k {
		return
	}
	s.k = b.k
	for i, x := range b.States {
		isLargest := s.seen > 0 && math.Abs(b.truth[i].Value) > math.Abs(s.truth[s.largest].Value)
		at := s.seen
		s.seen++
		switch {
		case at < s.room:
			s.take(&b.Answers, i, x)
			s.truth = append(s.truth, b.truth[i])
		case isLargest:
			at = s.largest
		default:
			if at = s.random.IntN(s.seen); at >= s.room || at == s.largest {
				continue
			}
		}
		s.States[at], s.truth[at] = slices.Clone(x), b.truth[i] // a copy, or it would keep its whole batch in memory
		if b.Values != nil {
			s.Values[at] = b.Values[i]
		}
		if b.Controls != nil {
			s.Controls[at] = slices.Clone(b.Controls[i])
		}
		if isLargest {
			s.largest = at
		}
	}
}
