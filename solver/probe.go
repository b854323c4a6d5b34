package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/interp"
)

// A source is one part of the error that the ladder does not show, or does not tell apart.
type source int

const (
	fromBox source = iota
	fromNoise
	fromSparseControls // whose points are too few to halve, or too far apart
	fromReference      // all that the spacing leaves out, on a grid small enough to be outdone
	fromControls       // the share of the ladder's differences that is due to the control points
	sources
)

// A probe is a level that differs from one of the ladder in one respect.
type probe struct {
	*level
	base *level
}

// largestProbed is the most nodes of the level of twice the spacing at which probes are made there, and not a step further down.
const largestProbed = 1 << 18

// probeDepth returns the step of the ladder at which sources of error are probed.
func (s *study) probeDepth() int {
	if s.graded == 2 && s.ladder[1].box.Len() > largestProbed {
		return 2
	}
	return min(s.graded, 1)
}

// probeFactor is how much wider the probe's box is.
func (d *design) probeFactor() float64 {
	open := 0.0
	for _, s := range d.States {
		if s.Edge == grid.Open {
			open++
		}
	}
	return min(1.5, math.Pow(2.5, 1/open))
}

func (s *study) planProbes(ctx context.Context) error {
	base := s.ladder[s.probeDepth()]
	add := func(from source, base *level, m mesh) { s.probes[from] = &probe{s.newLevel(m, s.team), base} }
	if s.hasOpenAxis() {
		m, err := s.widened(base.mesh)
		if err != nil {
			return err
		}
		s.probes[fromBox] = &probe{s.surveyed(ctx, m).newLevel(m, s.team), base}
	}
	if noises := denser(s.Noises); noises != nil {
		add(fromNoise, base, mesh{base.box, base.mesh.controls, newQuadrature(noises)})
	}
	if m := s.filledIn(base.mesh); m.points() > base.mesh.points() && m.points() <= maxRefinedPoints {
		add(fromSparseControls, base, m)
	}
	if l := s.newReference(); l != nil {
		s.probes[fromReference] = &probe{l, s.ladder[0]}
	}
	if s.graded == 0 || s.Refine {
		return nil
	}
	if last, before := s.ladder[s.graded], s.ladder[s.graded-1].mesh; last.mesh.points() < before.points() {
		add(fromControls, last, mesh{last.box, before.controls, last.quadrature})
	}
	return nil
}

// surveyed returns the design with the least costs of a wider mesh, which the rule for its edges must know.
func (s *study) surveyed(ctx context.Context, m mesh) *design {
	for m.box.Len() > scoutNodes {
		next, _ := s.coarser(m, fewest)
		if next.box.Len() == m.box.Len() {
			break
		}
		m = next
	}
	// A fault that lies only out there is none of the problem's.
	if wide := s.clone(); !s.IsRegulator() && s.survey(ctx, wide, m) == nil {
		return wide
	}
	return s.design
}

// referenceNodes is the size of the largest reference level.
const referenceNodes = 4100

// newReference returns a level of half the spacing, cubic and refined, or nil if
// that is too large to pay or no better. On few nodes errors do not average out,
// and vary too erratically from grid to grid for coarser ones to predict them.
func (s *study) newReference() *level {
	d, m := s.clone(), s.ladder[0].mesh
	if m.box.Len() > referenceNodes>>len(m.box) || s.Horizon > 0 || s.Lattice || s.Interpolation == interp.Cubic && s.Refine {
		return nil
	}
	d.Interpolation, d.Refine = interp.Cubic, true
	m.box, m.controls = slices.Clone(m.box), slices.Clone(m.controls)
	for i, a := range m.box {
		if !s.Exact[i] {
			m.box[i] = doubleAxis(a)
		}
	}
	for j, c := range s.Problem.Controls {
		for c.isContinuous() && len(m.controls[j]) > 2*defaultRefinedSamples[len(m.controls)-1] {
			m.controls[j] = halve(m.controls[j], max(slices.Index(m.controls[j], s.rest()[len(m.box)+j]), 0))
		}
	}
	if m.points()*len(m.draws) > 512 {
		return nil
	}
	return d.newLevel(m, s.team)
}

