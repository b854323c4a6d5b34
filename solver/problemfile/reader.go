package problemfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/formula/cpu"
	"example.org/costogo/solver"
)

// The keys of each table.
var (
	topKeys = []string{
		"name", "cost", "reward", "discount", "equilibrium", "goal", "horizon", "terminal_cost", "terminal_reward",
		"constraints", "terminal_constraints",
	}
	headers     = []string{"state", "control", "noise", "define", "lookup", "time", "linear", "solver"}
	stateKeys   = []string{"name", "range", "points", "spacing", "values", "edge", "next", "rate"}
	controlKeys = []string{"name", "range", "points", "spacing", "values"}
	noiseKeys   = []string{"name", "values", "weights", "normal", "points"}
	timeKeys    = []string{"step", "method"}
	solverKeys  = []string{"interpolation", "refine", "sweeps", "start_value", "start_policy", "tolerance", "max_iterations"}
)

// A reader fills a File from its entries.
type reader struct {
	*File
	root                     *entry
	states, controls, noises []*entry

	graph    *formula.Graph
	scope    formula.Scope
	bindings map[string]*binding
	inputs   []string // their names, in order
	waiting  []string // the definitions being parsed
}

func (r *reader) read() {
	root := r.root.table(slices.Concat(topKeys, headers)...)
	r.states = root.get("state").tables(solver.MaxStates, stateKeys)
	r.controls = root.get("control").tables(solver.MaxControls, controlKeys)
	r.noises = root.get("noise").tables(solver.MaxNoises, noiseKeys)
	r.index("", root, 3)
	if name := root.get("name"); name != nil {
		r.Problem.Name = name.string()
	}
	r.declareNames()
	r.readLookups(root.get("lookup").table())
	r.Problem.Discount = r.readDiscount(root.get("discount"))
	r.readLinear(root.get("linear"))
	if r.Linear == nil || len(r.states) > 0 {
		r.readAxes()
		r.readPlant()
		r.readEnd()
		r.Problem.Constraints = r.readConstraints("constraints", func(e *entry) formula.Expr { return r.term(e, formula.Condition).Expr })
		r.readEquilibrium(root.get("equilibrium"))
		r.readSettings(root.get("solver").table(solverKeys...))
	}
	r.checkDefinitions(root.get("define"))
}

// index records the entries within e, some levels deep, under their dotted keys.
func (r *reader) index(prefix string, e *entry, levels int) {
	for i, item := range e.items {
		key := prefix + item.key
		if e.kind == unstable.Array {
			key = fmt.Sprint(prefix, i)
		}
		r.keys[key] = item
		if item.kind == unstable.Table && slices.Contains([]string{"state", "control", "noise"}, key) {
			key += ".0" // [state] stands for a single [[state]]
		}
		if levels > 1 && len(item.items) <= maxParts {
			r.index(key+".", item, levels-1)
		}
	}
}

func (r *reader) declareNames() {
	p := &r.Problem
	r.graph = formula.NewGraph(solver.Shape{States: len(r.states), Controls: len(r.controls), Noises: len(r.noises)})
	r.scope = formula.Scope{Resolve: r.resolve, Lookups: map[string]*formula.Lookup{}}
	r.bindings = map[string]*binding{}
	hasHorizon := r.root.get("horizon") != nil
	if hasHorizon {
		step := r.graph.Input(len(r.states) + len(r.controls) + len(r.noises))
		r.declare("k", span{}, &binding{what: "the step number of the horizon", term: formula.Term{Expr: step}})
	}
	for _, e := range r.states {
		p.States = append(p.States, solver.State{Name: r.declareInput(e)})
	}
	reserved := []string{"value", "error", "status", "history", "working"}
	for _, e := range r.controls {
		p.Controls = append(p.Controls, solver.Control{Name: r.declareInput(e)})
		reserved = append(reserved, "policy_"+e.get("name").text)
	}
	for _, e := range r.noises {
		p.Noises = append(p.Noises, solver.Noise{Name: r.declareInput(e)})
	}
	if hasHorizon {
		r.inputs = append(r.inputs, "k")
	}
	for _, e := range r.states {
		if name := e.get("name"); slices.Contains(reserved, name.text) {
			name.failf("the table file has its own use for the name %q: choose another for this state", name.text)
		}
	}
	r.declareDefinitions(r.root.get("define").table())
}

func (r *reader) readDiscount(e *entry) float64 {
	if e == nil {
		return 0
	}
	discount := r.number(e)
	if discount <= 0 || discount > 1 {
		e.failf("discount is %g, and must be above 0 and at most 1; leave it out for no discount", discount)
	}
	return discount
}

