package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// An Output is one result of a [Formula].
type Output struct {
	Name string // for messages, such as "next of x"
	Expr Expr
}

// A Formula is a list of outputs, as typed and as regrouped. It is safe for concurrent use.
type Formula struct {
	graph   *Graph
	outputs []Output

	regrouped *Graph // a graph of its own, so that the optimizer's drafts do not count toward MaxOperations
	roots     []Expr
}

// Compile returns the formula with these outputs.
func (g *Graph) Compile(outputs ...Output) *Formula {
	f := &Formula{graph: g, outputs: outputs, regrouped: g.empty()}
	f.roots = f.regrouped.optimize(f.regrouped.adopt(g, f.typed()))
	return f
}

// empty returns a new graph over the same inputs.
func (g *Graph) empty() *Graph {
	other := NewGraph(Shape{})
	other.slow = g.slow
	return other
}

func (f *Formula) typed() (roots []Expr) {
	for _, out := range f.outputs {
		roots = append(roots, out.Expr)
	}
	return roots
}

// New compiles a formula whose inputs are the given names, of which there are at most 63.
// Its error is an [*Error].
func New(text string, names []string) (*Formula, error) {
	const most = 63
	if len(names) > most {
		return nil, token{to: len(text)}.errorf("a formula has at most %d inputs", most)
	}
	g := NewGraph(Shape{States: len(names)})
	term, err := g.Parse(text, Number, &Scope{Names: names, Resolve: func(name string) (Term, bool) {
		if i := slices.Index(names, name); i >= 0 {
			return Term{Expr: g.Input(i)}, true
		}
		return Term{}, false
	}})
	if err != nil {
		return nil, err
	}
	return g.Compile(Output{"the formula", term.Expr}), nil
}

// Graph returns the regrouped outputs, for a back end to run.
func (f *Formula) Graph() (*Graph, []Expr) { return f.regrouped, f.roots }

// Reads returns the inputs that an output depends on.
func (f *Formula) Reads(output int) Inputs { return f.regrouped.reads[f.roots[output]] }

// HoldingEnds returns the formula in which each lookup keeps its last value beyond its data, or nil if it calls none.
func (f *Formula) HoldingEnds() *Formula {
	g, callsLookup := f.graph.empty(), false
	roots := f.graph.rewrite(f.typed(), func(_ Expr, n node) Expr {
		if n.op == OpLookup {
			callsLookup = true
			for j, axis := range n.lookup.Axes {
				n.args[j] = g.apply(OpMin, g.apply(OpMax, n.args[j], g.Const(axis[0])), g.Const(axis[len(axis)-1]))
			}
		}
		return g.build(n)
	})
	if !callsLookup {
		return nil
	}
	outputs := slices.Clone(f.outputs)
	for i := range outputs {
		outputs[i].Expr = roots[i]
	}
	return g.Compile(outputs...)
}

// Explain names the part at which a NaN arises. It returns "" if every output is a number.
func (f *Formula) Explain(in []float64) string {
	for _, out := range f.outputs {
		if why := f.graph.Explain(out.Expr, in); why != "" {
			return "in " + out.Name + ", " + why
		}
	}
	return ""
}

// Explain names the part of e at which a NaN arises, with its arguments. It returns "" if e is a number.
func (g *Graph) Explain(e Expr, in []float64) string {
	values := g.evaluate(e, in)
	if !math.IsNaN(values[e]) {
		return ""
	}
	for text := "a term"; ; {
		text = cmp.Or(g.sources[e], text)
		n := &g.nodes[e]
		x := n.gather(values)
		culprit := slices.IndexFunc(x[:n.arity], math.IsNaN)
		if n.op == OpSelect && culprit > 0 {
			culprit = branch(x[0])
		}
		if culprit < 0 {
			return abridge(text) + " " + n.describe(x)
		}
		e = n.args[culprit]
	}
}

// describe says what n does with operands that make it NaN.
func (n *node) describe(x [maxArgs]float64) string {
	switch name := meanings[n.op].name; {
	case n.op == OpInput:
		return "is NaN"
	case n.op == OpLookup:
		return n.lookup.outside(x)
	case n.arity == 1:
		return fmt.Sprintf("takes %s of %.12g", name, x[0])
	case IsFunction(name):
		return fmt.Sprintf("takes %s of %.12g and %.12g", name, x[0], x[1])
	default:
		return fmt.Sprintf("computes (%.12g) %s (%.12g)", x[0], name, x[1])
	}
}

func abridge(text string) string {
	const most = 80
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		runes = append(runes[:most], '…')
	}
	return string(runes)
}

// evaluate returns the value, as typed, of every node that root needs.
func (g *Graph) evaluate(root Expr, in []float64) map[Expr]float64 {
	values := map[Expr]float64{}
	for _, e := range g.Order([]Expr{root}) {
		switch n := &g.nodes[e]; n.op {
		case OpConst:
			values[e], _ = g.Value(e)
		case OpInput:
			values[e] = in[n.bits]
		default:
			values[e] = n.eval(n.gather(values))
		}
	}
	return values
}

func (n *node) gather(values map[Expr]float64) (x [maxArgs]float64) {
	for i, a := range n.operands() {
		x[i] = values[a]
	}
	return x
}
