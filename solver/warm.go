package solver

import (
	"context"

	"example.org/costogo/grid"
	"example.org/costogo/interp"
)

// warmUp starts l from the user's table or from a solved level, whichever is finer.
// It reports whether it did.
func (j *job) warmUp(ctx context.Context, l, start *level) (bool, error) {
	if start != nil && l.layout.Len() > 1<<14 { // the count costs sweeps, and grows only slowly with the grid
		l.steps = start.steps * 1.25
	}
	switch earlier := j.settings.WarmStart; {
	case l.rests > 0 && l.mayGain(): // where resting is free, only a start from 0 leads to the right solution
		return false, nil
	case earlier != nil && (start == nil || earlier.Box.Len() > start.box.Len()):
		defer l.collect()
		o, err := earlier.thinned(l.box.Shape())
		if err != nil {
			return false, err
		}
		from := newCrew(o, j.team)
		return true, l.startFrom(ctx, &from)
	case start == nil:
		return false, nil
	}
	return true, l.startFrom(ctx, &start.crew)
}

// thinned returns the solution's operator with its values at no more nodes than the shape has,
// so that a start from a large table takes memory only in proportion to the grid that it starts.
func (s *Solution) thinned(shape []int) (*operator, error) {
	picks := make([][]int, len(s.Box))
	for d, a := range s.Box {
		picks[d] = grid.Spread(a.Len(), shape[d])
	}
	box := s.Box.Pick(picks)
	o := &operator{Problem: &s.Problem, Scheme: s.Scheme, box: box, layout: interp.NewLayout(box, s.Scheme.Interpolation)}
	o.value = o.layout.New()
	err := s.Scan(0, s.Box.Whole(), func(_ int, block grid.Window, t *Table) error {
		if t.Margin != nil && o.margin == nil {
			o.margin = o.layout.New()
		}
		for from, to := range block.Picked(picks) {
			o.value[to] = s.Problem.costAt(t, from)
			if t.Margin != nil {
				o.margin[to] = t.Margin[from]
			}
		}
		return nil
	})
	o.wrap(o.layout, nil)
	return o, err
}

// startFrom sets the nodes that are not fixed to the values of another operator's critic.
func (l *level) startFrom(ctx context.Context, from *crew) error {
	highest := 0.0
	if from.margin != nil {
		highest = max(greatestFinite(from.value), 0)
	}
	return l.sample(ctx, from, func(_ *worker, first int, values []float64) {
		for i, v := range values {
			if !(v < interp.Finite) {
				v = highest
			}
			if !l.fixed.Contains(uint32(first + i)) {
				l.value[first+i] = v
			}
		}
	})
}
