package formula

import (
	"cmp"
	"slices"

	"example.org/costogo/internal/vec"
	"example.org/costogo/solver"
)

// A program computes some nodes on batches of points. Each node has a column:
// as long as the batch or, if all its operands are uniform, vec.Lanes long.
type program struct {
	columns   int
	buffers   int // of vec.Batch numbers each
	constants []constant
	inputs    []input
	stages    []stage
	outputs   []output
}

type constant struct {
	column int
	value  float64
}

type input struct{ column, number int }

// A stage holds the instructions of one class, which run or rest together.
type stage struct {
	class        solver.Inputs
	instructions []instruction
}

type instruction struct {
	kernel
	column, buffer int
	args           [maxArgs]int // columns, repeated to fill the array
}

type output struct {
	class          solver.Inputs
	column, buffer int  // the buffer is for widening a uniform column
	borrowed       bool // the column is an input, which the caller may overwrite
}

// A kernel sets dst from operands that are as long, or uniform. One field is set.
type kernel struct {
	unary   func(dst, a []float64)
	binary  func(dst, a, b []float64)
	ternary func(dst, a, b, c []float64)
	lookup  *Lookup
}

var kernels = [opCount]kernel{
	opNeg: {unary: vec.Neg}, opAbs: {unary: vec.Abs}, opFloor: {unary: vec.Floor}, opSqrt: {unary: vec.Sqrt},
	opSin: {unary: vec.Sin}, opCos: {unary: vec.Cos}, opExp: {unary: vec.Exp}, opLog: {unary: vec.Log},
	opAdd: {binary: vec.Add}, opSub: {binary: vec.Sub}, opMul: {binary: vec.Mul}, opDiv: {binary: vec.Div},
	opMin: {binary: vec.Min}, opMax: {binary: vec.Max},
	opLess: {binary: vec.Less}, opLessEq: {binary: vec.LessEq}, opEqual: {binary: vec.Equal}, opGap: {binary: vec.Sub},
	opMulAdd: {ternary: vec.MulAdd}, opSelect: {ternary: vec.Select},
}

// kernelOf returns the vector kernel of n, or else a loop over its meaning.
func kernelOf(n *node) kernel {
	switch k, m := kernels[n.op], meanings[n.op]; {
	case k.unary != nil || k.binary != nil || k.ternary != nil:
		return k
	case m.unary != nil:
		return kernel{unary: func(dst, a []float64) {
			for i, x := range a {
				dst[i] = m.unary(x)
			}
		}}
	case m.binary != nil:
		return kernel{binary: func(dst, a, b []float64) {
			ma, mb := laneMask(a), laneMask(b)
			for i := range dst {
				dst[i] = m.binary(a[i&ma], b[i&mb])
			}
		}}
	}
	return kernel{lookup: n.lookup}
}

// laneMask keeps an index within a uniform column.
func laneMask(column []float64) int {
	if len(column) == vec.Lanes {
		return vec.Lanes - 1
	}
	return -1
}

// lower translates roots into a program.
func (g *Graph) lower(roots []Expr) *program {
	// A class is a superset of its operands' classes, so this order too has operands first.
	order := g.order(roots)
	slices.SortStableFunc(order, func(a, b Expr) int { return cmp.Compare(g.stageKey(a), g.stageKey(b)) })
	p := &program{columns: len(order)}
	columns, buffers := map[Expr]int{}, g.newAllocator(roots)
	for column, e := range order {
		columns[e] = column
		switch n := &g.nodes[e]; n.op {
		case opConst:
			value, _ := g.Value(e)
			p.constants = append(p.constants, constant{column, value})
		case opInput:
			p.inputs = append(p.inputs, input{column, int(n.bits)})
		default:
			in := instruction{kernel: kernelOf(n), column: column, buffer: buffers.assign(e)}
			for i := range in.args {
				in.args[i] = columns[n.args[i%int(n.arity)]]
			}
			p.add(g.class(e), in)
		}
	}
	for _, e := range roots {
		p.outputs = append(p.outputs, output{g.class(e), columns[e], buffers.fresh(), g.nodes[e].op == opInput})
	}
	p.buffers = buffers.count
	return p
}

// stageKey orders the classes, with nodes that read nothing first.
func (g *Graph) stageKey(e Expr) solver.Inputs {
	if g.reads[e] == 0 {
		return 0
	}
	return g.class(e)
}

func (p *program) add(class solver.Inputs, in instruction) {
	if len(p.stages) == 0 || p.stages[len(p.stages)-1].class != class {
		p.stages = append(p.stages, stage{class: class})
	}
	last := &p.stages[len(p.stages)-1]
	last.instructions = append(last.instructions, in)
}

