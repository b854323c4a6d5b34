package candidate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.org/costogo/solver"
)

// bareName stands for the name of an array that has none.
const bareName = "array"

// nameBareArray interprets a single unnamed array. It holds the value at the table's nodes, or else a row for each
// state: the coordinates, and then the value, the controls or both.
func (f *frame) nameBareArray(table *solver.Solution) error {
	if len(f.sheet) != 1 || f.sheet[0].name != bareName && f.sheet[0].name != "arr_0" {
		return nil
	}
	a, err := f.sheet[0].load()
	if err != nil {
		return err
	}
	named := func(name string, a array) entry {
		return entry{name: name, load: func() (array, error) { return a, nil }}
	}
	f.sheet = sheet{named(valueName, a)}
	for target := range f.formulas {
		if slices.Contains(f.sources(target), bareName) {
			f.sheet[0].name = bareName
		}
	}
	shape := a.squeezed().shape
	nodes := table.Grid()
	if len(shape) != 2 || a.size()%nodes.Len() == 0 && slices.Contains(nodes.Shape(), shape[0]) {
		return nil
	}
	for _, names := range [][]string{
		slices.Concat(f.states, []string{valueName}),
		slices.Concat(f.states, []string{valueName}, f.controls),
		slices.Concat(f.states, f.controls),
	} {
		if len(names) == shape[1] {
			f.sheet = nil
			for j, name := range names {
				column, _ := a.squeezed().component(j, len(names))
				f.sheet = append(f.sheet, named(name, column))
			}
			f.notes = append(f.notes, fmt.Sprintf("The array's columns are read as %s.", listed(names)))
			break
		}
	}
	return nil
}

// layOut decides what the rows are: the entries of arrays that all have one shape; or the nodes of a
// grid, whose axes the sheet gives or, if it has no states at all, the table.
func (f *frame) layOut(table *solver.Solution) error {
	var largest array
	hasOutput := false
	for _, target := range f.targets() {
		for _, name := range f.sources(target) {
			a, found, err := f.find(name)
			if err != nil {
				return err
			}
			hasOutput = hasOutput || found && (target == valueName || slices.Contains(f.controls, target))
			if found && (largest.data == nil || a.size() > largest.size()) {
				largest = a
			}
		}
	}
	f.like = largest
	if !hasOutput {
		_, err := f.outputs() // it says what is missing
		return err
	}

	names := f.stateColumns() // the axes, which are the states themselves unless formulas make those of others
	if !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(f.states, name) }) {
		names = f.states
	}
	var axes []array
	var missing []string
	for _, name := range names {
		switch a, found, _ := f.find(name); {
		case !found:
			missing = append(missing, name)
		case a.size() == largest.size() || len(a.squeezed().shape) > 1:
			return nil
		default:
			axes = append(axes, a.squeezed())
		}
	}
	if axes == nil && slices.Equal(names, f.states) {
		for _, axis := range table.Grid() {
			axes = append(axes, vector(axis.Nodes()))
		}
		f.notes = append(f.notes, "The file has no states, so its numbers are taken to lie on the table's nodes.")
	} else if missing != nil {
		return f.lacks(missing[0])
	}
	if steps, found := f.stepAxis(axes, largest.size(), table.Problem.Horizon); found {
		names = slices.Concat([]string{stepName}, names)
		axes = slices.Concat([]array{steps}, axes)
	}
	return f.spread(names, axes, largest.size())
}

// stepAxis returns the leading axis of arrays that hold every step of a horizon, perhaps with the terminal cost.
func (f *frame) stepAxis(axes []array, size, horizon int) (array, bool) {
	if horizon == 0 {
		return array{}, false
	}
	if a, found, _ := f.find(stepName); found {
		return a.squeezed(), a.size() > 1
	}
	for _, axis := range axes {
		size /= max(axis.size(), 1)
	}
	if size != horizon && size != horizon+1 {
		return array{}, false
	}
	steps := make([]float64, size)
	for k := range steps {
		steps[k] = float64(k)
	}
	return vector(steps), true
}

// spread makes a row of each node of a grid, unless no array is that large.
func (f *frame) spread(names []string, axes []array, size int) error {
	shape := make([]int, len(axes))
	for d, axis := range axes {
		shape[d] = axis.size()
	}
	f.axes = names
	f.like = newArray(shape, nil)
	for d, axis := range axes { // a coordinate may lie along a dimension of another name
		f.like.names[d] = cmp.Or(strings.Join(axis.names, ""), names[d])
	}
	if count, err := countNumbers(shape); err != nil || count != size {
		if _, err := f.outputs(); err != nil { // it names the array that does not fit
			return err
		}
		return fmt.Errorf("the axes %s have the shape %v, which does not fit an array of %d numbers", listed(names), shape, size)
	}
	for d, axis := range axes {
		repeated := newArray(shape, axis.pick(upTo(shape[d])))
		clear(repeated.strides)
		repeated.strides[d] = 1
		f.known[names[d]] = repeated.pick
	}
	return nil
}
