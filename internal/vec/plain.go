package vec

import (
	"math"
	"slices"
)

// plain serves processors without assembly kernels, and is what those are tested against.
var plain = kernels{
	name:  "plain Go",
	copy:  func(dst, a []float64) { map1(dst, a, func(x float64) float64 { return x }) },
	neg:   func(dst, a []float64) { map1(dst, a, func(x float64) float64 { return -x }) },
	abs:   func(dst, a []float64) { map1(dst, a, math.Abs) },
	floor: func(dst, a []float64) { map1(dst, a, math.Floor) },
	sqrt:  func(dst, a []float64) { map1(dst, a, math.Sqrt) },
	sin:   func(dst, a []float64) bool { map1(dst, a, math.Sin); return false },
	cos:   func(dst, a []float64) bool { map1(dst, a, math.Cos); return false },
	exp:   func(dst, a []float64) { map1(dst, a, math.Exp) },
	log:   func(dst, a []float64) { map1(dst, a, math.Log) },

	add:    func(dst, a, b []float64) { map2(dst, a, b, func(x, y float64) float64 { return x + y }) },
	sub:    func(dst, a, b []float64) { map2(dst, a, b, func(x, y float64) float64 { return x - y }) },
	mul:    func(dst, a, b []float64) { map2(dst, a, b, func(x, y float64) float64 { return x * y }) },
	div:    func(dst, a, b []float64) { map2(dst, a, b, func(x, y float64) float64 { return x / y }) },
	min:    func(dst, a, b []float64) { map2(dst, a, b, func(x, y float64) float64 { return min(x, y) }) },
	max:    func(dst, a, b []float64) { map2(dst, a, b, func(x, y float64) float64 { return max(x, y) }) },
	less:   func(dst, a, b []float64) { map2(dst, a, b, func(x, y float64) float64 { return truth(x < y, x >= y) }) },
	lessEq: func(dst, a, b []float64) { map2(dst, a, b, func(x, y float64) float64 { return truth(x <= y, x > y) }) },
	equal: func(dst, a, b []float64) {
		map2(dst, a, b, func(x, y float64) float64 { return truth(x == y, x < y || x > y) })
	},

	mulAdd: func(dst, a, b, c []float64) { map3(dst, a, b, c, math.FMA) },
	choose: func(dst, a, b, c []float64) { map3(dst, a, b, c, choose) },

	greatest: slices.Max[[]float64],
	lower:    lower,
	scatter:  scatter,

	locate:        locate,
	locateWrapped: locateWrapped,
	cubicWeights:  cubicWeights,
	linear:        [...]func(_, _, _ []float64, _ [][]float64, _ []float64, _ []int){linear, linear, linear, linear},
	cubic:         [...]func(_, _, _, _ []float64, _ []int){cubic, cubic, cubic},
}

func lower(best, arg, q []float64, label float64) {
	for i := range best {
		if q[i] < best[i] {
			best[i], arg[i] = q[i], label
		}
	}
}

func scatter(table []float64, runs []uint32, src []float64) (change float64) {
	for i, run := range runs {
		to := table[int(run)*Lanes:][:Lanes]
		for j, x := range src[i*Lanes:][:Lanes] {
			change, to[j] = max(change, math.Abs(x-to[j])), x
		}
	}
	return change
}

// truth is NaN where a comparison neither holds nor fails.
func truth(holds, fails bool) float64 {
	switch {
	case holds:
		return 1
	case fails:
		return 0
	}
	return math.NaN()
}

func choose(cond, a, b float64) float64 {
	switch {
	case math.IsNaN(cond):
		return cond
	case cond != 0:
		return a
	}
	return b
}

// Mask returns the index mask that keeps a uniform operand within its length.
func Mask(a []float64) int {
	if len(a) == Lanes {
		return Lanes - 1
	}
	return -1
}

func map1(dst, a []float64, f func(x float64) float64) {
	ma := Mask(a)
	for i := range dst {
		dst[i] = f(a[i&ma])
	}
}

func map2(dst, a, b []float64, f func(x, y float64) float64) {
	ma, mb := Mask(a), Mask(b)
	for i := range dst {
		dst[i] = f(a[i&ma], b[i&mb])
	}
}

func map3(dst, a, b, c []float64, f func(x, y, z float64) float64) {
	ma, mb, mc := Mask(a), Mask(b), Mask(c)
	for i := range dst {
		dst[i] = f(a[i&ma], b[i&mb], c[i&mc])
	}
}
