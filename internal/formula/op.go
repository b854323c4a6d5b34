package formula

import "math"

// An Op is the operation of a node.
type Op uint8

// The operations. A comparison gives 1 or 0.
const (
	OpConst Op = iota
	OpInput
	OpLookup
	OpCall   // runs an opaque [Function]
	OpResult // one output of a call

	OpNeg
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpPow
	OpMulAdd

	OpLess
	OpLessEq
	OpEqual
	OpGap    // a − b for the two sides of a comparison
	OpSelect // b where a holds, and else c
	OpOrElse // a, or b where a is NaN

	OpAbs
	OpFloor
	OpMod
	OpMin
	OpMax
	OpSqrt
	OpCbrt
	OpExp
	OpLog
	OpSin
	OpCos
	OpTan
	OpAsin
	OpAcos
	OpAtan
	OpAtan2
	OpSinh
	OpCosh
	OpTanh

	opCount
)

// A meaning defines an operation on single numbers.
type meaning struct {
	name   string
	unary  func(a float64) float64
	binary func(a, b float64) float64
	// brittle says that the last bit of an operand can decide the result, at a
	// jump or at the end of a domain. Such operands are computed as typed.
	brittle bool
}

var meanings = [opCount]meaning{
	OpNeg: {name: "-", unary: func(a float64) float64 { return -a }},
	OpAdd: {name: "+", binary: func(a, b float64) float64 { return a + b }},
	OpSub: {name: "-", binary: func(a, b float64) float64 { return a - b }},
	OpMul: {name: "*", binary: func(a, b float64) float64 { return a * b }},
	OpDiv: {name: "/", binary: func(a, b float64) float64 { return a / b }},
	OpPow: {name: "^", binary: pow, brittle: true},

	OpLess:   {name: "<", binary: func(a, b float64) float64 { return truth(a < b, a, b) }, brittle: true},
	OpLessEq: {name: "<=", binary: func(a, b float64) float64 { return truth(a <= b, a, b) }, brittle: true},
	OpEqual:  {name: "==", binary: func(a, b float64) float64 { return truth(a == b, a, b) }, brittle: true},
	OpGap:    {name: "-", binary: func(a, b float64) float64 { return a - b }, brittle: true},
	OpOrElse: {binary: orElse},

	OpAbs:   {name: "abs", unary: math.Abs},
	OpFloor: {name: "floor", unary: math.Floor, brittle: true},
	OpMod:   {name: "mod", binary: mod, brittle: true},
	OpMin:   {name: "min", binary: func(a, b float64) float64 { return min(a, b) }},
	OpMax:   {name: "max", binary: func(a, b float64) float64 { return max(a, b) }},
	OpSqrt:  {name: "sqrt", unary: math.Sqrt, brittle: true},
	OpCbrt:  {name: "cbrt", unary: math.Cbrt, brittle: true},
	OpExp:   {name: "exp", unary: math.Exp},
	OpLog:   {name: "log", unary: math.Log, brittle: true},
	OpSin:   {name: "sin", unary: math.Sin},
	OpCos:   {name: "cos", unary: math.Cos},
	OpTan:   {name: "tan", unary: math.Tan},
	OpAsin:  {name: "asin", unary: math.Asin, brittle: true},
	OpAcos:  {name: "acos", unary: math.Acos, brittle: true},
	OpAtan:  {name: "atan", unary: math.Atan},
	OpAtan2: {name: "atan2", binary: math.Atan2, brittle: true},
	OpSinh:  {name: "sinh", unary: math.Sinh},
	OpCosh:  {name: "cosh", unary: math.Cosh},
	OpTanh:  {name: "tanh", unary: math.Tanh},
}

// Scalar returns the operation on single numbers, as a function of one operand or of two.
func (o Op) Scalar() (unary func(a float64) float64, binary func(a, b float64) float64) {
	return meanings[o].unary, meanings[o].binary
}

// eval applies the operation of n, which is not a leaf, to x.
func (n *node) eval(x [maxArgs]float64) float64 {
	switch {
	case n.op == OpLookup:
		return n.lookup.at(x)
	case n.op == OpMulAdd:
		return math.FMA(x[0], x[1], x[2])
	case n.op == OpSelect && math.IsNaN(x[0]):
		return x[0]
	case n.op == OpSelect:
		return x[branch(x[0])]
	case n.arity == 1:
		return meanings[n.op].unary(x[0])
	}
	return meanings[n.op].binary(x[0], x[1])
}

// branch returns the operand of OpSelect that a condition picks.
func branch(condition float64) int {
	if condition != 0 {
		return 1
	}
	return 2
}

func truth(holds bool, a, b float64) float64 {
	switch {
	case math.IsNaN(a) || math.IsNaN(b):
		return math.NaN()
	case holds:
		return 1
	}
	return 0
}

func orElse(a, b float64) float64 {
	if math.IsNaN(a) {
		return b
	}
	return a
}

// pow is math.Pow, except that NaN^0 and 1^NaN are NaN.
func pow(a, b float64) float64 {
	if math.IsNaN(a) || math.IsNaN(b) {
		return math.NaN()
	}
	return math.Pow(a, b)
}

// mod is the exact remainder with the sign of b.
func mod(a, b float64) float64 {
	var r float64
	if q := math.Trunc(a / b); math.Abs(q) < 1<<52 && !math.IsInf(b, 0) {
		r = math.FMA(-q, b, a) // ten times faster than math.Mod
	} else {
		r = math.Mod(a, b)
	}
	if r != 0 && (r < 0) != (b < 0) {
		r += b
	}
	return r
}
