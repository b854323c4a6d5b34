// Package vec holds the arithmetic kernels of the inner loops, in plain Go and
// in generated AVX2 and AVX-512 assembly. The best set is chosen at start-up;
// GODEBUG=cpu.avx512f=off and cpu.avx2=off step down from it.
//
// The length of dst is a positive multiple of [Lanes]. An operand is either as
// long as dst, or uniform: [Lanes] copies of one number, which stand for every
// element. dst may be an operand too. A NaN operand gives NaN, except on the
// side of [Select] that is not chosen.
package vec

import "math"

// Lanes is the number of elements that the kernels take at a time.
const Lanes = 8

// Batch is the most points worked on together: few enough that a formula's
// temporaries stay in the first-level cache.
const Batch = 256

// Pad rounds n up to a multiple of [Lanes].
func Pad(n int) int { return (n + Lanes - 1) &^ (Lanes - 1) }

// New returns n zeros, for an array that may be large.
func New(n int) []float64 {
	a := make([]float64, n)
	adviseHugePages(a)
	return a
}

// Uniform returns the operand whose every element is x.
func Uniform(x float64) []float64 { return []float64{x, x, x, x, x, x, x, x} }

// Fill sets every element of dst to x.
func Fill(dst []float64, x float64) {
	*(*[Lanes]float64)(dst) = [Lanes]float64{x, x, x, x, x, x, x, x}
	if len(dst) > Lanes {
		active.copy(dst, dst[:Lanes])
	}
}

// Copy sets dst = a.
func Copy(dst, a []float64) { active.copy(dst, a) }

// Neg sets dst = −a.
func Neg(dst, a []float64) { active.neg(dst, a) }

// Abs sets dst = |a|.
func Abs(dst, a []float64) { active.abs(dst, a) }

// Floor sets dst = ⌊a⌋.
func Floor(dst, a []float64) { active.floor(dst, a) }

// Sqrt sets dst = √a.
func Sqrt(dst, a []float64) { active.sqrt(dst, a) }

// Sin sets dst = sin a.
func Sin(dst, a []float64) { trigonometric(dst, a, active.sin, math.Sin) }

// Cos sets dst = cos a.
func Cos(dst, a []float64) { trigonometric(dst, a, active.cos, math.Cos) }

// trigonometric runs a kernel, and then gives f the angles that were too large for it, which it has left in dst.
func trigonometric(dst, a []float64, kernel func(dst, a []float64) (large bool), f func(float64) float64) {
	if !kernel(dst, a) {
		return
	}
	for i, x := range dst {
		if math.Abs(x) > 1 {
			dst[i] = f(x)
		}
	}
}

// Exp sets dst = eᵃ.
func Exp(dst, a []float64) { active.exp(dst, a) }

// Log sets dst = ln a.
func Log(dst, a []float64) { active.log(dst, a) }

// Add sets dst = a + b.
func Add(dst, a, b []float64) { active.add(dst, a, b) }

// Sub sets dst = a − b.
func Sub(dst, a, b []float64) { active.sub(dst, a, b) }

// Mul sets dst = a·b.
func Mul(dst, a, b []float64) { active.mul(dst, a, b) }

// Div sets dst = a/b.
func Div(dst, a, b []float64) { active.div(dst, a, b) }

// Min sets dst to the lesser of a and b.
func Min(dst, a, b []float64) { active.min(dst, a, b) }

// Max sets dst to the greater of a and b.
func Max(dst, a, b []float64) { active.max(dst, a, b) }

// Less sets dst to 1 where a < b, and else to 0.
func Less(dst, a, b []float64) { active.less(dst, a, b) }

// LessEq sets dst to 1 where a ≤ b, and else to 0.
func LessEq(dst, a, b []float64) { active.lessEq(dst, a, b) }

// Equal sets dst to 1 where a = b, and else to 0.
func Equal(dst, a, b []float64) { active.equal(dst, a, b) }

// MulAdd sets dst = a·b + c, rounded once.
func MulAdd(dst, a, b, c []float64) { active.mulAdd(dst, a, b, c) }

// Select sets dst to a where cond is not 0, and else to b.
func Select(dst, cond, a, b []float64) { active.choose(dst, cond, a, b) }

// Greatest returns the largest element of a, or NaN if there is one.
func Greatest(a []float64) float64 { return active.greatest(a) }

// Lower keeps a running minimum: where q is below best, it replaces it and sets arg to label.
func Lower(best, arg, q []float64, label float64) { active.lower(best, arg, q, label) }

// Scatter copies the i-th run of [Lanes] elements of src to table[runs[i]·Lanes:],
// and returns the largest absolute change.
func Scatter(table []float64, runs []uint32, src []float64) float64 {
	return active.scatter(table, runs, src)
}

// kernels is one implementation of the package.
type kernels struct {
	name string

	copy, neg, abs, floor, sqrt, exp, log             func(dst, a []float64)
	add, sub, mul, div, min, max, less, lessEq, equal func(dst, a, b []float64)
	mulAdd, choose                                    func(dst, a, b, c []float64)

	sin, cos func(dst, a []float64) (large bool)
	greatest func(a []float64) float64
	lower    func(best, arg, q []float64, label float64)
	scatter  func(table []float64, runs []uint32, src []float64) float64

	locate, locateWrapped func(s, y []float64, lo, scale, cells, lead, snap float64) (outside, nan bool)
	cubicWeights          func(weights, first, s []float64, last, stride float64)
	linear                [LinearAxes]func(dst, table, first []float64, s [][]float64, last []float64, strides []int)
	cubic                 [CubicAxes]func(dst, table, first, weights []float64, strides []int)
}

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg vec

// supported lists the kernels that this processor runs, best first.
var supported = append(assembly(), plain)

var active = supported[0]

// Name returns the name of the instruction set in use.
func Name() string { return active.name }