// widened returns m with more nodes beyond its open edges.
func (d *design) widened(m mesh) (_ mesh, err error) {
	m.box, m.controls = slices.Clone(m.box), slices.Clone(m.controls)
	reach, rest := d.wider(d.probeFactor()), d.rest()
	for i, s := range d.States {
		if s.Edge == grid.Open {
			if m.box[i], err = stateAxis(State{Values: m.box[i].Nodes(), Log: s.Log}, 0, reach[i], rest[i], d.IsRegulator(), d.brittle[i]); err != nil {
				return m, err
			}
			if d.Horizon > 0 && len(m.box) <= 2 { // a few wide cells look for what lies far out
				far := extendUnevenly(m.box[i].Nodes(), d.wider(16)[i], 1.5, s.Log)
				if m.box[i], err = grid.Uneven(far, grid.Open); err != nil {
					return m, err
				}
			}
		}
	}
	for j, c := range d.Problem.Controls {
		if d.fitted[j] { // further out, the plant needs more
			points := extendUnevenly(m.controls[j], d.stretched(j, d.probeFactor()), gently, false)
			m.controls[j] = slices.DeleteFunc(points, func(u float64) bool { return !c.allows(u) })
		}
	}
	return m, nil
}

// filledIn returns m with more points for each continuous control whose error the
// ladder cannot show: it has too few to halve, or one step of it throws the state
// so far that a coarser one is no worse.
func (d *design) filledIn(m mesh) mesh {
	m.controls = slices.Clone(m.controls)
	for j, c := range d.Problem.Controls {
		if !c.isContinuous() {
			continue
		}
		points, widths := d.controlPoints(j), 0.0
		for axis, throw := range d.throws(j, []float64{d.searched[j].width() / float64(len(points)-1)})[0] {
			widths = max(widths, throw/d.reach[axis].width())
		}
		if widths > 0.5 || !d.Refine && (len(points) < fewest || widths > 0.2) {
			finer := int(min(max(20*widths, 4), 256))
			m.controls[j] = withNode(spaced(points[0], points[len(points)-1], finer*(len(points)-1)+1, c.Log), d.rest()[len(m.box)+j])
		}
	}
	return m
}

// addProbe adds the error that a probe shows to the field, and returns its largest value in the range.
func (l *level) addProbe(ctx context.Context, e *estimate, p *probe, from source) (float64, error) {
	if !p.solved || !p.base.solved {
		e.bar.Advice = cmp.Or(e.bar.Advice, [...]string{
			fromBox:            "the values on a wider box did not converge, so the effect of its edge is unknown: clamp or wall the open axes",
			fromNoise:          "the values for a finer quadrature of the noise did not converge: use more points",
			fromSparseControls: "the values for more control points did not converge: use more of them",
		}[from])
		return 0, nil
	}
	g, err := p.base.gapTo(ctx, p.level)
	if err != nil {
		return 0, err
	}
	if from == fromSparseControls && g.disputed > 0.02 && !l.Refine {
		return 0, errLocked
	}
	g.undecided.Range(func(node uint32) { g.field[node] = interp.Huge })
	factor, visible := float64(safety), 10*defaultDistance*l.largest()
	if from == fromBox {
		factor = 3 // the effect of an edge may fade as slowly as 1/width
	}
	e.undecided.Grow(uint32(len(e.field)))
	e.nearEdge.Grow(uint32(len(e.field)))
	err = l.interpolate(ctx, p.base, g.field, func(first int, gaps []float64) {
		for i, gap := range gaps {
			if from == fromBox && factor*gap > max(e.field[first+i]/4, visible) {
				e.nearEdge.Set(uint32(first + i))
			}
			if gap > interp.Finite {
				e.undecided.Set(uint32(first + i))
			} else {
				e.field[first+i] += factor * max(gap, g.typical/4)
			}
		}
	})
	return factor * g.most, err
}
