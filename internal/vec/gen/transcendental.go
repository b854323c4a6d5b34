package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// Adding rounder to a number below 2⁵¹ leaves the nearest integer in the low bits.
const rounder = 0x1.8p52

// π/2 and ln 2, each as a sum of doubles.
var (
	halfPi = []float64{0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}
	ln2    = []float64{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}
)

// Each function reduces its argument, and sums a Taylor series to below half an ulp.
func (m *machine) transcendentals() {
	m.trigonometric("sin", 0)
	m.trigonometric("cos", 1)
	m.unary("exp", m.exp)
	m.unary("log", m.log)
}

// series sums coefficient(k)·xᵏ over k < terms.
func (m *machine) series(x vector, terms int, coefficient func(k int) float64) vector {
	sum := m.number(coefficient(terms - 1))
	for k := terms - 2; k >= 0; k-- {
		build.VFMADD213PD(m.number(coefficient(k)), x, sum)
	}
	return sum
}

func inverseFactorial(n int) float64 { return 1 / math.Gamma(float64(n+1)) }

// reduce returns x − k·period.
func (m *machine) reduce(x, k vector, period []float64) vector {
	for _, part := range period {
		x = m.mulAdd(k, m.number(-part), x)
	}
	return x
}

// largestAngle keeps the rounding of x/π below 1e-7, so that the reduced argument stays where the series is accurate.
const largestAngle = 0x1p30

// trigonometric emits the kernel of sin(x + quarters·π/2). It copies a larger angle unchanged, and reports that it did.
func (m *machine) trigonometric(field string, quarters float64) {
	m.kernel(field, "func(dst, a []float64) (large bool)")
	seen := zeroed()
	m.apply([]string{"a"}, func(x []vector) vector {
		y := m.sine(x[0], quarters)
		large := m.compare(m.number(largestAngle), less, m.abs(x[0]))
		m.note(seen, large)
		return m.choose(large, x[0], y)
	})
	returnSeen(0, seen)
	finish()
}

func (m *machine) sine(x vector, quarters float64) vector {
	turns := m.add(m.mulAdd(x, m.number(1/math.Pi), m.number(quarters/2)), m.number(rounder))
	r := m.reduce(x, m.mulAdd(m.sub(turns, m.number(rounder)), m.number(2), m.number(-quarters)), halfPi)
	square := m.mul(r, r)
	odd := m.series(square, 10, func(k int) float64 { return math.Pow(-1, float64(k+1)) * inverseFactorial(2*k+3) })
	y := m.xor(m.mulAdd(m.mul(r, square), odd, r), m.shiftLeft(turns, 63)) // each half turn flips the sign
	return m.max(m.number(-1), m.min(m.number(1), y))                      // rounding must not make 1 − cos x negative
}

func (m *machine) exp(x vector) vector {
	x = m.min(m.number(710), m.max(m.number(-746), x))
	k := m.round(m.mul(x, m.number(math.Log2E)))
	y := m.series(m.reduce(x, k, ln2), 14, inverseFactorial)
	// 2ᵏ comes in two factors, so that neither overflows or is subnormal.
	half := m.floor(m.mul(k, m.number(0.5)))
	for _, power := range []vector{half, m.sub(k, half)} {
		y = m.mul(y, m.shiftLeft(m.add(power, m.number(rounder+1023)), 52))
	}
	return y
}

// log writes x = 2ᵏ·f with √½ ≤ f < √2, and ln f = 2·artanh((f − 1)/(f + 1)).
func (m *machine) log(x vector) vector {
	subnormal := m.compare(x, less, m.number(0x1p-1022))
	scaled := m.choose(subnormal, m.mul(x, m.number(0x1p54)), x)
	bias := m.choose(subnormal, m.number(rounder+1023+54), m.number(rounder+1023))
	rootHalf := math.Float64bits(math.Sqrt2 / 2)
	word := m.emit(build.VPADDQ, m.bits(math.Float64bits(1)-rootHalf), scaled)
	k := m.sub(m.xor(m.emit(build.VPSRLQ, operand.U8(52), word), m.number(rounder)), bias)
	f := m.emit(build.VPADDQ, m.bits(rootHalf), m.and(word, m.bits(1<<52-1)))

	s := m.div(m.sub(f, m.number(1)), m.add(f, m.number(1)))
	y := m.mul(s, m.series(m.mul(s, s), 11, func(k int) float64 { return 2 / float64(2*k+1) }))
	y = m.mulAdd(k, m.number(ln2[0]), m.mulAdd(k, m.number(ln2[1]), y))

	y = m.choose(m.compare(x, less, m.number(math.Inf(1))), y, x)
	y = m.choose(m.compare(x, equal, m.number(0)), m.number(math.Inf(-1)), y)
	return m.choose(m.compare(x, less, m.number(0)), m.number(math.NaN()), y)
}
