package cpu

import (
	"math"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/vec"
)

// A kernel sets dst from operands that are as long, or uniform. One field is set.
type kernel struct {
	unary   func(dst, a []float64)
	binary  func(dst, a, b []float64)
	ternary func(dst, a, b, c []float64)
	lookup  *formula.Lookup
}

var kernels = map[formula.Op]kernel{
	formula.OpNeg: {unary: vec.Neg}, formula.OpAbs: {unary: vec.Abs}, formula.OpFloor: {unary: vec.Floor}, formula.OpSqrt: {unary: vec.Sqrt},
	formula.OpSin: {unary: vec.Sin}, formula.OpCos: {unary: vec.Cos}, formula.OpExp: {unary: vec.Exp}, formula.OpLog: {unary: vec.Log},
	formula.OpAdd: {binary: vec.Add}, formula.OpSub: {binary: vec.Sub}, formula.OpMul: {binary: vec.Mul}, formula.OpDiv: {binary: vec.Div},
	formula.OpMin: {binary: vec.Min}, formula.OpMax: {binary: vec.Max}, formula.OpGap: {binary: vec.Sub}, formula.OpOrElse: {binary: orElse},
	formula.OpLess: {binary: vec.Less}, formula.OpLessEq: {binary: vec.LessEq}, formula.OpEqual: {binary: vec.Equal},
	formula.OpMulAdd: {ternary: vec.MulAdd}, formula.OpSelect: {ternary: vec.Select},
}

// kernelOf returns the vector kernel of n, or else a loop over its scalar operation.
func kernelOf(n formula.Node) kernel {
	if k, ok := kernels[n.Op]; ok {
		return k
	}
	switch unary, binary := n.Op.Scalar(); {
	case unary != nil:
		return kernel{unary: func(dst, a []float64) {
			for i, x := range a {
				dst[i] = unary(x)
			}
		}}
	case binary != nil:
		return kernel{binary: func(dst, a, b []float64) {
			ma, mb := vec.Mask(a), vec.Mask(b)
			for i := range dst {
				dst[i] = binary(a[i&ma], b[i&mb])
			}
		}}
	}
	return kernel{lookup: n.Lookup}
}

// orElse is quick where there is no NaN, as is usual.
func orElse(dst, a, b []float64) {
	vec.Copy(dst, a)
	if !math.IsNaN(vec.Greatest(a)) {
		return
	}
	for i, x := range dst {
		if math.IsNaN(x) {
			dst[i] = b[i&vec.Mask(b)]
		}
	}
}
