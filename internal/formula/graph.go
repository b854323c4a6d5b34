// Package formula holds expression graphs: those of a problem file's formulas, and that of a whole step of the plant.
//
// A [Graph] shares common subexpressions, and knows nothing of how it will be evaluated; package cpu is a back end.
// [Graph.Compile] regroups a part of it so that the least work is left for each pair of state and control.
//
// NaN passes through every operation, comparisons too, except from the branch
// of a conditional that is not taken.
package formula

import (
	"math"
)

// An Expr is a node of a [Graph].
type Expr int32

// Every graph begins with these constants. As conditions they are false and true.
const (
	zero Expr = iota
	one
)

// maxArgs is the most operands of a node, and so the most axes of a lookup.
const maxArgs = 4

// A node is an operation and its operands. Equal nodes are stored once.
type node struct {
	op     Op
	arity  uint8
	args   [maxArgs]Expr
	bits   uint64 // a constant's value, or the number of an input or a result
	lookup *Lookup
	call   *Call
}

func (n *node) operands() []Expr {
	if n.call != nil {
		return n.call.args
	}
	return n.args[:n.arity]
}

// A Node is what a back end needs to know of an [Expr].
type Node struct {
	Op       Op
	Operands []Expr
	Index    int // of an input or a result
	Lookup   *Lookup
	Call     *Call
}

// Node describes e.
func (g *Graph) Node(e Expr) Node {
	n := &g.nodes[e]
	return Node{n.op, n.operands(), int(n.bits), n.lookup, n.call}
}

// A Graph holds expressions over the inputs of one problem. It must not be
// added to while its functions are in use.
type Graph struct {
	nodes  []node
	reads  []Inputs
	bounds []interval
	index  map[node]Expr

	slow    Inputs           // the states and the step number, which change least often
	scales  map[Expr]float64 // see [Graph.SetScale]
	sources map[Expr]string  // the text that a node came from
	tokens  int              // parsed so far
}

// NewGraph returns an empty graph over the inputs of a shape.
func NewGraph(s Shape) *Graph {
	g := &Graph{
		index:   map[node]Expr{},
		slow:    ^((1<<(s.Controls+s.Noises) - 1) << s.States),
		scales:  map[Expr]float64{},
		sources: map[Expr]string{},
	}
	g.Const(0)
	g.Const(1)
	return g
}

// Const returns the number x.
func (g *Graph) Const(x float64) Expr {
	if x == 0 {
		x = 0 // not −0
	}
	return g.intern(node{op: OpConst, bits: math.Float64bits(x)})
}

// Input returns input i, numbered as in [Shape].
func (g *Graph) Input(i int) Expr { return g.intern(node{op: OpInput, bits: uint64(i)}) }

// Add returns a + b.
func (g *Graph) Add(a, b Expr) Expr { return g.apply(OpAdd, a, b) }

// Mul returns a·b.
func (g *Graph) Mul(a, b Expr) Expr { return g.apply(OpMul, a, b) }

// Op returns the operation as it is written, with no folding, so that it rounds the same for any operands.
func (g *Graph) Op(o Op, args ...Expr) Expr { return g.intern(newNode(o, args)) }

// Reads returns the inputs that e depends on.
func (g *Graph) Reads(e Expr) Inputs { return g.reads[e] }

// Value returns the value of e if it is a constant. A constant is never NaN:
// an operation that gives NaN is kept, so that it can be explained.
func (g *Graph) Value(e Expr) (float64, bool) {
	if n := &g.nodes[e]; n.op == OpConst {
		return math.Float64frombits(n.bits), true
	}
	return 0, false
}

// Substitute returns es with input i replaced by inputs[i].
func (g *Graph) Substitute(es, inputs []Expr) []Expr {
	return g.rewrite(es, func(e Expr, n node) Expr {
		if n.op == OpInput && int(n.bits) < len(inputs) {
			return inputs[n.bits]
		}
		return g.rebuild(e, n)
	})
}

