package candidate

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// A frame turns the arrays of a sheet into columns of one length, with a row for each state.
type frame struct {
	*lookup
	like  array             // has the shape and the axes' names of an array with a number for each row
	known map[string]series // columns that are not read from the sheet
	axes  []string          // the states along that shape, if the rows are the nodes of a grid
	found outputs
	notes []string
}

// mostListed is the most rows that are given as [verify.Candidate.Listed], which takes several times the memory of the file.
const mostListed = 1 << 16

// list returns the answers of a file.
func (m *mapping) list(s sheet, table *solver.Solution) (*Source, error) {
	if len(s) > MaxColumns {
		return nil, fmt.Errorf("there are %d arrays; the limit is %d", len(s), MaxColumns)
	}
	f := &frame{lookup: m.lookIn(s), known: map[string]series{}}
	if err := f.nameBareArray(table); err != nil {
		return nil, err
	}
	if err := f.layOut(table); err != nil {
		return nil, err
	}
	states, err := f.all(m.states)
	if err != nil {
		return nil, err
	}
	for d, name := range m.states { // the other formulas may name a state that only a formula gives
		if _, found, _ := f.find(name); !found {
			f.known[name] = states[d]
		}
	}
	out, err := f.outputs()
	if err != nil {
		return nil, err
	}
	steps, err := f.steps()
	if err != nil {
		return nil, err
	}
	list := &verify.List{Len: f.like.size(), Rows: func(rows []int) (*verify.Answers, error) {
		a := out.answers(rows)
		a.States = rowsOf(states, rows)
		for i := 0; steps != nil && i < len(rows); i++ {
			a.Steps = append(a.Steps, int(steps[rows[i]]))
		}
		return a, nil
	}}
	if steps != nil {
		list.Step = func(row int) int { return int(steps[row]) }
	}
	c := verify.Candidate{List: list, Notes: append(f.notes, f.noteUnused()...), Unread: f.unread()}
	if list.Len <= mostListed {
		c.Listed, err = list.Rows(upTo(list.Len))
	}
	return &Source{Candidate: c}, err
}

// outputs are the columns of the value and of the controls. One of the two may be nil.
type outputs struct {
	value    series
	controls []series
}

func (o outputs) answers(rows []int) *verify.Answers {
	a := &verify.Answers{}
	if o.value != nil {
		a.Values = o.value(rows)
	}
	if o.controls != nil {
		a.Controls = rowsOf(o.controls, rows)
	}
	return a
}

// outputs returns the value and the controls, of which there must be at least one.
func (f *frame) outputs() (o outputs, err error) {
	o.value, err = f.target(valueName)
	if err != nil {
		return o, err
	}
	hasControl := false
	for _, name := range f.controls {
		_, found, err := f.find(name)
		if err != nil {
			return o, err
		}
		_, hasFormula := f.formulas[name]
		hasControl = hasControl || found || hasFormula
	}
	if o.value == nil && !hasControl {
		return o, f.lacks(slices.Concat([]string{valueName}, f.controls)...)
	}
	if hasControl {
		o.controls, err = f.all(f.controls)
	}
	f.found = o
	return o, err
}

func (f *frame) lacks(names ...string) error {
	return fmt.Errorf("nothing is named %s; there are %s. Rename one, or declare it, as with --column %s=NAME",
		strings.Join(names, " or "), listed(f.sheet.names()), names[0])
}

// steps returns the step of each row, or nil if there is no horizon or the rows do not say.
func (f *frame) steps() ([]int32, error) {
	if !f.hasHorizon {
		return nil, nil
	}
	if err := f.checkTimes(); err != nil {
		return nil, err
	}
	column, err := f.target(stepName)
	if column == nil || err != nil {
		return nil, err
	}
	steps := make([]int32, 0, f.like.size())
	part := make([]int, 0, mostListed)
	for len(steps) < cap(steps) {
		for part = part[:0]; len(part) < min(cap(part), cap(steps)-len(steps)); {
			part = append(part, len(steps)+len(part))
		}
		for _, k := range column(part) {
			if k != math.Trunc(k) || math.Abs(k) > solver.MaxHorizon {
				return nil, fmt.Errorf("the step k is %g; it must be a whole number, from 0", k)
			}
			steps = append(steps, int32(k))
		}
	}
	return steps, nil
}

