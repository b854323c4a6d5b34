package plant

import (
	"cmp"
	"math"
	"slices"

	"example.org/costogo/grid"
)

// roundoff is the relative difference below which two numbers of a problem count as equal.
const roundoff = 1e-12

// A State is one coordinate of the state, and the nodes at which answers are wanted.
type State struct {
	Name     string
	Min, Max float64
	Points   int       // 0 lets the solver choose
	Log      bool      // space the nodes evenly in the logarithm
	Values   []float64 // explicit nodes, in place of Points; and of Min and Max, unless the axis wraps
	Edge     grid.Edge
}

// Range returns the ends of the range in which answers are wanted.
func (s State) Range() (lo, hi float64) {
	if len(s.Values) > 0 && s.Edge != grid.Wrap {
		return s.Values[0], s.Values[len(s.Values)-1]
	}
	return s.Min, s.Max
}

// Width returns the width of the range.
func (s State) Width() float64 {
	lo, hi := s.Range()
	return hi - lo
}

// A Control is one input of the plant.
type Control struct {
	Name string
	// Min and Max are hard limits, and may be infinite. Both 0 stands for no limits.
	Min, Max float64
	Points   int       // samples of the range; 0 lets the solver choose
	Log      bool      // space the samples evenly in the logarithm
	Values   []float64 // the only values allowed, in place of all the above
}

// IsContinuous reports whether the control takes every value between its limits.
func (c Control) IsContinuous() bool { return len(c.Values) == 0 }

// IsBounded reports whether both limits are finite.
func (c Control) IsBounded() bool { return AllFinite(c.Limits()) }

// Limits returns the least and the greatest value that the control may take.
func (c Control) Limits() (lo, hi float64) {
	switch {
	case !c.IsContinuous():
		return slices.Min(c.Values), slices.Max(c.Values)
	case c.Min == 0 && c.Max == 0:
		return math.Inf(-1), math.Inf(1)
	}
	return c.Min, c.Max
}

// Nearest returns the allowed value that is nearest to u, or NaN if u is.
func (c Control) Nearest(u float64) float64 {
	if c.IsContinuous() || math.IsNaN(u) {
		lo, hi := c.Limits()
		return min(max(u, lo), hi)
	}
	return slices.MinFunc(c.Values, func(a, b float64) int { return cmp.Compare(math.Abs(a-u), math.Abs(b-u)) })
}

// Allows reports whether u is allowed, to within rounding.
func (c Control) Allows(u float64) bool {
	near := c.Nearest(u)
	return math.Abs(near-u) <= roundoff*(1+math.Abs(near))
}

// AllFinite reports whether no number is NaN or infinite.
func AllFinite(xs ...float64) bool {
	return !slices.ContainsFunc(xs, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

// An Interval holds the numbers from Lo to Hi.
type Interval struct{ Lo, Hi float64 }

// Between returns the interval with those ends.
func Between(lo, hi float64) Interval { return Interval{lo, hi} }

// Width returns Hi − Lo.
func (v Interval) Width() float64 { return v.Hi - v.Lo }

// Hull returns the least interval that holds v and both numbers.
func (v Interval) Hull(lo, hi float64) Interval { return Interval{min(v.Lo, lo), max(v.Hi, hi)} }

// Scaled returns the interval stretched about c.
func (v Interval) Scaled(c, factor float64) Interval {
	return Interval{c + (v.Lo-c)*factor, c + (v.Hi-c)*factor}
}