// rebuild builds n, a changed copy of e, which keeps e's text.
func (g *Graph) rebuild(e Expr, n node) Expr {
	image := g.build(n)
	g.attribute(image, g.sources[e])
	return image
}

func (g *Graph) apply(o Op, args ...Expr) Expr { return g.build(newNode(o, args)) }

func newNode(o Op, args []Expr) node {
	n := node{op: o, arity: uint8(len(args))}
	copy(n.args[:], args)
	return n
}

// build returns the simplest node that equals n.
func (g *Graph) build(n node) Expr {
	if (n.op == OpAdd || n.op == OpMul) && g.before(n.args[1], n.args[0]) {
		n.args[0], n.args[1] = n.args[1], n.args[0]
	}
	if e, ok := g.fold(n); ok {
		return e
	}
	if e, ok := g.simplify(n); ok {
		return e
	}
	return g.intern(n)
}

// before orders the operands of a sum or product: a constant, then the older node.
func (g *Graph) before(a, b Expr) bool {
	if aConst, bConst := g.nodes[a].op == OpConst, g.nodes[b].op == OpConst; aConst != bConst {
		return aConst
	}
	return a < b
}

func (g *Graph) intern(n node) Expr {
	if e, ok := g.index[n]; ok {
		return e
	}
	var reads Inputs
	if n.op == OpInput {
		reads = 1 << n.bits
	}
	for _, a := range n.operands() {
		reads |= g.reads[a]
	}
	e := Expr(len(g.nodes))
	g.nodes, g.reads, g.bounds = append(g.nodes, n), append(g.reads, reads), append(g.bounds, g.bound(n))
	g.index[n] = e
	return e
}

// Order lists the nodes that roots need, each after its operands.
func (g *Graph) Order(roots []Expr) []Expr {
	var order []Expr
	seen := map[Expr]bool{}
	var visit func(Expr)
	visit = func(e Expr) {
		if seen[e] {
			return
		}
		seen[e] = true
		for _, a := range g.nodes[e].operands() {
			visit(a)
		}
		order = append(order, e)
	}
	for _, e := range roots {
		visit(e)
	}
	return order
}

// uses counts the references to each node, from roots and from what they need.
func (g *Graph) uses(roots []Expr) map[Expr]int {
	uses := map[Expr]int{}
	for _, e := range roots {
		uses[e]++
	}
	for _, e := range g.Order(roots) {
		for _, a := range g.nodes[e].operands() {
			uses[a]++
		}
	}
	return uses
}

// rewrite rebuilds roots from the leaves up. It gives f each node, and a copy with its operands rebuilt.
func (g *Graph) rewrite(roots []Expr, f func(Expr, node) Expr) []Expr {
	image := map[Expr]Expr{}
	for _, e := range g.Order(roots) {
		n := g.nodes[e]
		for i, a := range n.operands() {
			n.args[i] = image[a]
		}
		image[e] = f(e, n)
	}
	images := make([]Expr, len(roots))
	for i, e := range roots {
		images[i] = image[e]
	}
	return images
}

// adopt copies roots from another graph.
func (g *Graph) adopt(from *Graph, roots []Expr) []Expr {
	return from.rewrite(roots, func(_ Expr, n node) Expr { return g.build(n) })
}

// attribute records the first text that gave e.
func (g *Graph) attribute(e Expr, text string) {
	if text != "" && g.sources[e] == "" {
		g.sources[e] = text
	}
}

// Class is the set of inputs whose change makes e run again. The slow inputs count as one.
func (g *Graph) Class(e Expr) Inputs {
	reads := g.reads[e]
	if reads == 0 || reads&g.slow != 0 {
		return reads | g.slow
	}
	return reads
}

// isSlow reports whether e reads no control or noise.
func (g *Graph) isSlow(e Expr) bool { return g.reads[e]&^g.slow == 0 }

// isMixed reports whether e must be computed for each pair of state and control.
func (g *Graph) isMixed(e Expr) bool { return g.reads[e]&g.slow != 0 && !g.isSlow(e) }
