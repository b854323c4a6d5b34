package estimate

import (
	"cmp"
	"context"
	"math"

	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/stencil"
)

// A Source is a part of the error that the hierarchy does not show, or does not tell apart. It is named after the mesh that does.
type Source int

// The sources.
const (
	WiderBox Source = iota
	DenserNoise
	DenserControls // where the points are too few to halve, or too far apart
	Reference      // all that the spacing leaves out, on a grid small enough to be outdone
	FinerControls  // the part of the hierarchy's differences that is due to the control points
	Sources
)

// A Probe is a solution that differs from one of the hierarchy in one respect. The zero Probe is none.
type Probe struct{ Solution, Base *iterate.Solution }

var failedProbe = [...]string{
	WiderBox:       "the values on a wider box did not converge, so the effect of its edge is unknown: clamp or wall the open axes",
	DenserNoise:    "the values for a finer quadrature of the noise did not converge: use more points",
	DenserControls: "the values for more control points did not converge: use more of them",
}

// addProbe adds the error that a probe shows to the field, and returns its largest value in the range.
func (e *estimation) addProbe(ctx context.Context, source Source) (float64, error) {
	const (
		manyDisputed = 0.02
		boxSafety    = 3    // the effect of an edge may fade as slowly as 1/width
		leastVisible = 1e-7 // of the largest value: ten times the iteration's default distance
		minorPart    = 4    // each node takes at least this part of the typical difference; so much of its bar makes it near the edge
	)
	p := e.Probes[source]
	if p.Solution == nil {
		return 0, nil
	}
	if !p.Solution.IsConverged() || !p.Base.IsConverged() {
		e.Bar.Advice = cmp.Or(e.Bar.Advice, failedProbe[source])
		return 0, nil
	}
	d, err := Compare(ctx, p.Base, p.Solution)
	e.NeedsRefine = source == DenserControls && d.Disputed > manyDisputed && !e.answer.T.Scheme.Refine
	if err != nil || e.NeedsRefine {
		return 0, err
	}
	d.undecided.Range(func(node uint32) { d.field[node] = stencil.Huge })
	factor := float64(Safety)
	if source == WiderBox {
		factor = boxSafety
	}
	e.Undecided.Grow(uint32(len(e.Field)))
	e.NearEdge.Grow(uint32(len(e.Field)))
	return factor * d.Most, prolong(ctx, d.field, p.Base.T, e.answer.T, func(first int, differences []float64) {
		for i, difference := range differences {
			if source == WiderBox && factor*difference > max(e.Field[first+i]/minorPart, leastVisible*e.largest) {
				e.NearEdge.Set(uint32(first + i))
			}
			if difference > stencil.Finite {
				e.Undecided.Set(uint32(first + i))
			} else {
				e.Field[first+i] += factor * max(difference, d.Typical/minorPart)
			}
		}
	})
}

// addReference sets the field by the difference to a better solution. Where values are
// smooth that is nearly the error itself, and the hierarchy's estimate counts for less.
func (e *estimation) addReference(ctx context.Context) error {
	const smoothWeight = 0.25
	reference := e.Probes[Reference].Solution
	if !reference.IsConverged() || !e.answer.IsConverged() {
		return nil
	}
	d, err := Compare(ctx, e.answer, reference)
	dilate(e.answer.T, d.field)
	factor, weight := float64(Safety), smoothWeight
	if e.trustedOrder() == 1 || len(reference.V.Kinks) > 0 {
		weight = 1
	}
	if e.Bar.Advice != "" { // the hierarchy has failed, so allow for order ½: 1/(1 − 1/√2) = 2 + √2
		factor, weight = Safety*(2+math.Sqrt2), 0
		e.Bar.Advice = ""
	}
	for i, difference := range d.field {
		e.Field[i] = max(factor*max(difference, d.Typical/2), weight*e.Field[i])
	}
	d.undecided.Range(e.Undecided.Set)
	return err
}
