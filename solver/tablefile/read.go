package tablefile

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/hdf5"
	"example.org/costogo/solver"
	"example.org/costogo/solver/problemfile"
)

// The errors of this package wrap these, where they apply.
var (
	ErrForeign = errors.New("not a table that costogo wrote")
	ErrDamaged = errors.New("damaged")
	ErrInUse   = hdf5.ErrInUse
)

// A File is an open table file. It is safe for concurrent use.
type File struct {
	// Solution reads its tables from the file as they are needed, so it serves until [File.Close].
	// It has the plant if the file has the problem's text.
	Solution *solver.Solution
	Origin   Origin
	// Iterates is the number of V_i that the file keeps.
	Iterates int

	path string
	file *hdf5.File
}

// Is reports whether the file at path is HDF5, and so a table rather than a problem file.
func Is(path string) bool { return hdf5.Is(path) }

// Recognize returns nil if costogo wrote the file at path, in whichever version of the format.
func Recognize(path string) error {
	f, err := openMarked(path)
	if err != nil {
		return err
	}
	return f.Close()
}

// Open opens a table file, and reads all but its tables.
func Open(path string) (*File, error) {
	f, err := openMarked(path)
	if err != nil {
		return nil, err
	}
	if err := f.load(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

func (f *File) damaged(cause error) error {
	return fmt.Errorf("%s is %w (%w): restore it from a copy, or solve again", f.path, ErrDamaged, cause)
}

func openMarked(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is %w: it is a folder, a pipe or a device", path, ErrForeign)
	}
	// The system says best why a file cannot be opened at all.
	plain, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := plain.Close(); err != nil || !hdf5.Is(path) {
		return nil, fmt.Errorf("%s is %w: it is not an HDF5 file", path, ErrForeign)
	}
	f := &File{path: path}
	if f.file, err = hdf5.Open(path); errors.Is(err, ErrInUse) {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	} else if err != nil {
		return nil, f.damaged(err)
	}
	isMarked, err := f.file.HasAttribute(hdf5.Root, "program")
	if err != nil {
		return nil, errors.Join(f.damaged(err), f.Close())
	}
	// netCDF's libraries sign the files that they make, into which xarray copies a table's attributes.
	if rewritten, _ := f.file.HasAttribute(hdf5.Root, "_NCProperties"); isMarked && rewritten {
		return nil, errors.Join(fmt.Errorf("%s is %w: xarray or netCDF saved it. Use the original, or grade this copy against it", path, ErrForeign), f.Close())
	}
	if mark, _ := f.file.Text(hdf5.Root, "program"); mark != program {
		return nil, errors.Join(fmt.Errorf("%s is HDF5, but %w", path, ErrForeign), f.Close())
	}
	return f, nil
}

func (f *File) load() error {
	version, err := f.file.Number(hdf5.Root, "format_version")
	if err == nil && version != FormatVersion {
		return fmt.Errorf("%s has format version %g, and this costogo reads version %d: use a newer costogo", f.path, version, FormatVersion)
	}
	if err == nil {
		f.Solution, f.Origin, err = readAttributes(f.file)
	}
	if err == nil {
		f.Solution.History, err = readHistory(f.file)
	}
	if err == nil {
		err = f.openTables()
	}
	if err == nil {
		f.Iterates, err = countIterates(f.file)
	}
	if err != nil {
		return f.damaged(err)
	}
	return f.restorePlant()
}

func (f *File) openTables() error {
	s := f.Solution
	inner, err := readGrid(f.file, rootGroup, &s.Problem)
	if err != nil {
		return err
	}
	s.Box, s.Range = inner, inner.Whole()
	wider, err := f.file.Has(workingGroup + "value")
	if wider {
		s.Box, err = readGrid(f.file, workingGroup, &s.Problem)
	}
	if err != nil {
		return err
	}
	for d, axis := range inner {
		nodes := s.Box[d].Nodes()
		first := slices.Index(nodes, axis.Min())
		if first < 0 || !slices.Equal(axis.Nodes(), nodes[first:min(first+axis.Len(), len(nodes))]) {
			return fmt.Errorf("the nodes of %s are not among those of the working box", s.Problem.States[d].Name)
		}
		s.Range.Start[d] = first
	}
	var optional []column
	for _, c := range optionalColumns {
		has, err := f.file.Has(c.name)
		if err != nil {
			return err
		}
		if has {
			optional = append(optional, c)
		}
	}
	t := newTables(s, optional)
	s.Tables = &source{file: f, tables: t}
	return t.each(func(l *layer) error { return l.open(f.file) })
}

func readGrid(f *hdf5.File, group string, p *solver.Problem) (grid.Grid, error) {
	g := make(grid.Grid, len(p.States))
	for d, state := range p.States {
		var err error
		if g[d], err = readAxis(f, group+state.Name); err != nil {
			return nil, err
		}
	}
	return g, nil
}

func readAxis(f *hdf5.File, path string) (grid.Axis, error) {
	nodes, err := readList(f, path)
	if err != nil {
		return grid.Axis{}, err
	}
	var edge grid.Edge
	name, err := f.Text(path, "edge")
	if err == nil {
		err = edge.UnmarshalText([]byte(name))
	}
	if err != nil {
		return grid.Axis{}, err
	}
	if edge != grid.Wrap {
		return grid.Uneven(nodes, edge)
	}
	period, err := f.Number(path, "period")
	if err != nil {
		return grid.Axis{}, err
	}
	return grid.Periodic(nodes, period)
}

func countIterates(f *hdf5.File) (int, error) {
	if found, err := f.Has(iteratesGroup + iterationAxis); !found {
		return 0, err
	}
	numbers, err := readList(f, iteratesGroup+iterationAxis)
	return len(numbers), err
}

// restorePlant compiles the stored text for its functions. The numbers stay those that were solved.
func (f *File) restorePlant() error {
	if f.Origin.Text == "" {
		return nil
	}
	parsed, err := problemfile.Parse(f.path, []byte(f.Origin.Text), f.Origin.Overrides)
	if err != nil {
		return fmt.Errorf("cannot restore the plant from the problem in %s: %w", f.path, err)
	}
	p, plant := &f.Solution.Problem, parsed.Problem
	p.Next, p.Cost, p.Constraints = plant.Next, plant.Cost, plant.Constraints
	p.Goal, p.TerminalCost, p.TerminalConstraints = plant.Goal, plant.TerminalCost, plant.TerminalConstraints
	f.Origin.Settings.StartValue, f.Origin.Settings.StartPolicy = parsed.Settings.StartValue, parsed.Settings.StartPolicy
	return nil
}

// Check reads every array in the file, and so tests every checksum. Other uses test only what they read.
func (f *File) Check() error {
	paths, err := f.file.Arrays()
	for _, path := range paths {
		if err == nil {
			err = readThrough(f.file, path)
		}
	}
	if err != nil {
		return f.damaged(err)
	}
	return nil
}

// readThrough reads a dataset a block at a time.
func readThrough(f *hdf5.File, path string) error {
	d, err := f.Dataset(path)
	if err != nil || len(d.Shape()) == 0 || slices.Contains(d.Shape(), 0) {
		return err
	}
	data := make([]float64, blockNodes)
	for _, block := range (grid.Window{Start: make([]int, len(d.Shape())), Shape: d.Shape()}).Blocks(blockNodes) {
		if err = hdf5.Read(d, data[:block.Len()], hdf5.Transfer{Shape: block.Shape, FileStart: block.Start}); err != nil {
			break
		}
	}
	return errors.Join(err, d.Close())
}
