//go:build cgo

package candidate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.org/costogo/internal/hdf5"
	"example.org/costogo/solver"
	"example.org/costogo/solver/tablefile"
	"example.org/costogo/verify"
)

// openHDF5 reads a costogo table or plain arrays. MATLAB stores an array with its axes in reverse.
func openHDF5(name string, fromMATLAB bool, table *solver.Solution, m *mapping, o Options) (*Source, error) {
	file, err := hdf5.Open(name)
	if errors.Is(err, hdf5.ErrInUse) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("the file is damaged or cut short: %w", err)
	}
	defer file.Close()
	if !errors.Is(tablefile.Recognize(name), tablefile.ErrForeign) {
		return openTable(name, table, m, o)
	}
	paths, err := file.Arrays()
	if err != nil {
		return nil, err
	}
	var s sheet
	for _, p := range paths {
		// Skip the contents of MATLAB's cells, and netCDF's placeholders for dimensions without coordinates.
		if mark, _ := file.Text(p, "NAME"); !strings.Contains(p, "#refs#") && !strings.HasPrefix(mark, "This is a netCDF dimension but not") {
			s = append(s, entry{name: p, load: func() (array, error) { return readDataset(file, p, fromMATLAB) }})
		}
	}
	broken, err := file.BrokenLinks()
	if err != nil {
		return nil, err
	}
	for _, p := range broken {
		s = append(s, entry{name: p, load: func() (array, error) {
			return array{}, fmt.Errorf("%s is a link to something that cannot be opened: put the file that it names beside this one", excerpt(p))
		}})
	}
	if len(s) == 0 {
		return nil, errors.New("the file holds no arrays of numbers")
	}
	s, err = m.resolveGroups(s, o.Group)
	if err != nil {
		return nil, err
	}
	return m.list(s, table)
}

func readDataset(file *hdf5.File, path string, fromMATLAB bool) (array, error) {
	dataset, err := file.Dataset(path)
	if err != nil {
		return array{}, err
	}
	defer dataset.Close() // one in a linked file is not closed with this file
	if _, err := countNumbers(dataset.Shape()); err != nil {
		return array{}, fmt.Errorf("%s: %w", excerpt(path), err)
	}
	a := newArray(dataset.Shape(), nil)
	err = dataset.CheckStorage()
	if err == nil {
		a.data, err = dataset.Float64s()
	}
	if err == nil {
		a.names, err = dataset.Dimensions()
	}
	if err == nil {
		err = unpack(file, path, a.data)
	}
	if fromMATLAB {
		a = a.reversed()
	}
	return a, err
}

// unpack applies the attributes by which netCDF's CF conventions mark missing numbers and pack the others.
func unpack(file *hdf5.File, path string, data []float64) error {
	packing := map[string]float64{"scale_factor": 1, "add_offset": 0, "_FillValue": math.NaN(), "missing_value": math.NaN()}
	for name := range packing {
		has, err := file.HasAttribute(path, name)
		if has {
			packing[name], err = file.Number(path, name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", excerpt(path), err)
		}
	}
	if has, _ := file.HasAttribute(path, "_Unsigned"); has {
		return fmt.Errorf("%s is packed into integers of the other signedness (_Unsigned): save it as floats", excerpt(path))
	}
	scale := packing["scale_factor"]
	offset := packing["add_offset"]
	fill := packing["_FillValue"]
	missing := packing["missing_value"]
	for i, x := range data {
		data[i] = x*scale + offset
		if x == fill || x == missing {
			data[i] = math.NaN()
		}
	}
	return nil
}

func openTable(name string, table *solver.Solution, m *mapping, o Options) (*Source, error) {
	if len(o.Columns) > 0 || o.Group != "" {
		return nil, errNoColumns
	}
	file, err := tablefile.Open(name)
	if err != nil {
		return nil, err
	}
	if s := file.Solution; !s.Converged && o.Stderr != nil {
		fmt.Fprintf(o.Stderr, "warning: the candidate %s has not converged (residual %.2g)\n", name, s.Residual)
	}
	if o.Step == verify.EveryStep && file.Solution.Steps() != table.Steps() { // their later steps do not correspond
		o.Step = 0
	}
	own, _ := newMapping(&file.Solution.Problem, nil) // only formulas can be at fault
	source := &Source{release: file.Close}
	if slices.Equal(own.states, m.states) && slices.Equal(own.controls, m.controls) {
		source.Candidate, err = verify.TableCandidate(file.Solution, o.Step)
	} else {
		err = fmt.Errorf("its states and controls are %s, where the reference has %s",
			listed(slices.Concat(own.states, own.controls)), listed(slices.Concat(m.states, m.controls)))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return source, nil
}
