package tablefile

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"example.org/costogo/grid"
	"example.org/costogo/internal/atomicfile"
	"example.org/costogo/internal/hdf5"
	"example.org/costogo/solver"
)

// Save writes s to path, in place of any file there.
func Save(path string, s *solver.Solution, origin Origin) error {
	w, err := Create(path, origin)
	if err != nil {
		return err
	}
	return w.Commit(s)
}

// A Writer is a table file in the making. As the [solver.Store] of a solve it keeps
// a long horizon out of memory, and [Writer.Observe] does the same for iterates.
// Nothing changes at its path before [Writer.Commit].
type Writer struct {
	path   string
	origin Origin

	mu    sync.Mutex
	err   error             // the first failure, or the end; nothing is written after it
	draft *atomicfile.Draft // made for the first write, so that a solve that is killed leaves nothing behind
	file  *hdf5.File        // in the draft
	busy  time.Duration

	outline solver.Solution // as of the last Reset
	tables  *tables
	waiting []*solver.Table // for the steps down to lowest, until they fill a chunk
	lowest  int

	iterates    *layer
	lastIterate int
}

// Create returns a writer for path, or says at once why nothing can be written there.
// The caller ends it with [Writer.Commit] or [Writer.Discard].
func Create(path string, origin Origin) (*Writer, error) {
	if err := atomicfile.Check(path); err != nil {
		return nil, err
	}
	return &Writer{path: path, origin: origin}, nil
}

// Busy returns the time that the writer has taken so far.
func (w *Writer) Busy() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.busy
}

// do runs f on the file, unless something has failed.
func (w *Writer) do(f func(file *hdf5.File) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	defer func(start time.Time) { w.busy += time.Since(start) }(time.Now())
	var err error
	if w.draft == nil {
		if w.draft, err = atomicfile.Create(w.path); err == nil {
			w.file, err = hdf5.Create(w.draft.Name())
		}
	}
	if err == nil {
		err = f(w.file)
	}
	w.err = atomicfile.Explain(w.path, err)
	return w.err
}

// Reset implements [solver.Store].
func (w *Writer) Reset(s *solver.Solution) error {
	return w.do(func(f *hdf5.File) error {
		old := w.tables
		w.outline, w.tables, w.waiting = solver.Solution{Problem: s.Problem, Box: s.Box, Range: s.Range}, nil, nil
		if err := checkNames(&s.Problem); err != nil || old == nil {
			return err
		}
		err := old.each(func(l *layer) error { return l.created.remove() })
		if err == nil && old.working != nil {
			err = f.Delete(workingGroup)
		}
		return err
	})
}

// checkNames refuses what HDF5 would take for a path. The library itself refuses a name that is used twice.
func checkNames(p *solver.Problem) error {
	var names []string
	for _, s := range p.States {
		names = append(names, s.Name)
	}
	for _, c := range tableColumns(p, nil) {
		names = append(names, c.name)
	}
	for _, name := range names {
		if name == "" || name == "." || strings.ContainsAny(name, "/\x00") {
			return fmt.Errorf("%q cannot name a dataset: give the state or control another name", name)
		}
	}
	return nil
}

// Write implements [solver.Store].
func (w *Writer) Write(k int, t *solver.Table) error {
	return w.do(func(f *hdf5.File) error {
		if err := w.createTables(f, t); err != nil {
			return err
		}
		if k != w.lowest-1 {
			if err := w.flush(); err != nil {
				return err
			}
		}
		w.waiting, w.lowest = append(w.waiting, t), k
		if stepsPerChunk := chunkShape(w.tables.root.shape())[0]; k%stepsPerChunk == 0 || len(w.waiting)*len(t.Value) >= chunkEntries {
			return w.flush()
		}
		return nil
	})
}

// createTables adds the datasets for tables like t, unless they are there.
func (w *Writer) createTables(f *hdf5.File, t *solver.Table) error {
	if w.tables != nil {
		return nil
	}
	w.tables = newTables(&w.outline, slices.DeleteFunc(slices.Clone(optionalColumns), func(c column) bool { return *c.in(t) == nil }))
	return w.tables.each(func(l *layer) error { return l.create(f, &w.outline.Problem) })
}

func (w *Writer) flush() error {
	waiting := w.waiting
	if w.waiting = nil; len(waiting) == 0 {
		return nil
	}
	slices.Reverse(waiting)
	return w.tables.write(w.lowest, w.tables.box.Whole(), waiting...)
}

// Read implements [solver.Source], until the writer ends.
func (w *Writer) Read(k int, window grid.Window) (t *solver.Table, err error) {
	err = w.do(func(*hdf5.File) error {
		if w.tables == nil {
			return errNoTables
		}
		if err := w.flush(); err != nil {
			return err
		}
		t, err = w.tables.read(k, 1, window)
		return err
	})
	return t, err
}

var errNoTables = errors.New("the solution has no tables")

// Commit writes what the file still lacks of s, puts it in its place, and ends the writer.
// If the writer was the store of s, its tables are from then on to be had from [Open].
func (w *Writer) Commit(s *solver.Solution) error {
	return w.commit(s, func() error { return w.draft.CloseAtomicallyReplace() })
}

// CommitAs is [Writer.Commit] to another path on the same file system. The writer's own stays as it was.
func (w *Writer) CommitAs(path string, s *solver.Solution) error {
	return w.commit(s, func() error { return w.draft.MoveTo(path) })
}

func (w *Writer) commit(s *solver.Solution, publish func() error) error {
	defer w.Discard()
	if err := s.Validate(); err != nil {
		return err
	}
	if s.Tables != solver.Source(w) {
		if err := w.copyTables(s); err != nil {
			return err
		}
	}
	return w.do(func(f *hdf5.File) error {
		if w.tables == nil || w.lowest != 0 {
			return errNoTables
		}
		for _, step := range []func() error{
			w.flush,
			func() error { return writeHistory(f, s.History) },
			func() error { return writeAttributes(f, s, w.origin) },
			f.Close,
			publish,
		} {
			if err := step(); err != nil {
				return err
			}
		}
		w.file = nil
		return nil
	})
}

// copyTables gives small tables to [Writer.Write], which gathers them into chunks, and copies large ones a block at a time.
func (w *Writer) copyTables(s *solver.Solution) error {
	if err := w.Reset(s); err != nil {
		return err
	}
	for k := s.Steps() - 1; k >= 0; k-- {
		for _, block := range s.Box.Whole().Blocks(blockNodes) {
			t, err := s.Tables.Read(k, block)
			switch {
			case err != nil:
			case block.Len() == s.Box.Len():
				err = w.Write(k, t)
			default:
				err = w.do(func(f *hdf5.File) error {
					w.lowest = k
					if err := w.createTables(f, t); err != nil {
						return err
					}
					return w.tables.write(k, block, t)
				})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Discard ends the writer, and removes what it has written unless that was committed.
func (w *Writer) Discard() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file != nil && w.err == nil { // see Close for why not after a failure
		_ = w.file.Close()
	}
	if w.draft != nil {
		w.draft.Discard()
	}
	w.draft, w.file, w.err = nil, nil, atomicfile.Explain(w.path, os.ErrClosed)
}
