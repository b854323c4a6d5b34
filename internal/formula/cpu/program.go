// Package cpu runs formula graphs on batches of points, with the kernels of package vec.
package cpu

import (
	"cmp"
	"slices"

	"example.org/costogo/internal/formula"
)

// A Program computes groups of outputs on demand. Each node has a column: as long
// as the batch or, if all its operands are uniform, vec.Lanes long. It is immutable.
type Program struct {
	columns   int
	buffers   int // of vec.Batch numbers each
	constants []constant
	inputs    []input
	calls     []call
	stages    []stage
	groups    []group
}

type constant struct {
	column int
	value  float64
}

type input struct{ column, number int }

// A call is an opaque function, with the columns and the classes of its arguments.
type call struct {
	formula.Call
	args    []int
	classes []formula.Inputs
}

// A stage holds instructions that run together: they have one class, and serve the same groups.
type stage struct {
	key
	instructions []instruction
}

type key struct {
	class  formula.Inputs
	groups uint64
}

type instruction struct {
	kernel
	column, buffer int
	args           [formula.MaxAxes]int // columns, repeated to fill the array
	call, result   int                  // for an opaque function: its number, and its output or −1 to run it
}

type group struct {
	stages  []int
	outputs []output
}

type output struct {
	class          formula.Inputs
	column, buffer int  // the buffer is for widening a uniform column
	isInput        bool // the caller may overwrite the column, so it is copied
}

// Compile translates up to 64 groups of outputs into a program.
func Compile(g *formula.Graph, groups ...[]formula.Expr) *Program {
	order, keys := g.Order(slices.Concat(groups...)), map[formula.Expr]key{}
	for i, roots := range groups {
		for _, e := range g.Order(roots) {
			keys[e] = key{g.Class(e), keys[e].groups | 1<<i}
		}
	}
	// A node reads all that its operands read, and serves no more groups, so this order too has operands first.
	rank := func(e formula.Expr) formula.Inputs { return min(g.Reads(e), 1) * keys[e].class }
	slices.SortStableFunc(order, func(a, b formula.Expr) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(keys[b].groups, keys[a].groups))
	})
	c := compiler{Program: &Program{columns: len(order)}, graph: g, columns: map[formula.Expr]int{}, calls: map[formula.Expr]int{}}
	c.allocator = newAllocator(g, order, slices.Concat(groups...), keys)
	for _, e := range order {
		c.add(e, keys[e])
	}
	for i, roots := range groups {
		c.addGroup(i, roots)
	}
	c.buffers = c.allocator.count
	return c.Program
}

type compiler struct {
	*Program
	graph          *formula.Graph
	allocator      *allocator
	columns, calls map[formula.Expr]int
}

func (c *compiler) add(e formula.Expr, k key) {
	n, column := c.graph.Node(e), len(c.columns)
	c.columns[e] = column
	in := instruction{column: column}
	switch n.Op {
	case formula.OpConst:
		value, _ := c.graph.Value(e)
		c.constants = append(c.constants, constant{column, value})
		return
	case formula.OpInput:
		c.inputs = append(c.inputs, input{column, n.Index})
		return
	case formula.OpCall:
		f := call{Call: *n.Call}
		for _, arg := range n.Operands {
			f.args, f.classes = append(f.args, c.columns[arg]), append(f.classes, c.graph.Class(arg))
		}
		c.calls[e] = len(c.Program.calls)
		c.Program.calls = append(c.Program.calls, f)
		in.call, in.result = c.calls[e], -1
	case formula.OpResult:
		in.call, in.result = c.calls[n.Operands[0]], n.Index
	default:
		in.kernel = kernelOf(n)
		for i := range in.args {
			in.args[i] = c.columns[n.Operands[i%len(n.Operands)]]
		}
	}
	in.buffer = c.allocator.assign(e, n.Operands)
	if len(c.stages) == 0 || c.stages[len(c.stages)-1].key != k {
		c.stages = append(c.stages, stage{key: k})
	}
	last := &c.stages[len(c.stages)-1]
	last.instructions = append(last.instructions, in)
}

func (c *compiler) addGroup(i int, roots []formula.Expr) {
	var g group
	for number, s := range c.stages {
		if s.groups>>i&1 != 0 {
			g.stages = append(g.stages, number)
		}
	}
	for _, e := range roots {
		g.outputs = append(g.outputs, output{c.graph.Class(e), c.columns[e], c.allocator.fresh(), c.graph.Node(e).Op == formula.OpInput})
	}
	c.groups = append(c.groups, g)
}

// An allocator gives each instruction a buffer. Results that another stage or the
// caller reads keep theirs. The rest share a few, which stay in the first-level cache.
type allocator struct {
	count   int
	kept    map[formula.Expr]bool
	pending map[formula.Expr]int // reads still to come
	shared  map[formula.Expr]int
	free    []int
}

func newAllocator(g *formula.Graph, order, roots []formula.Expr, keys map[formula.Expr]key) *allocator {
	a := &allocator{kept: map[formula.Expr]bool{}, pending: map[formula.Expr]int{}, shared: map[formula.Expr]int{}}
	for _, e := range roots {
		a.kept[e] = true
	}
	for _, e := range order {
		for _, arg := range g.Node(e).Operands {
			a.pending[arg]++
			a.kept[arg] = a.kept[arg] || keys[arg] != keys[e] || g.Reads(arg) == 0
		}
	}
	return a
}

func (a *allocator) fresh() int {
	a.count++
	return a.count - 1
}

// assign returns the buffer for e. It is never an operand's, which might be uniform.
func (a *allocator) assign(e formula.Expr, operands []formula.Expr) (buffer int) {
	if last := len(a.free) - 1; a.kept[e] || last < 0 {
		buffer = a.fresh()
	} else {
		buffer, a.free = a.free[last], a.free[:last]
	}
	if !a.kept[e] {
		a.shared[e] = buffer
	}
	for _, arg := range operands {
		a.pending[arg]--
		if b, ok := a.shared[arg]; ok && a.pending[arg] == 0 {
			a.free = append(a.free, b)
		}
	}
	return buffer
}
