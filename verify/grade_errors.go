package verify

import (
	"math"
	"slices"
)

// Errors holds a candidate's error at each state, in the problem's units. With more than [MaxField] states it keeps
// the worst of each group of consecutive ones.
type Errors struct {
	States [][]float64
	Steps  []int
	Error  []float64 // with its sign; infinite for a NaN, a forbidden control or a run that fails
	Bar    []float64 // how far the table's own error may move it; infinite if that is unknown
}

// An errorStats accumulates the statistics of a stream of errors, each with an error bar.
//
// Every statistic but the mean is monotone in each |error|, so the statistics of the lower and upper bounds on |error|
// bracket the true one.
type errorStats struct {
	onlyExcess bool // a negative error counts as 0: the candidate may beat the table
	count      int

	size, low, high magnitudes
	mean            [3]float64 // the sums of the errors, and of their least and greatest true values
	certain         float64    // the first error that is infinite with a finite bar, or 0
	worst, worstLow location   // where size and low are largest

	kept     Errors
	group    int     // the number of errors for each entry of kept
	keptSize float64 // that of the last entry
}

type location struct {
	k   int
	x   []float64
	low float64
}

// newErrorStats returns an accumulator for at most that many errors of a measure.
func newErrorStats(m Measure, most int) *errorStats {
	e := &errorStats{onlyExcess: m == Regret || m == ClosedLoop, group: most/(MaxField+1) + 1}
	if m == LargestError {
		e.size.capacity = most/20 + 1
		e.low.capacity = most/20 + 1
		e.high.capacity = most/20 + 1
	}
	return e
}

func (e *errorStats) add(k int, x []float64, err, bar float64) {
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
		e.worst = location{k, append(e.worst.x[:0], x...), low}
	}
	if low > e.low.largest {
		e.worstLow = location{k, append(e.worstLow.x[:0], x...), low}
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

func (e *errorStats) keep(k int, x []float64, err, bar, size float64) {
	kept := &e.kept
	last := len(e.kept.Error) - 1
	switch {
	case e.count%e.group == 0:
		kept.States = append(kept.States, slices.Clone(x))
		kept.Steps = append(kept.Steps, k)
		kept.Error, kept.Bar = append(kept.Error, err), append(kept.Bar, bar)
	case size > e.keptSize:
		copy(kept.States[last], x)
		kept.Steps[last], kept.Error[last], kept.Bar[last] = k, err, bar
	default:
		return
	}
	e.keptSize = size
}

// score returns the value and the bounds of a measure, as fractions of scale.
func (e *errorStats) score(m Measure, scale float64) Score {
	worst := e.worst
	if e.low.largest > 0 && worst.low == 0 { // prefer a state whose error exceeds its bar
		worst = e.worstLow
	}
	n := float64(e.count)
	figures := e.mean
	for i, s := range []*magnitudes{&e.size, &e.low, &e.high} {
		switch m {
		case MeanError:
			figures[i] /= n
			if e.certain != 0 {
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

// magnitudes accumulates the maximum, the sum of squares and the upper quantiles of non-negative numbers.
type magnitudes struct {
	largest, squares float64
	// top holds at least the capacity largest numbers. One at or below cutoff is not among them.
	top      []float64
	capacity int
	cutoff   float64
}

func (s *magnitudes) add(x float64) {
	s.largest = max(s.largest, x)
	s.squares += x * x
	if s.capacity == 0 || x <= s.cutoff {
		return
	}
	if s.top == nil {
		s.top = make([]float64, 0, 2*s.capacity)
	}
	s.top = append(s.top, x)
	if len(s.top) == 2*s.capacity {
		slices.Sort(s.top)
		s.top = s.top[:copy(s.top, s.top[s.capacity:])]
		s.cutoff = s.top[0]
	}
}

// fromTop returns the number that has that many above it. above must be less than capacity.
func (s *magnitudes) fromTop(above int) float64 {
	if above >= len(s.top) {
		return 0
	}
	slices.Sort(s.top)
	return s.top[len(s.top)-1-above]
}
