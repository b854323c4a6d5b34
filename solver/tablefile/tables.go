package tablefile

import (
	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// tables are the tables of a solution, as a file holds them.
type tables struct {
	box      grid.Grid
	inner    grid.Window // the range, within the box
	controls int
	root     *layer // on the range
	working  *layer // on the box; nil if that is no wider
}

func newTables(s *solver.Solution, optional []column) *tables {
	t := &tables{box: s.Box, inner: s.Range, controls: len(s.Problem.Controls)}
	t.root = tableLayer(rootGroup, &s.Problem, s.Grid(), optional)
	if s.Range.Len() < s.Box.Len() {
		t.working = tableLayer(workingGroup, &s.Problem, s.Box, optional)
	}
	return t
}

// each calls f for each layer.
func (t *tables) each(f func(l *layer) error) error {
	if err := f(t.root); err != nil || t.working == nil {
		return err
	}
	return f(t.working)
}

// inRange returns the part of w that lies in the range, as a window of the root, and the node of w at which it begins.
func (t *tables) inRange(w grid.Window) (shared grid.Window, at []int) {
	shared, at = t.box.Whole(), make([]int, len(t.box))
	for d := range at {
		first := max(w.Start[d], t.inner.Start[d])
		end := min(w.Start[d]+w.Shape[d], t.inner.Start[d]+t.inner.Shape[d])
		shared.Start[d], shared.Shape[d], at[d] = first-t.inner.Start[d], max(end-first, 0), first-w.Start[d]
	}
	return shared, at
}

// write stores tables on the window w of the box, at steps k, k+1, …
func (t *tables) write(k int, w grid.Window, parts ...*solver.Table) error {
	if t.working != nil {
		if err := t.working.write(k, w, make([]int, len(t.box)), parts...); err != nil {
			return err
		}
	}
	if shared, at := t.inRange(w); shared.Len() > 0 {
		return t.root.write(k, shared, at, parts...)
	}
	return nil
}

// read returns the window w of the box at that many steps from k, one after another. Nodes of the range always come
// from the root, so that costogo and its checks see the very numbers that other programs do.
func (t *tables) read(k, steps int, w grid.Window) (*solver.Table, error) {
	table := &solver.Table{Grid: t.box.Crop(w), Policy: make([][]float64, t.controls), Status: make([]solver.Status, steps*w.Len())}
	for _, c := range t.root.columns {
		*c.in(table) = make([]float64, steps*w.Len())
	}
	shared, at := t.inRange(w)
	if shared.Len() < w.Len() {
		if err := t.working.read(k, steps, w, table, make([]int, len(t.box))); err != nil {
			return nil, err
		}
	}
	if shared.Len() > 0 {
		if err := t.root.read(k, steps, shared, table, at); err != nil {
			return nil, err
		}
	}
	return table, nil
}