func (r *reader) compile(name string, e formula.Expr) solver.Function {
	return cpu.New(r.graph.Compile(formula.Output{Name: name, Expr: e}))
}

// readEnd reads the goal and the horizon, and what holds when a run ends there.
func (r *reader) readEnd() {
	p, root := &r.Problem, r.root
	goal, horizon := root.get("goal"), root.get("horizon")
	if goal != nil {
		p.Goal = r.compile("goal", r.graph.Margin(r.ofState(goal, formula.Condition)))
	}
	if horizon != nil && math.IsInf(r.extended(horizon), 1) {
		horizon.failf("for a run without end, leave horizon out")
	}
	p.Horizon = r.count(horizon, 1)

	cost, reward := root.get("terminal_cost"), root.get("terminal_reward")
	root.get("reward").excludes("write terminal_reward, with the sign of a reward", cost)
	cmp.Or(root.get("cost"), root.get("linear")).excludes("write terminal_cost, with the sign of a cost", reward)
	if e := cmp.Or(cost, reward); e != nil {
		if goal == nil && horizon == nil {
			e.failKeyf("%s is never charged, since no run ends: add a goal or a horizon", e.key)
		}
		expr := r.ofState(e, formula.Number)
		if goal != nil {
			expr = r.graph.Lenient(expr)
		}
		p.TerminalCost, r.keys["terminal_cost"] = r.compile(e.key, expr), e
	}

	if e := root.get("terminal_constraints"); e != nil && horizon == nil {
		e.failKeyf("terminal_constraints hold at the horizon: add one, or make them the goal")
	}
	p.TerminalConstraints = r.readConstraints("terminal_constraints", func(e *entry) formula.Expr { return r.ofState(e, formula.Condition) })
}

// readConstraints returns a function for each part of each condition under key.
func (r *reader) readConstraints(key string, parse func(*entry) formula.Expr) (functions []solver.Function) {
	var parts []formula.Output
	for i, e := range r.root.get(key).each() {
		for _, margin := range r.graph.Margins(parse(e)) {
			if len(parts) == maxParts {
				e.failf("there are more than %d %s, which is the limit", maxParts, key)
			}
			r.keys[fmt.Sprint(key, ".", len(parts))] = e
			parts = append(parts, formula.Output{Name: fmt.Sprintf("entry %d of %s", i+1, key), Expr: margin})
		}
	}
	for _, part := range parts {
		functions = append(functions, cpu.New(r.graph.Compile(part)))
	}
	return functions
}

func (r *reader) readEquilibrium(table *entry) {
	if table == nil {
		return
	}
	names := r.inputs[:len(r.states)+len(r.controls)]
	if table.kind != unstable.Table {
		table.failf("equilibrium gives values by name, as in equilibrium = { %s = 1 }", names[0])
	}
	r.Problem.Equilibrium = make([]float64, len(names))
	for _, e := range table.items {
		i := slices.Index(names, e.key)
		if i < 0 {
			e.failKeyf("%q is neither a state nor a control: %s", e.key, adviseKey(e.key, names))
		}
		r.Problem.Equilibrium[i] = r.number(e)
	}
}

func (r *reader) readSettings(table *entry) {
	s := &r.Settings
	if e := table.get("interpolation"); e != nil {
		if err := s.Interpolation.UnmarshalText([]byte(e.string())); err != nil {
			e.failf("%v", err)
		}
	}
	s.Refine = table.get("refine").bool()
	s.Tolerance = r.positive(table.get("tolerance"))
	s.MaxIterations = r.count(table.get("max_iterations"), 1)
	if e := table.get("sweeps"); e != nil && e.text != "auto" {
		s.Sweeps = r.readSweeps(e)
	}
	if e := table.get("start_value"); e != nil {
		s.StartValue = r.compile(e.key, r.ofState(e, formula.Number))
	}
	if e := table.get("start_policy"); e != nil {
		if len(e.each()) != len(r.controls) {
			e.failf("start_policy needs a formula for each control, %d in all, and has %d", len(r.controls), len(e.each()))
		}
		var law []formula.Output
		for i, item := range e.each() {
			law = append(law, formula.Output{Name: "start_policy of " + r.Problem.Controls[i].Name, Expr: r.ofState(item, formula.Number)})
		}
		s.StartPolicy = cpu.New(r.graph.Compile(law...))
	}
}

func (r *reader) readSweeps(e *entry) (sweeps []int) {
	if len(e.each()) == 0 {
		e.failf(`sweeps is empty: give a number, a list of numbers, inf or "auto"`)
	}
	for _, item := range e.each() {
		if math.IsInf(r.extended(item), 1) {
			sweeps = append(sweeps, solver.Unlimited)
		} else {
			sweeps = append(sweeps, r.count(item, 0))
		}
	}
	return sweeps
}
