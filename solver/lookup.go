package solver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/adapt"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
)

// Outside its data a lookup is NaN, which rules a step out. Past an open edge that makes a wall
// which nobody asked for. Whether it matters is measured: the problem is solved again with the
// lookups holding their ends, and the two answers are compared over the range.

const lookupAdvice = `hold its ends with clip, as in f(clip(x, low, high)), or give it more data; or if the plant must stay within them, set edge = "wall"`

func solveAndCheckLookups(ctx context.Context, p *plant.Plant, s Settings) (*Solution, error) {
	held, ends := p.HoldingEnds(mesh.New(p, stencil.Multilinear, false, 0).Box)
	solution, err := solve(ctx, p, s, 1+min(len(ends), 1))
	if _, refused := errors.AsType[*ProblemError](err); refused && ends != nil {
		if _, again := solve(ctx, &held, s.forLookups(nil, &differenceStore{}), 0); again == nil {
			err = fmt.Errorf("%w. The ends of a lookup act as a wall (%s): %s", err, ends[0].Why, lookupAdvice)
		}
	}
	if solution == nil || !solution.Converged {
		return solution, err
	}
	fault := checkLookups(ctx, solution, s)
	if fault != nil && ctx.Err() == nil { // after an interruption the work is kept
		solution = nil
	}
	return solution, cmp.Or(fault, err)
}

// checkLookups returns an error if the ends of a lookup decide the solution somewhere in the range.
func checkLookups(ctx context.Context, s *Solution, settings Settings) error {
	p := s.Problem.plant()
	var box []plant.Interval
	for _, a := range s.Box {
		box = append(box, plant.Between(a.Min(), a.Max()))
	}
	held, ends := p.HoldingEnds(box)
	if ends == nil {
		return nil
	}
	held.States = slices.Clone(p.States)
	for d, state := range held.States {
		if settings.Accuracy > 0 && state.Values == nil { // take the grid that reached it
			held.States[d].Points = s.Range.Shape[d]
		}
	}
	difference := &differenceStore{from: s}
	_, err := solve(ctx, &held, settings.forLookups(s, difference), 0)
	if _, refused := errors.AsType[*ProblemError](err); refused && !errors.As(err, new(adapt.GridError)) {
		return plant.Errorf("", "the ends of a lookup act as a wall (%s), without which %v. For the lookup, %s", ends[0].Why, err, lookupAdvice)
	}
	if err != nil && !errors.Is(err, ErrNotConverged) {
		return fmt.Errorf("checking whether the ends of a lookup matter: %w", err)
	}
	if difference.at == nil {
		return nil
	}
	distance := func(end plant.LookupEnd) (sum float64) {
		for d, state := range p.States {
			sum += math.Abs(end.State[d]-difference.at[d]) / state.Width()
		}
		return sum
	}
	nearest, where := slices.MinFunc(ends, func(a, b plant.LookupEnd) int { return cmp.Compare(distance(a), distance(b)) }), p.Describe(difference.at)
	if p.Horizon > 0 {
		where += fmt.Sprint(", k = ", difference.k)
	}
	return plant.Errorf("", "the ends of a lookup act as a wall, and decide the answer: at %s the value is %.6g, and with the ends held it would be %.6g. "+
		"Beyond the range, %s: %s", where, difference.value, difference.held, nearest.Why, lookupAdvice)
}

// forLookups returns the settings of the second solve: on one grid, by the default algorithm, in the memory that the first leaves.
func (s *Settings) forLookups(first *Solution, store Store) Settings {
	again := Settings{Interpolation: s.Interpolation, Refine: s.Refine, Points: s.Points, Threads: s.Threads, Memory: s.Memory, Overhead: s.Overhead, Store: store}
	if first != nil {
		again.Interpolation, again.Refine = first.Scheme.Interpolation, first.Scheme.Refine
		if s.Store == nil {
			again.Overhead += int64(float64(first.Box.Len()) * adapt.TableBytes(first.Problem.plant()))
		}
	}
	if s.Progress != nil {
		again.Progress = func(p Progress) {
			p.Task, p.Final = "checking the ends of the lookups", false
			s.Progress(p)
		}
	}
	return again
}

// A differenceStore keeps no tables, but the node of the range at which they differ most from another solution's, beyond their error bars.
type differenceStore struct {
	from, own *Solution

	k                   int
	at                  []float64
	value, held, excess float64
}

func (d *differenceStore) Reset(s *Solution) error {
	*d = differenceStore{from: d.from, own: s}
	return nil
}

func (d *differenceStore) Read(int, grid.Window) (*Table, error) { return nil, errors.ErrUnsupported }

func (d *differenceStore) Write(k int, t *Table) error {
	if d.from == nil {
		return nil
	}
	if !slices.Equal(d.own.Range.Shape, d.from.Range.Shape) {
		return errors.New("the lookups cannot be checked: a second solve has other nodes")
	}
	const visible = 100 // times the iterations' own error
	nodes, floor := d.from.Grid(), visible*adapt.DefaultDistance*d.from.Largest
	return d.from.Scan(k, d.from.Range, func(first int, block grid.Window, walled *Table) error {
		for axis := range block.Start {
			block.Start[axis] += d.own.Range.Start[axis] - d.from.Range.Start[axis]
		}
		held := t.Crop(block)
		for i, v := range walled.Value {
			// The wall itself widens the first solution's bar, which therefore excuses no more than the second's.
			allowed := floor + held.Error[i] + min(held.Error[i], walled.Error[i])
			if excess := math.Abs(v-held.Value[i]) - allowed; excess > d.excess {
				d.k, d.at = k, nodes.Node(first+i)
				d.value, d.held, d.excess = v, held.Value[i], excess
			}
		}
		return nil
	})
}
