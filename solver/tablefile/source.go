package tablefile

import (
	"fmt"
	"sync"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// A source is the [solver.Source] of an open file.
//
// Each call of the library costs as much as thousands of nodes. So the small
// tables of a long horizon are read a chunk of steps at a time, and kept.
type source struct {
	file   *File
	tables *tables

	mu    sync.Mutex
	first int           // step
	kept  *solver.Table // its arrays hold the box at one step after another
}

func (s *source) Read(k int, w grid.Window) (*solver.Table, error) {
	box, horizon := s.tables.box, s.file.Solution.Steps()
	if k < 0 || k >= horizon || !box.Holds(w) {
		return nil, fmt.Errorf("%s has no step %d, or no window %v", s.file.path, k, w)
	}
	steps := min(chunkEntries/box.Len(), horizon)
	if steps < 2 {
		return s.read(k, 1, w)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if first := k - k%steps; s.kept == nil || s.first != first {
		kept, err := s.read(first, min(steps, horizon-first), box.Whole())
		if err != nil {
			return nil, err
		}
		s.first, s.kept = first, kept
	}
	from, to := (k-s.first)*box.Len(), (k-s.first+1)*box.Len()
	t := &solver.Table{Grid: box, Policy: make([][]float64, s.tables.controls), Status: s.kept.Status[from:to]}
	for _, c := range s.tables.root.columns {
		*c.in(t) = (*c.in(s.kept))[from:to]
	}
	return t.Crop(w), nil
}

func (s *source) read(k, steps int, w grid.Window) (*solver.Table, error) {
	t, err := s.tables.read(k, steps, w)
	if err != nil {
		return nil, s.file.damaged(err)
	}
	return t, nil
}
