package verify

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/solver"
)

// A batch holds graded states of one step, with the candidate's answers and the table's estimates.
type batch struct {
	Answers
	k         int
	reference []solver.Estimate
	// infeasible holds the candidate's values at the states where the table's value is infinite.
	infeasible Answers
}

// keep drops, in place, the states that are not wanted.
func (b *batch) keep(wanted func(i int) bool) {
	kept := Answers{States: b.States[:0], Values: b.Values[:0], Controls: b.Controls[:0]}
	reference := b.reference[:0]
	for i, x := range b.States {
		if wanted(i) {
			kept.take(&b.Answers, i, x)
			reference = append(reference, b.reference[i])
		}
	}
	b.Answers, b.reference = kept, reference
}

// some returns up to n of the states, among them the one with the largest value.
func (b *batch) some(n int, seed uint64) *batch {
	if len(b.States) <= n {
		return b
	}
	largest := 0
	for i, e := range b.reference {
		if math.Abs(e.Value) > math.Abs(b.reference[largest].Value) {
			largest = i
		}
	}
	chosen := map[int]bool{largest: true}
	random := rand.New(rand.NewPCG(seed, 1))
	for len(chosen) < n {
		chosen[random.IntN(len(b.States))] = true
	}
	part := &batch{k: b.k}
	for _, i := range slices.Sorted(maps.Keys(chosen)) {
		part.take(&b.Answers, i, b.States[i])
		part.reference = append(part.reference, b.reference[i])
	}
	return part
}

func (b *batch) claimsInfeasible(i int) bool { return b.Values != nil && math.IsInf(b.Values[i], 0) }

// A sample is a random subset of the graded states of the first step, which includes the one with the largest value.
// The measures that need a search or a rollout for each state use it.
type sample struct {
	batch
	capacity, seen int
	largest        int // the index of the state with the largest value
	random         *rand.Rand
}

// add offers the states of b, by reservoir sampling. Batches come in the order of their steps.
func (s *sample) add(b *batch) {
	if s.seen > 0 && b.k != s.k {
		return
	}
	s.k = b.k
	for i, x := range b.States {
		isLargest := s.seen > 0 && math.Abs(b.reference[i].Value) > math.Abs(s.reference[s.largest].Value)
		at := s.seen
		s.seen++
		switch {
		case at < s.capacity:
			s.take(&b.Answers, i, x)
			s.reference = append(s.reference, b.reference[i])
		case isLargest:
			at = s.largest
		default:
			at = s.random.IntN(s.seen)
			if at >= s.capacity || at == s.largest {
				continue
			}
		}
		s.States[at] = slices.Clone(x) // a copy, or it would keep its whole batch in memory
		s.reference[at] = b.reference[i]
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
