package mesh

import (
	"math"
	"slices"

	"example.org/costogo/internal/plant"
)

// samples returns the number of points of each control, that many times finer than given.
func (s Spec) samples(finer float64) (counts []int) {
	defaults := defaultSamples
	if s.Refine {
		defaults, finer = defaultRefinedSamples, 1
	}
	continuous := slices.DeleteFunc(slices.Clone(s.Plant.Controls), func(c plant.Control) bool { return !c.IsContinuous() })
	for _, c := range s.Plant.Controls {
		count := max(c.Points, len(c.Values))
		if count == 0 {
			count = defaults[len(continuous)-1]
		}
		if c.IsContinuous() && (finer > 1 || finer < 1 && c.Points != 0) {
			count = max(2*int(min(math.Round(float64(count-1)*finer/2), MaxControlPoints))+1, min(count, Fewest))
		}
		counts = append(counts, count)
	}
	return counts
}

// ControlCombinations returns about how many control points a mesh has, without making them.
func (s Spec) ControlCombinations() float64 {
	combinations := 1.0
	for _, n := range s.Samples {
		combinations *= float64(n)
	}
	return combinations
}

// RefinedCoarsely returns the spec with a refined search from the default number of points.
func (s Spec) RefinedCoarsely() Spec {
	s.Refine = true
	s.Samples = s.samples(1)
	return s
}

// Refined returns the spec with a refined search from no fewer points than it has.
func (s Spec) Refined() Spec {
	s.Refine = true
	s.Samples = slices.Clone(s.Samples)
	for j, c := range s.Plant.Controls {
		if c.IsContinuous() {
			s.Samples[j] = max(s.Samples[j], defaultRefinedSamples[len(s.Samples)-1])
		}
	}
	return s.guessControls()
}

// controlPoints samples control j over the interval searched. A regulator's samples hold its rest control.
func (s Spec) controlPoints(j int) []float64 {
	c, searched, count := s.Plant.Controls[j], s.Searched[j], s.Samples[j]
	if !c.IsContinuous() {
		return slices.Compact(slices.Sorted(slices.Values(c.Values)))
	}
	rest, pinned := s.Plant.Rest().U[j], s.Plant.IsRegulator()
	if c.Points == 0 && !c.Log && !s.Refine {
		wanted, affordable := s.matchingSamples(j)
		count = max(count, min(wanted, affordable))
		if wanted > count && pinned {
			return graded(searched, count, rest, float64(wanted)/float64(count))
		}
	}
	if lo, hi := c.Limits(); math.IsInf(lo, 0) && math.IsInf(hi, 0) {
		shift := math.Remainder(rest-searched.Lo, searched.Width()/float64(count-1))
		searched = plant.Between(searched.Lo+shift, searched.Hi+shift)
		pinned = true
	}
	samples := spaced(searched.Lo, searched.Hi, count, c.Log)
	if pinned {
		return withNode(samples, rest)
	}
	return samples
}

// matchingSamples returns how many samples of control j make one step of it move
// the state by a cell, and how many keep a search of every pair quick. With fewer,
// states near the equilibrium cannot steer into it, and their costs pile up.
func (s Spec) matchingSamples(j int) (wanted, affordable int) {
	const (
		pairs                      = 1 << 24 // of node and control point, in a quick sweep
		stepsPerSweep              = 16      // of a horizon, for the work of that sweep
		parts                      = 16      // of the interval, over one of which the control's effect is measured
		mostWanted, mostAffordable = 1 << 16, 1 << 13
	)
	p, cells, free := s.Plant, 0.0, 0.0
	for d, effect := range effects(p, j, s.Searched[j].Width()/parts)[0] {
		cells = max(cells, parts*effect/p.States[d].Width()*float64(s.Points[d]-1))
	}
	nodes, _ := s.Nodes()
	budget := pairs / nodes / float64(max(p.Horizon/stepsPerSweep, 1)*len(p.Quadrature().Draws))
	for i, c := range p.Controls {
		if c.IsContinuous() && c.Points == 0 {
			free++
		} else {
			budget /= float64(s.Samples[i])
		}
	}
	multiples := math.Ceil(cells/cellMultiple - 0.01) // rounding must not add one
	return cellMultiple*int(min(multiples, mostWanted)) + 1, cellMultiple*int(math.Pow(min(budget, mostAffordable), 1/free)/cellMultiple) + 1
}

// graded returns samples that crowd around rest, where they are up to that many times closer than even ones.
func graded(searched plant.Interval, count int, rest, closer float64) []float64 {
	bend := min(math.Sqrt(6*(closer-1)), 2) // sinh(b)/b is about 1 + b²/6
	side := func(end float64, steps int) []float64 {
		points := make([]float64, steps)
		for i := range points {
			points[i] = end - (end-rest)*(1-math.Sinh(bend*float64(i+1)/float64(steps))/math.Sinh(bend))
		}
		return points
	}
	steps := int(math.Round(float64(count-1) * (rest - searched.Lo) / searched.Width()))
	if rest > searched.Lo && rest < searched.Hi {
		steps = min(max(steps, 1), count-2)
	}
	below := side(searched.Lo, steps)
	slices.Reverse(below)
	return slices.Concat(below, []float64{rest}, side(searched.Hi, count-1-steps))
}

// jitter is a fraction of a step that no simple fraction is near.
const jitter = 2 - math.Phi

// Jittered returns the control points with the inner ones of each continuous control moved off their lattice, but for the rest control.
func Jittered(p *plant.Plant, controls [][]float64) [][]float64 {
	moved, rest := slices.Clone(controls), p.Rest().U
	for j, points := range controls {
		moved[j] = slices.Clone(points)
		for i := 1; i < len(points)-1 && p.Controls[j].IsContinuous(); i++ {
			if points[i] != rest[j] {
				moved[j][i] += jitter * (points[i+1] - points[i])
			}
		}
	}
	return moved
}

// OffLattice returns m with a few values of each continuous control, large and small, that land on no node by design.
func (s Spec) OffLattice(m Mesh) Mesh {
	m.Controls = slices.Clone(m.Controls)
	for j, points := range m.Controls {
		if rest := s.Plant.Rest().U[j]; s.Plant.Controls[j].IsContinuous() {
			m.Controls[j] = nil
			for _, fraction := range []float64{0.9 * jitter, 0.03 * jitter, 0.001 * jitter} {
				m.Controls[j] = append(m.Controls[j], rest+2*fraction*(points[0]-rest), rest+2*fraction*(points[len(points)-1]-rest))
			}
		}
	}
	return m
}

// DenserControls returns m with more points for each continuous control whose error the hierarchy
// cannot show: it has too few to halve, or one step of it moves the state so far that a coarser one is no worse.
func (s Spec) DenserControls(m Mesh) Mesh {
	const (
		sparse, sparseRefined = 0.2, 0.5 // the move of one step, in widths of the box
		stepsPerWidth         = 20
		leastGain, mostGain   = 4, 256 // in the number of points
	)
	m.Controls = slices.Clone(m.Controls)
	for j, c := range s.Plant.Controls {
		if !c.IsContinuous() {
			continue
		}
		points := s.controlPoints(j)
		move := s.inWidths(effects(s.Plant, j, s.Searched[j].Width()/float64(len(points)-1))[0])
		if move > sparseRefined || !s.Refine && (len(points) < Fewest || move > sparse) {
			gain := int(min(max(stepsPerWidth*move, leastGain), mostGain))
			m.Controls[j] = withNode(spaced(points[0], points[len(points)-1], gain*(len(points)-1)+1, c.Log), s.Plant.Rest().U[j])
		}
	}
	return m
}
