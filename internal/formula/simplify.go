package formula

import "math"

// maxPower is the largest whole exponent that becomes multiplications.
const maxPower = 64

// fold evaluates n if its operands are constants and its value is a number.
func (g *Graph) fold(n node) (Expr, bool) {
	if n.arity == 0 {
		return 0, false
	}
	var x [maxArgs]float64
	for i, a := range n.operands() {
		var ok bool
		if x[i], ok = g.Value(a); !ok {
			return 0, false
		}
	}
	if y := n.eval(x); !math.IsNaN(y) {
		return g.Const(y), true
	}
	return 0, false
}

// simplify applies identities that hide no NaN and, but for powers, change no rounding.
func (g *Graph) simplify(n node) (Expr, bool) {
	a, b := n.args[0], n.args[1]
	left, right := g.nodes[a], g.nodes[b]
	x, leftConst := g.Value(a)
	y, rightConst := g.Value(b)
	switch o := n.op; {
	case o == OpAdd && a == zero, o == OpMul && a == one:
		return b, true
	case o == OpSub && b == zero:
		return a, true
	case o == OpSub && a == b && g.isFinite(a), o == OpMul && a == zero && g.isFinite(b):
		return zero, true
	case o == OpNeg && left.op == OpNeg:
		return left.args[0], true
	case o == OpAdd && left.op == OpNeg:
		return g.apply(OpSub, b, left.args[0]), true
	case o == OpAdd && right.op == OpNeg:
		return g.apply(OpSub, a, right.args[0]), true
	case o == OpMul && leftConst && right.op == OpNeg:
		return g.Mul(g.Const(-x), right.args[0]), true
	case o == OpMul && leftConst && x == -1:
		return g.apply(OpNeg, b), true
	case o == OpDiv && rightConst && hasExactInverse(y):
		return g.Mul(g.Const(1/y), a), true
	case o == OpPow && rightConst:
		return g.power(a, y)
	case o == OpSelect && leftConst:
		return n.args[branch(x)], true
	}
	return 0, false
}

func hasExactInverse(y float64) bool {
	fraction, exponent := math.Frexp(y)
	return math.Abs(fraction) == 0.5 && exponent > -1000
}

func (g *Graph) power(a Expr, y float64) (Expr, bool) {
	switch {
	case y == 0.5:
		return g.apply(OpSqrt, a), true
	case y == 0:
		return one, g.isFinite(a)
	case y != math.Trunc(y) || math.Abs(y) > maxPower:
		return 0, false
	}
	product := one
	for n := int(math.Abs(y)); ; a = g.Mul(a, a) {
		if n%2 == 1 {
			product = g.Mul(product, a)
		}
		if n /= 2; n == 0 {
			break
		}
	}
	if y < 0 {
		product = g.apply(OpDiv, one, product)
	}
	return product, true
}

// An interval holds every value of a node. One that is not finite may hold NaN too.
type interval struct{ lo, hi float64 }

// largestInput is taken as a bound on every input.
const largestInput = 1e20

var unbounded = interval{math.Inf(-1), math.Inf(1)}

// isFinite reports whether e is sure to be neither NaN nor infinite.
func (g *Graph) isFinite(e Expr) bool { return g.bounds[e].hi-g.bounds[e].lo < math.Inf(1) }

// bound returns an interval for a new node.
func (g *Graph) bound(n node) interval {
	for _, a := range n.operands() {
		if !g.isFinite(a) {
			return unbounded
		}
	}
	switch n.op {
	case OpConst:
		x := math.Float64frombits(n.bits)
		return interval{x, x}
	case OpInput:
		return interval{-largestInput, largestInput}
	case OpSin, OpCos:
		return interval{-1, 1}
	case OpLess, OpLessEq, OpEqual:
		return interval{0, 1}
	case OpSelect:
		b, c := g.bounds[n.args[1]], g.bounds[n.args[2]]
		return interval{min(b.lo, c.lo), max(b.hi, c.hi)}
	case OpAbs:
		a := g.bounds[n.args[0]]
		return interval{0, max(-a.lo, a.hi)}
	case OpDiv:
		if b := g.bounds[n.args[1]]; b.lo > 0 || b.hi < 0 {
			return g.corners(n)
		}
	case OpMul:
		product := g.corners(n)
		if n.args[0] == n.args[1] {
			product.lo = 0
		}
		return product
	case OpNeg, OpAdd, OpSub, OpGap, OpMin, OpMax, OpFloor, OpSqrt, OpCbrt, OpExp, OpLog, OpAtan, OpTanh:
		return g.corners(n)
	}
	return unbounded
}

// corners bounds an operation that is monotone in each operand.
func (g *Graph) corners(n node) interval {
	a, b := g.bounds[n.args[0]], g.bounds[n.args[1]]
	hull := interval{math.Inf(1), math.Inf(-1)}
	for _, x := range [][maxArgs]float64{{a.lo, b.lo}, {a.lo, b.hi}, {a.hi, b.lo}, {a.hi, b.hi}} {
		y := n.eval(x)
		hull = interval{min(hull.lo, y), max(hull.hi, y)}
	}
	return hull
}
