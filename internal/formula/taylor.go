package formula

import (
	"math"
	"slices"
)

// Degree returns the degree of an output as a polynomial in the inputs, or −1 if it is
// not written as one. Terms that cancel, as in (x+1)² − x², still count.
func (f *Formula) Degree(output int) int {
	const most = 1 << 20 // a chain of squares must not overflow
	g, root, degrees := f.graph, f.outputs[output].Expr, map[Expr]int{}
	for _, e := range g.Order([]Expr{root}) {
		n := &g.nodes[e]
		switch a, b := degrees[n.args[0]], degrees[n.args[1]]; {
		case n.op == OpConst:
		case n.op == OpInput:
			degrees[e] = 1
		case n.op == OpAdd, n.op == OpSub, n.op == OpGap, n.op == OpNeg, n.op == OpDiv && b == 0 && n.args[1] != zero:
			degrees[e] = max(a, b)
		case n.op == OpMul:
			degrees[e] = min(a+b, most)
		default:
			return -1
		}
	}
	return degrees[root]
}

// Taylor returns the value of an output at a point, and its exact first and second derivatives
// in every input. A derivative that may not exist, at a kink or a jump, is NaN or infinite.
func (f *Formula) Taylor(in []float64, output int) (value float64, gradient []float64, hessian [][]float64) {
	g, root := f.graph, f.outputs[output].Expr
	values, jets := g.evaluate(root, in), map[Expr]jet{}
	for _, e := range g.Order([]Expr{root}) {
		n := &g.nodes[e]
		x, result := n.gather(values), newJet(len(in))
		a, b := jets[n.args[0]], jets[n.args[1]]
		switch {
		case n.op == OpConst:
		case n.op == OpInput:
			result.first[n.bits] = 1
		case n.op == OpSelect && a.isFlat():
			result = jets[n.args[branch(x[0])]]
		case n.op == OpSelect:
			result.join(b, jets[n.args[2]], x[1] == x[2])
		case (n.op == OpMin || n.op == OpMax) && x[0] == x[1]:
			result.join(a, b, true)
		case n.op == OpMin || n.op == OpMax || n.op == OpOrElse:
			if result = b; values[e] == x[0] {
				result = a
			}
		default:
			g.chain(result, n, n.partials(x, values[e]), jets)
		}
		jets[e] = result
	}
	return values[root], jets[root].first, slices.Collect(slices.Chunk(jets[root].second, len(in)))
}

// A jet holds a node's gradient, and its Hessian row by row.
type jet struct{ first, second []float64 }

func newJet(inputs int) jet { return jet{make([]float64, inputs), make([]float64, inputs*inputs)} }

func (j jet) isFlat() bool {
	return !slices.ContainsFunc(j.first, func(d float64) bool { return d != 0 })
}

// join sets j to the derivatives where two pieces meet: those on which both agree.
func (j jet) join(a, b jet, continuous bool) {
	inputs := len(j.first)
	for i := range inputs {
		switch {
		case !continuous:
			j.first[i] = jump
		case a.first[i] != b.first[i]:
			j.first[i] = kink + 0*(a.first[i]+b.first[i]) // a jump stays one
		default:
			j.first[i] = a.first[i]
		}
	}
	for i := range j.second {
		j.second[i] = a.second[i]
		if a.second[i] != b.second[i] || math.IsNaN(0*j.first[i/inputs]*j.first[i%inputs]) {
			j.second[i] = jump
		}
	}
}

// The slope at a kink is unknown but bounded, so 0 times it is 0: v·|v| has the slope 0 at 0.
// That does not hold at a jump, or where the tangent is vertical.
var kink, jump = math.Inf(1), math.NaN()

func times(a, b float64) float64 {
	if a == 0 && math.IsInf(b, 0) || b == 0 && math.IsInf(a, 0) {
		return 0
	}
	return a * b
}

// steep keeps an infinite slope from passing for a kink.
func steep(slope float64) float64 {
	if math.IsInf(slope, 0) {
		return jump
	}
	return slope
}

// partials holds the derivatives of an operation in its operands.
type partials struct {
	first  [maxArgs]float64
	second [maxArgs][maxArgs]float64
}

// chain sets result by the chain rule, over the inputs that each operand reads.
func (g *Graph) chain(result jet, n *node, d partials, jets map[Expr]jet) {
	inputs := len(result.first)
	reads := func(e Expr, i int) bool { return g.reads[e]>>i&1 != 0 }
	for p, a := range n.operands() {
		for i := range inputs {
			if !reads(a, i) {
				continue
			}
			result.first[i] += times(d.first[p], jets[a].first[i])
			for j := range inputs {
				second := &result.second[i*inputs+j]
				if reads(a, j) {
					*second += times(d.first[p], jets[a].second[i*inputs+j])
				}
				for q, b := range n.operands() {
					if reads(b, j) {
						*second += times(d.second[p][q], times(jets[a].first[i], jets[b].first[j]))
					}
				}
			}
		}
	}
}

