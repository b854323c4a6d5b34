package verify

import (
	"math"
	"slices"
)

// Errors maps where a candidate is wrong. Its numbers are in the problem's units.
// Of more than [MaxField] states it keeps the worst of each run of consecutive ones.
type Errors struct {
	States [][]float64
	Steps  []int
	Error  []float64 // with its sign; infinite for a NaN, a forbidden control or a run that fails
	Bar    []float64 // how far the table's own error may move it; infinite if that is unknown
}

// An errorSum sums errors up as they come, in memory that hardly grows with their number.
//
// Every statistic but the mean grows with each error's size, so that the
// statistics of the least and the greatest sizes that they can truly have bracket the true one.
type errorSum struct {
	onlyExcess bool // an error below zero has no size: to beat the table is no fault
	count      int

	size, low, high sizes
	mean            [3]float64 // the sums of the errors, and of their least and greatest true values
	certain         float64    // the first error that is surely infinite, or 0
	worst, surest   place      // where size and low are largest

	kept     Errors
	run      int     // how many errors share an entry of kept
	keptSize float64 // that of the last entry
}

type place struct {
	k   int
	x   []float64
	low float64
}

// newErrorSum returns a sum for at most that many errors of a measure.
func newErrorSum(m Measure, most int) *errorSum {
	e := &errorSum{onlyExcess: m == Regret || m == ClosedLoop, run: most/(MaxField+1) + 1}
	if m == LargestError {
		e.size.room, e.low.room, e.high.room = most/20+1, most/20+1, most/20+1
	}
	return e
}

func (e *errorSum) add(k int, x []float64, err, bar float64) {
	if math.IsNaN(err) {
		err, bar = math.Inf(1), 0
	}
	least, most := math.Inf(-1), math.Inf(1)
	if !math.IsInf(bar, 0) {
		least, most = err-bar, err+bar
	}
	size, low, high := math.Abs(err), max(least, -most, 0), max(most, -least)
	if e.onlyExcess {
		size, low, high = max(err, 0), max(least, 0), max(most, 0)
	}
	if e.count == 0 || size > e.size.largest {
		e.worst = place{k, append(e.worst.x[:0], x...), low}
	}
	if low > e.low.largest {
		e.surest = place{k, append(e.surest.x[:0], x...), low}
	}
	e.size.add(size)
	e.low.add(low)
	e.high.add(high)
	e.mean = [3]float64{e.mean[0] + err, e.mean[1] + least, e.mean[2] + most}
	if e.certain == 0 && math.IsInf(err, 0) && least == most {
		e.certain = err
	}
	e.keep(k, x, err, bar, size)
	e.count++
}

func (e *errorSum) keep(k int, x []float64, err, bar, size float64) {
	kept, last := &e.kept, len(e.kept.Error)-1
	switch {
	case e.count%e.run == 0:
		kept.States, kept.Steps = append(kept.States, slices.Clone(x)), append(kept.Steps, k)
		kept.Error, kept.Bar = append(kept.Error, err), append(kept.Bar, bar)
	case size > e.keptSize:
		copy(kept.States[last], x)
		kept.Steps[last], kept.Error[last], kept.Bar[last] = k, err, bar
	default:
		return
	}
	e.keptSize = size
}

// score returns the figure of a measure, as a fraction of scale.
func (e *errorSum) score(m Measure, scale float64) Score {
	worst := e.worst
	if e.low.largest > 0 && worst.low == 0 { // rather a state that is surely wrong
		worst = e.surest
	}
	n := float64(e.count)
	figures := e.mean
	for i, s := range []*sizes{&e.size, &e.low, &e.high} {
		switch m {
		case MeanError:
			if figures[i] /= n; e.certain != 0 {
				figures[i] = e.certain
			}
		case RMSError:
			figures[i] = math.Sqrt(s.squares / n)
		case Percentile95:
			figures[i] = s.fromTop(e.count - (95*e.count+99)/100)
		default:
			figures[i] = s.largest
		}
	}
	return Score{Measure: m, At: worst.x, Step: worst.k, States: e.count, Value: figures[0] / scale, Low: figures[1] / scale, High: figures[2] / scale}
}

// sizes sums up numbers that are not negative.
type sizes struct {
	largest, squares float64
	// top holds at least the room largest. A number at or below floor is known not to be among them.
	top   []float64
	room  int
	floor float64
}

func (s *sizes) add(x float64) {
	s.largest = max(s.largest, x)
	s.squares += x * x
	if s.room == 0 || x <= s.floor {
		return
	}
	if s.top == nil {
		s.top = make([]float64, 0, 2*s.room)
	}
	if s.top = append(s.top, x); len(s.top) == 2*s.room {
		slices.Sort(s.top)
		s.top = s.top[:copy(s.top, s.top[s.room:])]
		s.floor = s.top[0]
	}
}

// fromTop returns the number that has that many, fewer than room, above it.
func (s *sizes) fromTop(above int) float64 {
	if above >= len(s.top) {
		return 0
	}
	slices.Sort(s.top)
	return s.top[len(s.top)-1-above]
}
