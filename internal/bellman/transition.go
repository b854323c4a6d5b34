package bellman

import (
	"math"
	"slices"
	"sync"

	"example.org/costogo/grid"
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/formula/cpu"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// programs holds the compiled graphs of an operator, each made when it is first needed.
type programs [programCount]func() *cpu.Program

const (
	stepProgram = iota
	lastStepProgram
	stateProgram // of the batch's own states
	programCount
)

// The groups of outputs. A step computes only those that it needs, and the state program has the first three.
const (
	settledGroup = iota
	confinedGroup
	beyondGroup
	moveGroup
	eventGroup
	outcomeGroup
)

func newPrograms(T *Operator) *programs {
	step := func(last bool) func() *cpu.Program {
		return sync.OnceValue(func() *cpu.Program {
			g := T.Plant.NewGraph(T.Layout)
			s := g.Step(last, T.Scheme.Ghosts)
			y := g.Confine(s.Successor)
			if T.Plant.Goal != nil || len(T.Plant.StateConstraints()) > 0 { // the rule for open edges sees the state that they see
				y = s.Next
			}
			return cpu.Compile(&g.Graph, s.Next, g.Confine(s.Successor), T.beyondGraph(g, y), append(s.Successor, s.Stage),
				[]formula.Expr{s.Event, s.Ended, s.Margin, s.Violation}, []formula.Expr{s.Cost, s.Weight, s.Inadmissible, s.Terminal})
		})
	}
	return &programs{step(false), step(true), sync.OnceValue(func() *cpu.Program {
		g := T.Plant.NewGraph(T.Layout)
		return cpu.Compile(&g.Graph, g.Settle(g.X), g.Confine(g.X), T.beyondGraph(g, g.Confine(g.X)))
	})}
}

// run gives a program the present inputs.
func (w *Workspace) run(program int, changed formula.Inputs) {
	if w.machines[program] == nil {
		w.machines[program] = w.T.programs[program]().NewMachine()
	}
	w.machine = w.machines[program]
	w.machine.Set(w.in, changed, w.N)
}

// settled returns the machine's state after wraps and clamps.
func (w *Workspace) settled() [][]float64 {
	if w.T.unsnapped {
		return w.machine.Run(confinedGroup)
	}
	return w.machine.Run(settledGroup)
}

// A Transition is a [plant.Step] in every lane, placed on the mesh: it is worth Cost + Weight·V(Position).
// Its columns are not to be changed, and Weight may be uniform.
type Transition struct {
	Cost, Weight []float64
	Position     [][]float64 // in the layout, after the rule of [Beyond]
	Located      [][]float64 // and before it, clamped to the box

	Stage, Ended, Inadmissible []float64
	Violation                  []float64 // set only if the plant has constraints

	machine          *cpu.Machine
	eventful         bool // whether margin is set, and Ended or Inadmissible may hold a 1
	margin, terminal []float64
	continuation
	outside, nan []bool // for each axis, whether some lane is
	reads        []formula.Inputs
	discount     []float64
	conditional  bool // whether a step inside the box can have an event, or a margin that matters
}

var noFlags = vec.Column()

func newTransition(p *plant.Plant) Transition {
	n := len(p.States)
	t := Transition{
		Located: vec.Columns(n), continuation: newContinuation(n), outside: make([]bool, n), nan: make([]bool, n), discount: vec.Uniform(p.Gamma()),
		conditional: p.Goal != nil || len(p.Constraints) > 0 || p.Horizon > 0 && p.HasEdge(grid.Wall),
	}
	for d := 0; d < n && p.Next != nil; d++ {
		t.reads = append(t.reads, p.Next.Reads(d))
	}
	return t
}

// step sets the transition from the present inputs.
func (w *Workspace) step() {
	program, changed, n := stepProgram, w.changed, len(w.X)
	if w.T.IsLast() {
		program = lastStepProgram
	}
	w.run(program, changed)
	w.changed = 0
	move := w.machine.Run(moveGroup)
	undefined, outside := !(vec.Greatest(move[n]) < stencil.Finite), false
	for d, y := range move[:n] {
		if changed == formula.AllInputs || changed&w.reads[d] != 0 {
			w.locate(d, y)
		}
		undefined = undefined || w.nan[d]
		outside = outside || w.outside[d]
	}
	w.Stage, w.Cost, w.Weight, w.Position = move[n], move[n], w.discount, w.Located
	w.Ended, w.Inadmissible, w.projection = noFlags[:w.N], noFlags[:w.N], nil
	w.eventful = undefined || outside || w.conditional || program == lastStepProgram
	if !w.eventful {
		return
	}

	events := w.machine.Run(eventGroup)
	w.Ended, w.margin, w.Violation = events[1], events[2], events[3]
	event := vec.Greatest(events[0])
	if undefined || !(event <= 0) {
		outcome := w.machine.Run(outcomeGroup)
		w.Cost, w.Weight, w.Inadmissible, w.terminal = outcome[0], outcome[1], outcome[2], outcome[3]
	}
	if undefined || math.IsNaN(event) {
		w.Check(func() error { return w.firstNaN(move) })
	}
	if program == stepProgram && w.leavesBox() {
		w.continueBeyond()
		w.forbidEscapes()
	}
}

func (w *Workspace) locate(d int, y []float64) {
	w.Located[d] = w.Located[d][:w.N]
	w.outside[d], w.nan[d] = w.T.Layout.Locate(d, w.Located[d], y)
	w.outside[d] = w.outside[d] && w.T.Plant.States[d].Edge != grid.Clamp
}

// firstNaN returns the error of the first lane whose NaN is a fault of the problem.
func (w *Workspace) firstNaN(move [][]float64) error {
	for lane, violation := range w.Violation {
		isNaN := math.IsNaN(violation) || slices.ContainsFunc(move, func(column []float64) bool { return math.IsNaN(column[lane]) })
		if !isNaN || w.Idle[lane] || violation > 0 {
			continue
		}
		if err := w.T.Plant.CheckStep(w.Point(lane)); err != nil {
			return err
		}
	}
	return nil
}

// Step takes one step of the true plant from the batch's states, and writes it to a row for each. draws may be nil without noise.
func (w *Workspace) Step(rows []plant.Transition, controls, draws [][]float64) {
	p := w.T.Plant
	vec.ToColumns(w.VaryControls(), controls)
	if len(p.Noises) > 0 {
		vec.ToColumns(w.vary(len(p.States)+len(p.Controls), len(p.Noises)), draws)
	}
	w.step()
	next := vec.Rows(len(rows), len(w.X))
	vec.ToRows(next, w.settled())
	for i := range rows {
		rows[i] = plant.Transition{Next: next[i], Cost: p.Published(w.Stage[i]), Done: w.Ended[i] == 1}
		rows[i].Feasible = w.Inadmissible[i] == 0 && p.Allows(controls[i]) && plant.AllFinite(next[i]...)
		if rows[i].Done {
			rows[i].Terminal = w.terminal[i]
		}
	}
}
