package candidate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/formula/cpu"
	"example.org/costogo/solver"
)

const (
	valueName = "value"
	stepName  = "k"
)

// A mapping says how the problem's states, value and controls come from a candidate's columns.
type mapping struct {
	states, controls []string
	hasHorizon       bool
	needsSteps       bool // the user has not said which step the rows are of
	formulas         map[string]columnFormula
}

type columnFormula struct {
	*cpu.Function
	reads []string
}

func newMapping(p *solver.Problem, texts map[string]string) (*mapping, error) {
	if p == nil || len(p.States) == 0 {
		return nil, errors.New("the problem is nil, or has no states")
	}
	m := &mapping{hasHorizon: p.Horizon > 0, formulas: map[string]columnFormula{}}
	for _, s := range p.States {
		m.states = append(m.states, s.Name)
	}
	for _, c := range p.Controls {
		m.controls = append(m.controls, c.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if !slices.Contains(m.targets(), name) {
			return nil, fmt.Errorf("there is a formula for %q, which is none of %s", name, listed(m.targets()))
		}
		var err error
		if m.formulas[name], err = compileColumn(texts[name]); err != nil {
			return nil, fmt.Errorf("the formula %s for %s: %w", excerpt(texts[name]), name, err)
		}
	}
	return m, nil
}

// compileColumn takes every name in a formula for a column.
func compileColumn(text string) (f columnFormula, err error) {
	graph := formula.NewGraph(formula.Shape{States: 1})
	_, err = graph.Parse(text, formula.Either, &formula.Scope{Resolve: func(name string) (formula.Term, bool) {
		isColumn := formula.CheckName(name) == nil
		if isColumn && !slices.Contains(f.reads, name) {
			f.reads = append(f.reads, name)
		}
		return formula.Term{Expr: graph.Input(0)}, isColumn
	}})
	if err == nil && len(f.reads) == 0 {
		err = errors.New("it names no column")
	}
	if err == nil {
		f.Function, err = cpu.Parse(text, f.reads)
	}
	return f, err
}

// targets returns the names of all that a candidate can give.
func (m *mapping) targets() []string {
	names := slices.Concat(m.states, []string{valueName}, m.controls)
	if m.hasHorizon {
		names = append(names, stepName)
	}
	return names
}

// sources returns the columns from which a target comes.
func (m *mapping) sources(target string) []string {
	if f, ok := m.formulas[target]; ok {
		return f.reads
	}
	return []string{target}
}

// stateColumns returns the columns that a file needs for its states.
func (m *mapping) stateColumns() (names []string) {
	for _, state := range m.states {
		for _, name := range m.sources(state) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// A lookup finds the arrays of a sheet under the names that the problem and the formulas use.
type lookup struct {
	*mapping
	sheet  sheet
	loaded map[int]array
}

func (m *mapping) lookIn(s sheet) *lookup { return &lookup{m, s, map[int]array{}} }

// named returns the first array that has one of the names.
func (l *lookup) named(names ...string) (a array, found bool, err error) {
	for _, name := range names {
		j, err := match(l.sheet.names(), name, l.targets())
		if err != nil {
			return a, false, err
		}
		if j < 0 {
			continue
		}
		if a, found = l.loaded[j]; !found {
			a, err = l.sheet[j].load()
			l.loaded[j] = a
		}
		return a, true, err
	}
	return a, false, nil
}

// aliases returns the names under which a target's own array may come; and those of
// an array that holds it along its last axis, with all that this holds.
func (m *mapping) aliases(name string) (own, bundles, members []string) {
	own = []string{name}
	switch {
	case slices.Contains(m.states, name):
		bundles, members = []string{"states"}, m.states
	case slices.Contains(m.controls, name):
		own = append(own, "policy_"+name)
		bundles, members = []string{"controls", "control", "policy", "actions", "action"}, m.controls
	case name == valueName:
		own = append(own, "values")
	case name == stepName && m.hasHorizon && !slices.Contains(m.targets(), "step"):
		own = append(own, "step") // as costogo simulate writes it
	}
	return own, slices.DeleteFunc(bundles, func(name string) bool { return slices.Contains(m.targets(), name) }), members
}

// spellings returns every name under which the targets may be read.
func (m *mapping) spellings(targets []string) (names []string) {
	for _, target := range targets {
		for _, source := range m.sources(target) {
			own, bundles, _ := m.aliases(source)
			names = slices.Concat(names, own, bundles)
		}
	}
	return names
}

// find returns the array for a name. States and controls may also come together, along the last axis of one array.
func (l *lookup) find(name string) (array, bool, error) {
	own, bundles, members := l.aliases(name)
	if a, found, err := l.named(own...); found || err != nil {
		return a, found, err
	}
	all, found, err := l.named(bundles...)
	if !found || err != nil {
		return all, false, err
	}
	a, fits := all.component(slices.Index(members, name), len(members))
	if !fits {
		return a, false, fmt.Errorf("the array of %s has the shape %v; its last axis must hold %s", bundles[0], all.shape, listed(members))
	}
	return a, true, nil
}
