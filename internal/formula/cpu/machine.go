package cpu

import (
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/vec"
)

// A Machine runs a program for one goroutine. It computes a node only if an input of the node has changed.
type Machine struct {
	program *Program
	memory  []float64
	column  [][]float64
	calls   []boundCall
	groups  []groupState
	ran     []int // for each stage, the epoch in which it last ran
	epoch   int   // counts the calls of Set
	n       int
}

type boundCall struct {
	evaluate formula.Evaluator
	in, out  [][]float64
}

type groupState struct {
	changed formula.Inputs // since the group last ran
	results [][]float64
}

// padded returns n zeros with room around them, which keeps what each goroutine writes on cache lines of its own.
func padded[T []float64 | groupState | int](n int) []T {
	const room = 16
	return make([]T, room+n+room)[room:][:n:n]
}

// NewMachine returns a machine for the program.
func (p *Program) NewMachine() *Machine {
	m := &Machine{
		program: p, memory: make([]float64, p.buffers*vec.Batch),
		column: padded[[]float64](p.columns), groups: padded[groupState](len(p.groups)), ran: padded[int](len(p.stages)),
	}
	for _, c := range p.constants {
		m.column[c.column] = vec.Uniform(c.value)
	}
	for _, c := range p.calls {
		m.calls = append(m.calls, boundCall{evaluate: c.Function.Bind(c.Shape), in: padded[[]float64](len(c.args))})
	}
	for i, g := range p.groups {
		m.groups[i].results = padded[[]float64](len(g.outputs))
	}
	return m
}

// Set gives the machine its inputs, as for a [formula.Evaluator]. They must not change before the next Set.
func (m *Machine) Set(in [][]float64, changed formula.Inputs, n int) {
	if n != m.n {
		m.n, changed = n, formula.AllInputs
	}
	m.epoch++
	for _, x := range m.program.inputs {
		m.column[x.column] = in[x.number]
	}
	for i := range m.groups {
		m.groups[i].changed |= changed
	}
}

// Run returns a column of n numbers for each output of a group. The caller does not change them.
func (m *Machine) Run(number int) [][]float64 {
	g, state := &m.program.groups[number], &m.groups[number]
	for _, i := range g.stages {
		if s := &m.program.stages[i]; s.class&state.changed != 0 && m.ran[i] != m.epoch {
			m.execute(s.instructions, state.changed)
			m.ran[i] = m.epoch
		}
	}
	for i, out := range g.outputs {
		if out.class&state.changed == 0 {
			continue
		}
		column := m.column[out.column]
		state.results[i] = column
		if out.isInput || len(column) < m.n {
			state.results[i] = m.buffer(out.buffer, m.n)
			vec.Copy(state.results[i], column)
		}
	}
	state.changed = 0
	return state.results
}

func (m *Machine) buffer(i, n int) []float64 { return m.memory[i*vec.Batch:][:n:vec.Batch] }

func (m *Machine) execute(instructions []instruction, changed formula.Inputs) {
	column := m.column
	for i := range instructions {
		in := &instructions[i]
		a, b, c, d := column[in.args[0]], column[in.args[1]], column[in.args[2]], column[in.args[3]]
		dst := m.buffer(in.buffer, max(len(a), len(b), len(c), len(d)))
		switch {
		case in.binary != nil:
			in.binary(dst, a, b)
		case in.ternary != nil:
			in.ternary(dst, a, b, c)
		case in.unary != nil:
			in.unary(dst, a)
		case in.lookup != nil:
			in.lookup.AtEach(dst, [...][]float64{a, b, c, d})
		case in.result < 0:
			m.call(in.call, changed)
		default:
			dst = m.buffer(in.buffer, m.n)
			copy(dst, m.calls[in.call].out[in.result])
		}
		column[in.column] = dst
	}
}

// call runs an opaque function, and tells it which of its arguments have changed.
func (m *Machine) call(number int, changed formula.Inputs) {
	c, bound := &m.program.calls[number], &m.calls[number]
	var own formula.Inputs
	for i, column := range c.args {
		bound.in[i] = m.column[column]
		if c.classes[i]&changed != 0 {
			own |= 1 << i
		}
	}
	if changed == formula.AllInputs {
		own = changed
	}
	bound.out = bound.evaluate(bound.in, own, m.n)
}
