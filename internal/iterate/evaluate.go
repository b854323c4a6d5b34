package iterate

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// An evaluator does policy evaluation in as few sweeps as it can.
//
// Paths linger among the lowest values, and an error there reaches every node. So a sweep is preceded by a few of
// the first eighth of the nodes, each of those by a few of the first sixty-fourth, and so on. What decays slowly
// even so is extrapolated.
type evaluator struct {
	sweeper  *bellman.Sweeper
	V        *bellman.Value
	law      *bellman.Law
	instead  bellman.StageCost
	prefixes []prefix
}

// A prefix is the first blocks of the schedule.
type prefix struct {
	blocks  [][]int
	batches int
	change  float64 // of its last sweep

	watched              []int     // stored nodes at which the slowest mode is measured
	values, step, before []float64 // there: the values, and their last two changes
	rate                 float64   // of the mode, once it stands alone
	saved                []float64 // the prefix's values before the sweep that is to be extrapolated
}

func newEvaluator(s *bellman.Sweeper, V *bellman.Value, law *bellman.Law, instead bellman.StageCost) *evaluator {
	const shrink, mostWatched = 8, 512
	e := &evaluator{sweeper: s, V: V, law: law, instead: instead}
	for count, most := len(s.Blocks), len(s.Batches); count > 0 && most > 0; count-- {
		if last := s.Blocks[count-1]; last[len(last)-1] < most {
			p := prefix{blocks: s.Blocks[:count], batches: last[len(last)-1] + 1, change: math.Inf(1)}
			p.watched = s.Spread(p.batches, mostWatched)
			p.values, p.step, p.before = make([]float64, len(p.watched)), make([]float64, len(p.watched)), make([]float64, len(p.watched))
			e.prefixes = append(e.prefixes, p)
			most = p.batches / shrink
		}
	}
	return e
}

// restart forgets the modes of the previous law, which changed the values by that much.
func (e *evaluator) restart(change float64) {
	for i := range e.prefixes {
		e.prefixes[i].change = change
		e.prefixes[i].forget()
	}
}

// cycle sweeps the prefix at that depth, after the shorter ones, and returns the largest change.
func (e *evaluator) cycle(depth int) float64 {
	if len(e.prefixes) == 0 {
		return 0
	}
	p := &e.prefixes[depth]
	extrapolating := p.rate > 0
	for i, node := range p.watched {
		p.values[i] = e.V.At(node)
	}
	if extrapolating {
		if p.saved == nil {
			p.saved = vec.New(p.batches * vec.Batch)
		}
		e.sweeper.ForRuns(e.V, p.batches, func(place int, values []float64) { copy(p.saved[place:], values) })
	}
	if depth+1 < len(e.prefixes) {
		e.innerCycles(depth+1, p.change)
	}
	p.change = e.sweeper.Evaluate(e.V, e.law, p.blocks, e.instead)
	p.measureRate(e.V)
	if extrapolating && p.rate > 0 {
		e.extrapolate(p)
	}
	return p.change
}

// innerCycles cycles a prefix until its change is well below that of the longer one, or grows.
func (e *evaluator) innerCycles(depth int, outerChange float64) {
	const cycles, cheapCycles, wellBelow = 3, 16, 10 // the shortest prefix costs next to nothing
	most, least := cycles, math.Inf(1)
	if depth+1 == len(e.prefixes) {
		most = cheapCycles
	}
	for range most {
		change := e.cycle(depth)
		if change <= outerChange/wellBelow || !(change < 2*least) {
			break
		}
		least = min(least, change)
	}
	e.prefixes[depth].forget()
}

// sweepActiveSet follows a sweep that changed the values by that much. If at most a third of the
// batches had a part in that, it sweeps those alone, down to target or for about two sweeps' work.
func (e *evaluator) sweepActiveSet(change, target float64) {
	const inactive, mostSweeps = 30, 32 // a batch that changed this many times less has no part
	s, least, count := e.sweeper, max(target, change/inactive), 0
	active := make([][]int, len(s.Blocks))
	for i, block := range s.Blocks {
		for _, b := range block {
			if s.Changes[b] > least {
				active[i] = append(active[i], b)
				count++
			}
		}
	}
	if count == 0 || count > len(s.Batches)/3 {
		return
	}
	for range min(2*len(s.Batches)/count, mostSweeps) {
		if now := s.Evaluate(e.V, e.law, active, e.instead); now <= least || !(now < 2*change) {
			break
		}
	}
	e.prefixes[0].forget()
}

func (p *prefix) forget() {
	p.rate = 0
	clear(p.step)
}

// measureRate sets the rate if the last two changes are so alike that extrapolating
// along them shrinks the error more than it magnifies the rest.
func (p *prefix) measureRate(V *bellman.Value) {
	const fastest, slowest = 0.3, 0.99999 // rates that are worth it, and safe
	p.step, p.before = p.before, p.step
	for i, node := range p.watched {
		p.step[i] = V.At(node) - p.values[i]
	}
	both, now, then := floats.Dot(p.step, p.before), floats.Dot(p.step, p.step), floats.Dot(p.before, p.before)
	p.rate = both / then
	if unlike := 1 - p.rate*both/now; !(p.rate > fastest && p.rate < slowest && unlike < (1-p.rate)*(1-p.rate)/2) {
		p.rate = 0
	}
}

// extrapolate sums the rest of the geometric series of changes (Aitken).
func (e *evaluator) extrapolate(p *prefix) {
	factor := p.rate / (1 - p.rate)
	e.sweeper.ForRuns(e.V, p.batches, func(place int, values []float64) {
		for j, v := range values {
			if v < stencil.Finite {
				values[j] += factor * (v - p.saved[place+j])
			}
		}
	})
	p.forget()
}
