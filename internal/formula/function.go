package formula

// A Function is a part of a plant that runs on batches of points.
type Function interface {
	// Reads returns the inputs that an output may depend on.
	Reads(output int) Inputs
	// Bind returns an evaluator for the use of one goroutine.
	Bind(Shape) Evaluator
}

// A Shape counts the inputs and outputs of a [Function]. Inputs are numbered in
// the order states, controls, noises, and last the step number.
type Shape struct {
	States, Controls, Noises, Outputs int
}

// Inputs is a set of inputs: bit i stands for input i.
type Inputs uint64

// AllInputs holds every input.
const AllInputs = ^Inputs(0)

// An Evaluator computes a [Function] at n points, where n is a multiple of 8 and
// at most 256. in has one column per input: n numbers, or 8 copies of a number
// that all points share. Inputs outside changed are as in the previous call, and
// n changes only with [AllInputs]. The result has a column of n numbers for each
// output; the caller does not change it, and it is valid until the next call.
type Evaluator func(in [][]float64, changed Inputs, n int) [][]float64

// A compiled function is a [Formula] on some back end.
type compiled interface{ Graph() (*Graph, []Expr) }

// IsFormula reports whether f is a formula, which knows exactly what it reads.
func IsFormula(f Function) bool {
	_, ok := f.(compiled)
	return ok
}

// A Call is a use of an opaque function.
type Call struct {
	Function Function
	Shape    Shape
	args     []Expr
}

// Call returns the outputs of f at args, one for each input of the shape.
// A formula is inlined as it was regrouped. Any other function is an opaque node.
func (g *Graph) Call(f Function, s Shape, args []Expr) []Expr {
	if f, ok := f.(compiled); ok {
		from, roots := f.Graph()
		return from.rewrite(roots, func(_ Expr, n node) Expr {
			if n.op == OpInput {
				return args[n.bits]
			}
			return g.intern(n)
		})
	}
	c := &Call{f, s, make([]Expr, len(args))} // an input that no output reads is 0
	for output := range s.Outputs {
		for i, arg := range args {
			if f.Reads(output)>>i&1 != 0 {
				c.args[i] = arg
			}
		}
	}
	call, results := g.intern(node{op: OpCall, call: c}), make([]Expr, s.Outputs)
	for i := range results {
		results[i] = g.intern(node{op: OpResult, arity: 1, args: [maxArgs]Expr{call}, bits: uint64(i)})
	}
	return results
}
