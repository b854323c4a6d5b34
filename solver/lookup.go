package solver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/grid"
)

// Outside its data a lookup is NaN, which rules a step out. Past an open edge that makes a wall
// which nobody asked for. Whether it matters is measured: the problem is solved again with the
// lookups holding their ends, and the two answers are compared over the range.

// A tabulated function may call lookups.
type tabulated interface {
	Explainer
	// HoldingEnds returns the function in which each lookup keeps its last value beyond its data, or nil if it calls none.
	HoldingEnds() Function
}

// A lookupEnd is a state beyond the range at which a lookup has run out of data.
type lookupEnd struct {
	state []float64
	why   string
}

// holdingEnds returns the problem whose lookups hold their ends, and some states near the box at which that changes it.
func (p *Problem) holdingEnds(box []interval) (held Problem, ends []lookupEnd) {
	if held = *p; !p.hasEdge(grid.Open) {
		return held, nil
	}
	held.Constraints, held.TerminalConstraints = slices.Clone(p.Constraints), slices.Clone(p.TerminalConstraints)
	functions := []*Function{&held.Next, &held.Cost, &held.Goal, &held.TerminalCost}
	for _, list := range [][]Function{held.Constraints, held.TerminalConstraints} {
		for i := range list {
			functions = append(functions, &list[i])
		}
	}
	var points []Point
	for _, f := range functions {
		original, ok := (*f).(tabulated)
		if !ok {
			continue
		}
		extended, outputs := original.HoldingEnds(), 1
		if extended == nil {
			continue
		}
		if points == nil {
			points = p.pointsBeyondRange(box)
		}
		if f == &held.Next {
			outputs = len(p.States)
		}
		before, after := p.Apply(*f, outputs, points), p.Apply(extended, outputs, points)
		for i, point := range points {
			// A lookup that the same step runs off at the edge of the range is not ended by the state.
			if slices.ContainsFunc(before[i], math.IsNaN) && !slices.ContainsFunc(after[i], math.IsNaN) &&
				!slices.ContainsFunc(p.Apply(*f, outputs, []Point{p.intoRange(point)})[0], math.IsNaN) {
				ends = append(ends, lookupEnd{point.X, original.Explain(slices.Concat(point.X, point.U, point.W, []float64{float64(point.K)}))})
			}
		}
		*f = extended
	}
	return held, ends
}

func (p *Problem) intoRange(point Point) Point {
	point.X = slices.Clone(point.X)
	for d, s := range p.States {
		lo, hi := s.span()
		point.X[d] = min(max(point.X[d], lo), hi)
	}
	return point
}

// pointsBeyondRange samples the box, and as much again around it along the open axes, less the range.
func (p *Problem) pointsBeyondRange(box []interval) (points []Point) {
	const samples, stepsSampled = 1024, 8
	n, rest, random := len(p.States), p.rest(), rand.New(rand.NewPCG(3, 3))
	draws, _ := p.Draws()
	for i := range samples {
		point := Point{
			U: slices.Clone(rest[n : n+len(p.Controls)]), W: draws[random.IntN(len(draws))],
			K: i * stepsSampled / samples * max(p.Horizon-1, 0) / (stepsSampled - 1),
		}
		for d, v := range box {
			if p.States[d].Edge == grid.Open {
				v = v.scaled((v.lo+v.hi)/2, 2)
			}
			point.X = append(point.X, v.lo+random.Float64()*v.width())
		}
		for j, c := range p.Controls {
			if lo, hi := c.limits(); allFinite(lo, hi) {
				point.U[j] = c.nearest(lo + random.Float64()*(hi-lo))
			}
		}
		if !p.inRange(point.X) {
			points = append(points, point)
		}
	}
	return points
}

const lookupAdvice = `hold its ends with clip, as in f(clip(x, low, high)), or give it more data; or if the plant must stay within them, set edge = "wall"`

// checkLookups returns an error if the ends of a lookup decide the solution somewhere in the range.
func (j *job) checkLookups(ctx context.Context, s *Solution) error {
	p := &s.Problem
	var box []interval
	for _, a := range s.Box {
		box = append(box, interval{a.Min(), a.Max()})
	}
	held, ends := p.holdingEnds(box)
	if ends == nil {
		return nil
	}
	difference := &differenceStore{from: s}
	again := j.beside(s, difference)
	if j.settings.Accuracy > 0 { // take the grid that reached it
		held.States = slices.Clone(p.States)
		for d, state := range held.States {
			if state.Values == nil {
				held.States[d].Points = s.Range.Shape[d]
			}
		}
	}
	_, err := again.solve(ctx, &held)
	if fault, ok := errors.AsType[*ProblemError](err); ok && fault.Key != "state" { // that key is for a grid that is too large or too coarse
		return problemErrorf("", "the ends of a lookup act as a wall (%s), without which %v. For the lookup, %s", ends[0].why, fault, lookupAdvice)
	}
	if err != nil && !errors.Is(err, ErrNotConverged) {
		return fmt.Errorf("checking whether the ends of a lookup matter: %w", err)
	}
	if difference.at == nil {
		return nil
	}
	nearest := slices.MinFunc(ends, func(a, b lookupEnd) int {
		return cmp.Compare(p.distance(a.state, difference.at), p.distance(b.state, difference.at))
	})
	where := p.describe(difference.at)
	if p.Horizon > 0 {
		where += fmt.Sprint(", k = ", difference.k)
	}
	return problemErrorf("", "the ends of a lookup act as a wall, and decide the answer: at %s the value is %.6g, and with the ends held it would be %.6g. "+
		"Beyond the range, %s: %s", where, difference.value, difference.held, nearest.why, lookupAdvice)
}

// blameLookups adds to a refusal that the ends of a lookup are its cause, if the problem has a solution without them.
func (j *job) blameLookups(ctx context.Context, held *Problem, ends []lookupEnd, refusal error) error {
	if _, ok := errors.AsType[*ProblemError](refusal); !ok || ends == nil {
		return refusal
	}
	if _, err := j.beside(nil, &differenceStore{}).solve(ctx, held); err != nil {
		return refusal
	}
	return fmt.Errorf("%w. The ends of a lookup act as a wall (%s): %s", refusal, ends[0].why, lookupAdvice)
}

// beside returns a job for a second solve on one grid, by the fastest route, in the memory that s leaves.
func (j *job) beside(s *Solution, store Store) *job {
	from := j.settings
	settings := Settings{Interpolation: from.Interpolation, Refine: from.Refine, Points: from.Points, Overhead: from.Overhead, Store: store}
	if s != nil {
		settings.Interpolation, settings.Refine = s.Scheme.Interpolation, s.Scheme.Refine
		if from.Store == nil {
			settings.Overhead += int64(float64(s.Box.Len()) * s.Problem.tableBytes())
		}
	}
	if from.Progress != nil {
		settings.Progress = func(p Progress) {
			p.Task, p.Final = taskLookups, false
			from.Progress(p)
		}
	}
	return &job{settings: settings, team: j.team, memory: j.memory, rule: stoppingRule{distance: j.rule.distance}}
}

// tableBytes bounds what the tables of a solution take for each node.
func (p *Problem) tableBytes() float64 {
	return float64(max(p.Horizon, 1) * (8*(len(p.Controls)+4) + 1))
}

// distance measures each state in the width of its range.
func (p *Problem) distance(x, y []float64) (sum float64) {
	for d, s := range p.States {
		sum += math.Abs(x[d]-y[d]) / s.width()
	}
	return sum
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
	nodes, floor := d.from.Grid(), 100*defaultDistance*d.from.Largest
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