// timeName matches the usual names of time, which may count steps or seconds.
var timeName = regexp.MustCompile(`(?i)^(t|times?|time.?steps?|steps|stages?|periods?)$`)

// checkTimes refuses rows whose step would be guessed although the file tells their time.
func (f *frame) checkTimes() error {
	if _, hasSteps, _ := f.find(stepName); hasSteps || f.formulas[stepName].reads != nil || !f.needsSteps {
		return nil
	}
	for _, e := range f.unused() {
		if !timeName.MatchString(e.name) {
			continue
		}
		// A leading axis gives the steps, which only decreasing times contradict.
		if a, err := e.load(); err == nil && (f.known[stepName] == nil || a.size() > 1 && a.at(0) > a.at(a.size()-1)) {
			return fmt.Errorf("%s may give the step: name it k if it counts the steps from 0; if not, remove it or give the step with --step", excerpt(e.name))
		}
	}
	return nil
}

// all returns the columns of targets that must be there.
func (f *frame) all(targets []string) (columns []series, err error) {
	for _, name := range targets {
		column, err := f.target(name)
		if err == nil && column == nil {
			err = f.lacks(name)
		}
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// target returns the column of a state, the value or a control, by its formula if it has one; or nil.
func (f *frame) target(name string) (series, error) {
	formula, hasFormula := f.formulas[name]
	if !hasFormula {
		return f.column(name)
	}
	var inputs []series
	for _, source := range formula.reads {
		column, err := f.column(source)
		if err == nil && column == nil {
			err = fmt.Errorf("the formula for %s names %q, but there are %s", name, source, listed(f.sheet.names()))
		}
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, column)
	}
	return func(rows []int) []float64 { return formula.Rows(rowsOf(inputs, rows)) }, nil
}

// column returns the array of that name, with a number for each row; or nil.
func (f *frame) column(name string) (series, error) {
	if column, ok := f.known[name]; ok {
		return column, nil
	}
	stored, found, err := f.find(name)
	if !found || err != nil {
		return nil, err
	}
	if name == stepName && stored.size() == 1 { // all rows are of one step
		return func(rows []int) []float64 { return slices.Repeat([]float64{stored.at(0)}, len(rows)) }, nil
	}
	want := f.like.squeezed()
	a, isNamed := stored.squeezed().alignedTo(want.names)
	if slices.Equal(a.shape, want.shape) || a.size() == want.size() && len(a.shape) <= 1 {
		return a.pick, nil
	}
	// A grid's axes can come in another order, as from meshgrid or Julia, as long as their lengths tell which.
	sorted := slices.Sorted(slices.Values(want.shape))
	if f.axes != nil && !isNamed && slices.Equal(slices.Sorted(slices.Values(a.shape)), sorted) && len(slices.Compact(sorted)) == len(want.shape) {
		order := make([]int, len(want.shape))
		for d, n := range want.shape {
			order[d] = slices.Index(a.shape, n)
		}
		f.notes = append(f.notes, fmt.Sprintf("The array %q has the shape %v, and is read transposed, as %v.", name, a.shape, want.shape))
		return a.transposed(order).pick, nil
	}
	if f.axes != nil {
		return nil, fmt.Errorf("%q has the shape %v, where the axes %s have %v. If it lies on other nodes, "+
			"save the coordinates of each state beside it, under the state's name", name, stored.shape, listed(f.axes), f.like.shape)
	}
	return nil, fmt.Errorf("%q has the shape %v, where the states call for %v", name, stored.shape, f.like.shape)
}
