package pool

import (
	"runtime"
	"sync/atomic"
)

// Stages runs loops one after another: body(member, stage, i) for each i below
// sizes[stage]. It is for loops so short that [Pool.For] would spend its time
// between them: here each member has a fixed part of each, and all that passes
// between cores is one cache line when a part is done.
//
// A loop of fewer than 2·grain tasks stays with one member.
func (p *Pool) Stages(sizes []int, grain int, body func(member, stage, i int)) {
	most := 0
	for _, size := range sizes {
		most = max(most, size)
	}
	r := &relay{sizes: sizes, grain: grain, body: body, parts: make([]part, min(max(most/grain, 1), p.size))}
	p.For(len(r.parts), r.run)
}

type relay struct {
	sizes []int
	grain int
	body  func(member, stage, i int)
	parts []part
	// failed says that a member has panicked, so that its part will never be done.
	failed atomic.Bool
}

// A part counts the stages up to which one share of the work has been claimed, and done.
type part struct {
	claimed atomic.Int64
	_       [120]byte // cache lines are fetched in pairs
	done    atomic.Int64
	_       [120]byte
}

// patience is how long a member spins before it takes over a part that nobody has begun.
const patience = 1 << 14

func (r *relay) run(member, own int) {
	returned := false
	defer func() {
		if !returned {
			r.failed.Store(true)
		}
	}()
	r.runStages(member, own)
	returned = true
}

func (r *relay) runStages(member, own int) {
	absent := make([]bool, len(r.parts))
	for stage, size := range r.sizes {
		parts := min(max(size/r.grain, 1), len(r.parts))
		if own < parts {
			r.try(member, stage, own, parts)
		}
		for p := range parts {
			for spins := 1; r.parts[p].done.Load() <= int64(stage); spins++ {
				if absent[p] || spins%patience == 0 {
					if r.failed.Load() {
						return
					}
					if absent[p] = r.try(member, stage, p, parts); !absent[p] {
						runtime.Gosched()
					}
				}
			}
			absent[p] = absent[p] && stage%8 != 0 // give its owner a chance to come back
		}
	}
}

// try does one part of a stage, unless another member has claimed it.
func (r *relay) try(member, stage, p, parts int) bool {
	before := r.parts[p].claimed.Load()
	if before > int64(stage) || !r.parts[p].claimed.CompareAndSwap(before, int64(stage+1)) {
		return false
	}
	for i := p * r.sizes[stage] / parts; i < (p+1)*r.sizes[stage]/parts; i++ {
		r.body(member, stage, i)
	}
	r.parts[p].done.Store(int64(stage + 1))
	return true
}