// partials differentiates the operation of n at x, where its value is y.
func (n *node) partials(x [maxArgs]float64, y float64) (d partials) {
	a, b := x[0], x[1]
	binary := func(da, db, daa, dab, dbb float64) partials {
		return partials{[maxArgs]float64{steep(da), steep(db)}, [maxArgs][maxArgs]float64{{steep(daa), steep(dab)}, {steep(dab), steep(dbb)}}}
	}
	switch n.op {
	case OpLookup:
		return n.lookup.partials(x)
	case OpAdd:
		return binary(1, 1, 0, 0, 0)
	case OpSub, OpGap:
		return binary(1, -1, 0, 0, 0)
	case OpMul:
		return binary(b, a, 0, 1, 0)
	case OpDiv:
		return binary(1/b, -y/b, 0, -1/(b*b), 2*y/(b*b))
	case OpPow:
		log, lower := math.Log(a), math.Pow(a, b-1)
		return binary(b*lower, y*log, b*(b-1)*math.Pow(a, b-2), lower*(1+b*log), y*log*log)
	case OpAtan2:
		r := a*a + b*b
		return binary(b/r, -a/r, -2*a*b/(r*r), (a*a-b*b)/(r*r), 2*a*b/(r*r))
	case OpMod, OpLess, OpLessEq, OpEqual:
		switch {
		case n.op == OpMod && y != 0:
			return binary(1, -math.Round((a-y)/b), 0, 0, 0)
		case n.op == OpMod || a == b:
			return binary(jump, jump, jump, jump, jump)
		}
		return d
	}
	if n.op == OpAbs && a == 0 {
		d.first[0], d.second[0][0] = kink, kink
		return d
	}
	first, second := slopes(n.op, a, y)
	return binary(first, 0, second, 0, 0)
}

// slopes returns the first two derivatives of a unary operation at a, where its value is y.
func slopes(o Op, a, y float64) (first, second float64) {
	switch o {
	case OpNeg:
		return -1, 0
	case OpAbs:
		return math.Copysign(1, a), 0
	case OpFloor:
		if a == y {
			return jump, jump
		}
		return 0, 0
	case OpSqrt:
		return 0.5 / y, -0.25 / (a * y)
	case OpCbrt:
		return 1 / (3 * y * y), -2 / (9 * a * y * y)
	case OpExp:
		return y, y
	case OpLog:
		return 1 / a, -1 / (a * a)
	case OpSin:
		return math.Cos(a), -y
	case OpCos:
		return -math.Sin(a), -y
	case OpTan:
		return 1 + y*y, 2 * y * (1 + y*y)
	case OpAsin, OpAcos:
		if first = 1 / math.Sqrt(1-a*a); o == OpAcos {
			first = -first
		}
		return first, first * a / (1 - a*a)
	case OpAtan:
		return 1 / (1 + a*a), -2 * a / ((1 + a*a) * (1 + a*a))
	case OpSinh:
		return math.Cosh(a), y
	case OpCosh:
		return math.Sinh(a), y
	default: // OpTanh
		return 1 - y*y, -2 * y * (1 - y*y)
	}
}

func (l *Lookup) partials(x [maxArgs]float64) (d partials) {
	places := l.locate(x)
	for p := range l.Axes {
		d.first[p] = l.slope(places, p)
		for q := range l.Axes {
			if q != p {
				d.second[p][q] = l.slope(places, p, q)
			}
		}
		if before := places; places[p].t == 0 && places[p].cell > 0 {
			before[p].cell--
			if math.Abs(l.slope(before, p)-d.first[p]) > rounding*math.Abs(d.first[p]) {
				d.first[p], d.second[p][p] = kink, kink
			}
		}
	}
	return d
}

// slope differentiates the interpolant of a cell once along each of some distinct axes.
func (l *Lookup) slope(places [maxArgs]place, axes ...int) float64 {
	if len(axes) == 0 {
		return l.blend(&places, 0, 0)
	}
	j, low, high := axes[0], places, places
	low[j].t, high[j].t = 0, 1
	nodes := l.Axes[j][places[j].cell:]
	return (l.slope(high, axes[1:]...) - l.slope(low, axes[1:]...)) / (nodes[1] - nodes[0])
}
