package tablefile

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/hdf5"
	"example.org/costogo/solver"
)

// A column is one of a table's arrays of floats.
type column struct {
	name   string
	absent float64 // what the file holds for a table that lacks it
	in     func(t *solver.Table) *[]float64
}

const statusName = "status"

// optionalColumns are in a file only if its tables have them. Their names are no
// identifiers, so that no state can have them.
var optionalColumns = []column{
	{"level-set", math.NaN(), func(t *solver.Table) *[]float64 { return &t.Margin }},
	{"continued-value", math.NaN(), func(t *solver.Table) *[]float64 { return &t.Continued }},
}

// iterateColumns returns the value and the law.
func iterateColumns(p *solver.Problem) []column {
	columns := []column{{"value", math.NaN(), func(t *solver.Table) *[]float64 { return &t.Value }}}
	for j, c := range p.Controls {
		columns = append(columns, column{"policy_" + c.Name, math.NaN(), func(t *solver.Table) *[]float64 {
			if j >= len(t.Policy) {
				return new([]float64)
			}
			return &t.Policy[j]
		}})
	}
	return columns
}

func tableColumns(p *solver.Problem, optional []column) []column {
	columns := append(iterateColumns(p), column{"error", math.Inf(1), func(t *solver.Table) *[]float64 { return &t.Error }})
	return append(columns, optional...)
}

// A layer is the datasets of one group: a table on a grid, or a stack of them along a leading axis.
type layer struct {
	path    string // of the group
	grid    grid.Grid
	stack   string // the name of the leading axis, if there is one
	depth   int    // its length
	columns []column

	counter *hdf5.Dataset   // the leading axis's scale
	floats  []*hdf5.Dataset // one for each column
	status  *hdf5.Dataset   // nil in a stack of iterates
	created *group          // nil in a file that is only read
}

// tableLayer describes the tables of p on g.
func tableLayer(path string, p *solver.Problem, g grid.Grid, optional []column) *layer {
	l := &layer{path: path, grid: g, columns: tableColumns(p, optional)}
	if p.Horizon > 0 {
		l.stack, l.depth = stepAxis, p.Horizon
	}
	return l
}

// lead puts n before the numbers if the layer has a leading axis.
func (l *layer) lead(n int, numbers []int) []int {
	if l.stack == "" {
		return numbers
	}
	return append([]int{n}, numbers...)
}

func (l *layer) shape() []int { return l.lead(l.depth, l.grid.Shape()) }

// create adds the layer's datasets to f, with their scales.
func (l *layer) create(f *hdf5.File, p *solver.Problem) error {
	l.created = newGroup(f, l.path)
	l.created.grows = l.stack == iterationAxis // the number of iterates is not known ahead
	scales, err := l.createScales(f, p)
	if err != nil {
		return err
	}
	for _, c := range l.columns {
		d, err := addArray(l.created, c.name, l.shape(), c.absent, scales)
		if err != nil {
			return err
		}
		l.floats = append(l.floats, d)
	}
	if l.stack == iterationAxis {
		return nil
	}
	if l.status, err = addArray(l.created, statusName, l.shape(), solver.Status(0), scales); err != nil {
		return err
	}
	return errors.Join( // as the CF conventions describe flags
		hdf5.SetNumbers(f, l.path+statusName, "flag_masks",
			solver.AtGoal, solver.Infeasible, solver.Undecided, solver.AtLimit, solver.NearEdge, solver.Rough),
		f.SetText(l.path+statusName, "flag_meanings", "goal infeasible undecided at_limit near_edge rough"),
	)
}

func (l *layer) createScales(f *hdf5.File, p *solver.Problem) ([]*hdf5.Dataset, error) {
	var (
		scales []*hdf5.Dataset
		err    error
	)
	if l.stack != "" {
		if l.counter, err = addScale(l.created, l.stack, count(0, l.depth)); err != nil {
			return nil, err
		}
		scales = append(scales, l.counter)
	}
	for d, axis := range l.grid {
		name := p.States[d].Name
		scale, err := addScale(l.created, name, axis.Nodes())
		if err == nil {
			err = f.SetText(l.path+name, "edge", axis.Edge().String())
		}
		if err == nil && axis.Edge() == grid.Wrap {
			err = hdf5.SetNumbers(f, l.path+name, "period", axis.Max()-axis.Min())
		}
		if err != nil {
			return nil, err
		}
		scales = append(scales, scale)
	}
	return scales, nil
}

// open finds the layer's datasets in f.
func (l *layer) open(f *hdf5.File) (err error) {
	l.floats = make([]*hdf5.Dataset, len(l.columns))
	for i, c := range l.columns {
		if l.floats[i], err = openShaped(f, l.path+c.name, l.shape()); err != nil {
			return err
		}
	}
	l.status, err = openShaped(f, l.path+statusName, l.shape())
	return err
}

func openShaped(f *hdf5.File, path string, shape []int) (*hdf5.Dataset, error) {
	d, err := f.Dataset(path)
	if err == nil && !slices.Equal(d.Shape(), shape) {
		err = fmt.Errorf("%s has the shape %v, but its axes have %v", path, d.Shape(), shape)
	}
	return d, err
}

// write fills the window w at steps k, k+1, … from each table, where it begins at the node at.
func (l *layer) write(k int, w grid.Window, at []int, tables ...*solver.Table) error {
	transfer := hdf5.Transfer{
		Shape:       l.lead(len(tables), w.Shape),
		FileStart:   l.lead(k, w.Start),
		MemoryShape: l.lead(len(tables), tables[0].Grid.Shape()),
		MemoryStart: l.lead(0, at),
	}
	for i, c := range l.columns {
		if err := writeJoined(l.floats[i], transfer, tables, c.in); err != nil {
			return err
		}
	}
	return writeJoined(l.status, transfer, tables, func(t *solver.Table) *[]solver.Status { return &t.Status })
}

func writeJoined[T hdf5.Number](d *hdf5.Dataset, transfer hdf5.Transfer, tables []*solver.Table, in func(*solver.Table) *[]T) error {
	data := slices.Clip(*in(tables[0]))
	if d == nil || data == nil {
		return nil
	}
	for _, t := range tables[1:] {
		data = append(data, *in(t)...)
	}
	return hdf5.Write(d, data, transfer)
}

// read copies the window w of that many steps from k into t, where it begins at the node at.
func (l *layer) read(k, steps int, w grid.Window, t *solver.Table, at []int) error {
	transfer := hdf5.Transfer{
		Shape:       l.lead(steps, w.Shape),
		FileStart:   l.lead(k, w.Start),
		MemoryShape: l.lead(steps, t.Grid.Shape()),
		MemoryStart: l.lead(0, at),
	}
	for i, c := range l.columns {
		if err := hdf5.Read(l.floats[i], *c.in(t), transfer); err != nil {
			return err
		}
	}
	return hdf5.Read(l.status, t.Status, transfer)
}
