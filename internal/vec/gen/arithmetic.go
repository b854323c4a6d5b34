package main

import (
	"math"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type address = func(base reg.Register) operand.Mem

// elementwise emits the kernel dst = f(operands).
func (m *machine) elementwise(field string, operands int, f func(x []vector) vector) {
	names := []string{"a", "b", "c"}[:operands]
	m.kernel(field, "func(dst, "+strings.Join(names, ", ")+" []float64)")
	m.apply(names, f)
	finish()
}

// apply emits the loop dst = f(operands), for the parameters of those names.
func (m *machine) apply(names []string, f func(x []vector) vector) {
	dst := base("dst")
	var streams []func() vector
	for _, name := range names {
		streams = append(streams, m.stream(name))
	}
	m.loop("dst", func(at address) {
		var x []vector
		for _, next := range streams {
			x = append(x, next())
		}
		build.VMOVUPD(f(x), at(dst))
	})
}

func (m *machine) unary(field string, f func(a vector) vector) {
	m.elementwise(field, 1, func(x []vector) vector { return f(x[0]) })
}

func (m *machine) binary(field string, f func(a, b vector) vector) {
	m.elementwise(field, 2, func(x []vector) vector { return f(x[0], x[1]) })
}

// nanOr gives NaN where a or b is, and else r.
func (m *machine) nanOr(a, b, r vector) vector {
	return m.choose(m.compare(a, unordered, b), m.number(math.NaN()), r)
}

func (m *machine) arithmetic() {
	m.unary("copy", func(a vector) vector { return a })
	m.unary("neg", func(a vector) vector { return m.xor(a, m.bits(1<<63)) })
	m.unary("abs", m.abs)
	m.unary("floor", m.floor)
	m.unary("sqrt", func(a vector) vector { return m.emit(build.VSQRTPD, a) })
	m.binary("add", m.add)
	m.binary("sub", m.sub)
	m.binary("mul", m.mul)
	m.binary("div", m.div)
	m.binary("min", func(a, b vector) vector { return m.nanOr(a, b, m.min(a, b)) })
	m.binary("max", func(a, b vector) vector { return m.nanOr(a, b, m.max(a, b)) })
	truth := func(predicate uint8) func(a, b vector) vector {
		return func(a, b vector) vector {
			return m.nanOr(a, b, m.choose(m.compare(a, predicate, b), m.number(1), m.number(0)))
		}
	}
	m.binary("less", truth(less))
	m.binary("lessEq", truth(lessEq))
	m.binary("equal", truth(equal))
	m.elementwise("mulAdd", 3, func(x []vector) vector { return m.mulAdd(x[0], x[1], x[2]) })
	m.elementwise("choose", 3, func(x []vector) vector {
		return m.nanOr(x[0], x[0], m.choose(m.compare(x[0], unequal, m.number(0)), x[1], x[2]))
	})
}

// greatestOf returns a function that takes in vectors, and one that makes the
// greatest of their elements, or NaN, the kernel's result.
func (m *machine) greatestOf(least float64) (take func(vector), result func()) {
	top, nan := m.number(least), zeroed()
	take = func(x vector) {
		build.VMAXPD(top, x, top)
		m.note(nan, m.compare(x, unordered, x))
	}
	return take, func() {
		spill, r := build.AllocLocal(8*m.width), build.XMM()
		build.VMOVUPD(top, spill)
		build.VMOVSD(spill, r)
		for i := 1; i < m.width; i++ {
			build.VMAXSD(spill.Offset(8*i), r, r)
		}
		build.TESTQ(nan, nan)
		build.JEQ(operand.LabelRef("done"))
		build.VPCMPEQD(r, r, r) // all ones is a NaN
		build.Label("done")
		build.VZEROUPPER()
		build.Store(r, build.ReturnIndex(0))
		build.RET()
	}
}

func (m *machine) reductions() {
	m.kernel("greatest", "func(a []float64) float64")
	a := base("a")
	take, result := m.greatestOf(math.Inf(-1))
	m.loop("a", func(at address) { take(m.load(at(a))) })
	result()

	m.lower()
	m.scatter()
}

func (m *machine) lower() {
	m.kernel("lower", "func(best, arg, q []float64, label float64)")
	best, arg, from, label := base("best"), base("arg"), base("q"), m.parameter("label")
	m.loop("best", func(at address) {
		q, old := m.load(at(from)), m.load(at(best))
		build.VMOVUPD(m.min(q, old), at(best))
		build.VMOVUPD(m.choose(m.compare(q, less, old), label, m.load(at(arg))), at(arg))
	})
	finish()
}

func (m *machine) scatter() {
	m.kernel("scatter", "func(table []float64, runs []uint32, src []float64) float64")
	table, runs, src, left := base("table"), base("runs"), base("src"), length("runs")
	take, result := m.greatestOf(0)
	build.Label("loop")
	run := build.GP64()
	build.MOVL(operand.Mem{Base: runs}, run.As32())
	build.IMUL3Q(operand.U8(lanes), run, run)
	for i := 0; i < lanes; i += m.width {
		to := operand.Mem{Base: table, Index: run, Scale: 8, Disp: 8 * i}
		x := m.load(operand.Mem{Base: src, Disp: 8 * i})
		take(m.abs(m.sub(x, m.load(to))))
		build.VMOVUPD(x, to)
	}
	build.ADDQ(operand.U8(4), runs)
	build.ADDQ(operand.U8(8*lanes), src)
	build.DECQ(left)
	build.JNE(operand.LabelRef("loop"))
	result()
}
