// Package pool runs parallel loops whose bodies may take only microseconds.
//
// Waking a goroutine costs about as much as such a loop, so helpers spin for a
// moment between loops. The caller never waits for a helper that has not taken a
// task, which keeps a loaded machine from stalling it.
package pool

import (
	"runtime"
	"sync/atomic"
)

// A Pool is the calling goroutine and its helpers. One goroutine uses it at a time.
type Pool struct {
	size   int
	job    atomic.Pointer[job]
	asleep atomic.Int32
	wake   chan struct{}
}

type job struct {
	body   func(member, i int)
	n      int
	shares []share
	done   atomic.Int64
	// failure repeats, for the caller, the panic or the exit by which a helper left a task.
	failure atomic.Pointer[func()]
}

// A share counts the tasks taken from one member's part of a loop.
type share struct {
	taken atomic.Int64
	_     [56]byte // the rest of a cache line
}

// New starts a pool of that many members, or of GOMAXPROCS if size is 0.
func New(size int) *Pool {
	if size == 0 {
		size = runtime.GOMAXPROCS(0)
	}
	p := &Pool{size: size, wake: make(chan struct{}, size)}
	for member := 1; member < size; member++ {
		go p.help(member)
	}
	return p
}

// Size returns the number of members.
func (p *Pool) Size() int { return p.size }

// Close ends the helpers.
func (p *Pool) Close() { close(p.wake) }

// For calls body for each i below n, with the number of the member that runs it.
// A member starts on the same part of every loop, which keeps its cache warm.
// If body panics, the loop ends early, and the panic goes on in the caller's goroutine.
func (p *Pool) For(n int, body func(member, i int)) {
	if p.size == 1 || n == 1 {
		for i := range n {
			body(0, i)
		}
		return
	}
	j := &job{body: body, n: n, shares: make([]share, min(p.size, n))}
	p.job.Store(j)
	for range p.asleep.Swap(0) {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
	defer j.wait() // after a panic too, so that no task outlives the call
	j.work(0)
}

func (j *job) wait() {
	for spins := 1; j.done.Load() < int64(j.n); spins++ {
		if spins%yieldEvery == 0 {
			runtime.Gosched()
		}
	}
	if fail := j.failure.Load(); fail != nil {
		(*fail)()
	}
}

const (
	yieldEvery = 1 << 12
	sleepAfter = 1 << 18
)

func (j *job) work(member int) {
	var count int64
	returned := false
	defer func() {
		if !returned && member > 0 {
			fail := runtime.Goexit // as from testing.T's Fatal
			if value := recover(); value != nil {
				fail = func() { panic(value) }
			}
			j.failure.Store(&fail)
		}
		if !returned {
			j.take(member, &count, func(int, int) {})
		}
		j.done.Add(count)
	}()
	j.take(member, &count, j.body)
	returned = true
}

// take runs body on tasks until none is left, and counts those that it begins.
func (j *job) take(member int, count *int64, body func(member, i int)) {
	for k := range j.shares {
		part := (member + k) % len(j.shares)
		first, end := part*j.n/len(j.shares), (part+1)*j.n/len(j.shares)
		for {
			i := first + int(j.shares[part].taken.Add(1)) - 1
			if i >= end {
				break
			}
			*count++
			body(member, i)
		}
	}
}

func (p *Pool) help(member int) {
	var last *job
	for spins := 1; ; spins++ {
		switch j := p.job.Load(); {
		case j != last:
			j.work(member)
			last, spins = j, 0
		case spins >= sleepAfter:
			p.asleep.Add(1)
			if p.job.Load() != last {
				continue
			}
			if _, open := <-p.wake; !open {
				return
			}
			spins = 0
		case spins%yieldEvery == 0:
			runtime.Gosched()
		}
	}
}