// An allocator gives each instruction a buffer. Results that another stage or the
// caller reads keep theirs. The rest share a few, which stay in the first-level cache.
type allocator struct {
	*Graph
	count   int
	kept    map[Expr]bool
	pending map[Expr]int // reads still to come
	shared  map[Expr]int
	free    []int
}

func (g *Graph) newAllocator(roots []Expr) *allocator {
	a := &allocator{Graph: g, kept: map[Expr]bool{}, pending: g.uses(roots), shared: map[Expr]int{}}
	for _, e := range roots {
		a.kept[e] = true
	}
	for _, e := range g.order(roots) {
		for _, arg := range g.nodes[e].operands() {
			a.kept[arg] = a.kept[arg] || g.class(arg) != g.class(e)
		}
	}
	return a
}

func (a *allocator) fresh() int {
	a.count++
	return a.count - 1
}

// assign returns the buffer for e. It is never an operand's, which might be uniform.
func (a *allocator) assign(e Expr) (buffer int) {
	if last := len(a.free) - 1; a.kept[e] || last < 0 {
		buffer = a.fresh()
	} else {
		buffer, a.free = a.free[last], a.free[:last]
	}
	if !a.kept[e] {
		a.shared[e] = buffer
	}
	for _, arg := range a.nodes[e].operands() {
		a.pending[arg]--
		if b, ok := a.shared[arg]; ok && a.pending[arg] == 0 {
			a.free = append(a.free, b)
		}
	}
	return buffer
}

// A machine runs a program for one goroutine.
type machine struct {
	*program
	memory  []float64
	column  [][]float64
	results [][]float64
	n       int // of the last batch
}

func (p *program) newMachine() *machine {
	// The spare room keeps what each goroutine writes on cache lines of its own.
	const spare = 6
	headers := make([][]float64, spare+p.columns+len(p.outputs)+spare)[spare:]
	m := &machine{
		program: p,
		memory:  make([]float64, p.buffers*vec.Batch),
		column:  headers[:p.columns],
		results: headers[p.columns:][:len(p.outputs):len(p.outputs)],
	}
	for _, c := range p.constants {
		m.column[c.column] = vec.Uniform(c.value)
	}
	return m
}

func (m *machine) buffer(i, n int) []float64 { return m.memory[i*vec.Batch:][:n:vec.Batch] }

// run is a [solver.Evaluator].
func (m *machine) run(in [][]float64, changed solver.Inputs, n int) [][]float64 {
	if n != m.n {
		m.n, changed = n, solver.AllInputs
	}
	for _, x := range m.inputs {
		m.column[x.column] = in[x.number]
	}
	for _, s := range m.stages {
		if s.class&changed != 0 {
			m.execute(s.instructions)
		}
	}
	for i, out := range m.outputs {
		if out.class&changed == 0 {
			continue
		}
		column := m.column[out.column]
		if m.results[i] = column; out.borrowed || len(column) < n {
			m.results[i] = m.buffer(out.buffer, n)
			vec.Copy(m.results[i], column)
		}
	}
	return m.results
}

func (m *machine) execute(instructions []instruction) {
	column := m.column
	for i := range instructions {
		in := &instructions[i]
		a, b, c, d := column[in.args[0]], column[in.args[1]], column[in.args[2]], column[in.args[3]]
		dst := m.buffer(in.buffer, max(len(a), len(b), len(c), len(d)))
		column[in.column] = dst
		switch {
		case in.binary != nil:
			in.binary(dst, a, b)
		case in.ternary != nil:
			in.ternary(dst, a, b, c)
		case in.unary != nil:
			in.unary(dst, a)
		default:
			in.lookup.fill(dst, [maxArgs][]float64{a, b, c, d})
		}
	}
}

// fill is the kernel of a lookup.
func (l *Lookup) fill(dst []float64, args [maxArgs][]float64) {
	var places [vec.Lanes][maxArgs]place
	for from := 0; from < len(dst); from += vec.Lanes {
		for j, axis := range l.Axes {
			if from >= len(args[j]) {
				continue // uniform, and already placed
			}
			p := places[vec.Lanes-1][j]
			for i, x := range args[j][from : from+vec.Lanes] {
				// Neighbouring nodes mostly fall in the same cell.
				if low, high := axis[p.cell], axis[p.cell+1]; low <= x && x < high {
					p.t = (x - low) / (high - low)
				} else {
					p = find(axis, x)
				}
				places[i][j] = p
			}
		}
		for i := range places {
			dst[from+i] = l.blend(&places[i], 0, 0)
		}
	}
}
