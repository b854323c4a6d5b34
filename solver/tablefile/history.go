package tablefile

import (
	"errors"
	"fmt"
	"slices"

	"example.org/costogo/internal/hdf5"
	"example.org/costogo/solver"
)

func writeHistory(f *hdf5.File, history []solver.Record) error {
	n := len(history)
	if n == 0 {
		return nil
	}
	residuals, sweeps, decreases := make([]float64, n), make([]int64, n), make([]float64, n)
	for i, r := range history {
		residuals[i], sweeps[i], decreases[i] = r.Residual, int64(r.Sweeps), r.Decrease
	}
	g := newGroup(f, historyGroup)
	scale, err := addScale(g, iterationAxis, count(1, n))
	if err == nil {
		_, err = addList(g, "residual", residuals, scale)
	}
	if err == nil {
		_, err = addList(g, "sweeps", sweeps, scale)
	}
	if err == nil {
		_, err = addList(g, "decrease", decreases, scale)
	}
	return err
}

func readHistory(f *hdf5.File) ([]solver.Record, error) {
	if found, err := f.Has(historyGroup + iterationAxis); !found {
		return nil, err
	}
	var lists [3][]float64
	for i, name := range []string{"residual", "sweeps", "decrease"} {
		var err error
		if lists[i], err = readList(f, historyGroup+name); err != nil {
			return nil, err
		}
		if len(lists[i]) != len(lists[0]) {
			return nil, errors.New("the lists of its history differ in length")
		}
	}
	history := make([]solver.Record, len(lists[0]))
	for i := range history {
		history[i] = solver.Record{Residual: lists[0][i], Sweeps: int(lists[1][i]), Decrease: lists[2][i]}
	}
	return history, nil
}

func readList(f *hdf5.File, path string) ([]float64, error) {
	d, err := f.Dataset(path)
	if err != nil {
		return nil, err
	}
	return d.Float64s()
}

// Observe stores V_i and v_i, on the working box, if the iterate is the last of its i.
// It is meant for [solver.Settings].Observe.
func (w *Writer) Observe(it solver.Iterate) error {
	if !it.Last {
		return nil
	}
	s := it.Solution
	if err := s.Validate(); err != nil {
		return err
	}
	if slices.ContainsFunc(s.Problem.States, func(x solver.State) bool { return x.Name == iterationAxis }) {
		return fmt.Errorf("iterates are stored along an axis named %q: give the state another name", iterationAxis)
	}
	table, err := s.Tables.Read(0, s.Box.Whole())
	if err != nil {
		return err
	}
	return w.do(func(f *hdf5.File) error {
		if err := w.growIterates(f, it); err != nil {
			return err
		}
		l := w.iterates
		return errors.Join(
			hdf5.Write(l.counter, count(it.I, 1), hdf5.Transfer{Shape: []int{1}, FileStart: []int{l.depth - 1}}),
			l.write(l.depth-1, s.Box.Whole(), make([]int, len(s.Box)), table),
		)
	})
}

// growIterates makes room for one more iterate. A recursion that starts anew replaces the last.
func (w *Writer) growIterates(f *hdf5.File, it solver.Iterate) error {
	l, again := w.iterates, it.I <= w.lastIterate
	w.lastIterate = it.I
	if l != nil && !again {
		l.depth++
		errs := []error{l.counter.Resize(l.depth)}
		for _, d := range l.floats {
			errs = append(errs, d.Resize(l.depth))
		}
		return errors.Join(errs...)
	}
	if l != nil {
		if err := l.created.remove(); err != nil {
			return err
		}
	}
	p := &it.Solution.Problem
	w.iterates = &layer{path: iteratesGroup, grid: it.Solution.Box, stack: iterationAxis, depth: 1, columns: iterateColumns(p)}
	return w.iterates.create(f, p)
}
