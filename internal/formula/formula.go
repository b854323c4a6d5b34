package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.org/costogo/internal/vec"
	"example.org/costogo/solver"
)

// An Output is one result of a [Function].
type Output struct {
	Name string // for messages, such as "next of x"
	Expr Expr
}

// A Function is a compiled list of formulas. It implements [solver.Function] and
// [solver.Explainer], and is safe for concurrent use.
type Function struct {
	graph   *Graph
	outputs []Output // as typed
	reads   []solver.Inputs
	program *program
}

// Compile returns the function that computes the outputs.
func (g *Graph) Compile(outputs ...Output) *Function {
	roots := make([]Expr, len(outputs))
	for i, out := range outputs {
		roots[i] = out.Expr
	}
	// The optimizer's drafts go into a copy, and so do not count toward MaxOperations.
	work := NewGraph(solver.Shape{})
	work.slow = g.slow
	roots = work.optimize(work.adopt(g, roots))
	f := &Function{graph: g, outputs: outputs, program: work.lower(roots)}
	for _, e := range roots {
		f.reads = append(f.reads, work.reads[e])
	}
	return f
}

// New compiles a formula whose inputs are the given names, of which there are at most 63.
// Its error is an [*Error].
func New(text string, names []string) (*Function, error) {
	const most = 63
	if len(names) > most {
		return nil, token{to: len(text)}.errorf("a formula has at most %d inputs", most)
	}
	g := NewGraph(solver.Shape{States: len(names)})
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

// Rows returns the first output for each row, which holds a number for each input.
func (f *Function) Rows(rows [][]float64) []float64 {
	m, values := f.program.newMachine(), make([]float64, 0, len(rows))
	var in [64][]float64
	for batch := range slices.Chunk(rows, vec.Batch) {
		n := vec.Pad(len(batch))
		for _, x := range f.program.inputs {
			in[x.number] = slices.Grow(in[x.number][:0], n)[:n]
			for i, row := range batch {
				in[x.number][i] = row[x.number]
			}
		}
		values = append(values, m.run(in[:], solver.AllInputs, n)[0][:len(batch)]...)
	}
	return values
}

// Reads implements [solver.Function].
func (f *Function) Reads(output int) solver.Inputs { return f.reads[output] }

// Bind implements [solver.Function].
func (f *Function) Bind(solver.Shape) solver.Evaluator { return f.program.newMachine().run }

// HoldingEnds returns the function in which each lookup keeps its last value beyond its data, or nil if it calls none.
func (f *Function) HoldingEnds() solver.Function {
	g, callsLookup := NewGraph(solver.Shape{}), false
	g.slow = f.graph.slow
	roots := make([]Expr, len(f.outputs))
	for i, out := range f.outputs {
		roots[i] = out.Expr
	}
	roots = f.graph.rewrite(roots, func(_ Expr, n node) Expr {
		if n.op == opLookup {
			callsLookup = true
			for j, axis := range n.lookup.Axes {
				n.args[j] = g.apply(opMin, g.apply(opMax, n.args[j], g.Const(axis[0])), g.Const(axis[len(axis)-1]))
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

// Explain implements [solver.Explainer]. It returns "" if every output is a number.
func (f *Function) Explain(in []float64) string {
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
		if n.op == opSelect && culprit > 0 {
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
	case n.op == opInput:
		return "is NaN"
	case n.op == opLookup:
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
	for _, e := range g.order([]Expr{root}) {
		switch n := &g.nodes[e]; n.op {
		case opConst:
			values[e], _ = g.Value(e)
		case opInput:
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
