package mesh

import (
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/vec"
)

// trialFractions place the states at which a control's effect is measured, along the range's diagonal.
var trialFractions = [...]float64{0.5, 0.13, 0.92}

const trialsPerOffset = 2 * len(trialFractions)

// trials returns, for each offset of control j from rest, a point at each trial state and to each side.
func trials(p *plant.Plant, j int, offsets ...float64) (points []plant.Point) {
	for _, offset := range offsets {
		for _, fraction := range trialFractions {
			for _, sign := range []float64{-1, 1} {
				at := p.Rest()
				at.X = p.Diagonal(fraction)
				at.U[j] = p.Controls[j].Nearest(at.U[j] + sign*offset)
				points = append(points, at)
			}
		}
	}
	return points
}

// allowedOffsets returns the offsets of control j from rest at which the constraints can hold.
func allowedOffsets(p *plant.Plant, j int, offsets []float64) (allowed []float64) {
	points := trials(p, j, offsets...)
	broken := make([]bool, len(points))
	for _, c := range p.Constraints {
		for i, margin := range p.Scalars(c, points...) {
			broken[i] = broken[i] || !(margin <= 0)
		}
	}
	for i, offset := range offsets {
		if slices.Contains(broken[i*trialsPerOffset:][:trialsPerOffset], false) {
			allowed = append(allowed, offset)
		}
	}
	return allowed
}

// effects returns, for each offset of control j from rest, the furthest that it moves each state from where the rest control would.
func effects(p *plant.Plant, j int, offsets ...float64) [][]float64 {
	next := p.Apply(p.Next, len(p.States), trials(p, j, append([]float64{0}, offsets...)...))
	largest := vec.Rows(len(offsets), len(p.States))
	for i, y := range next[trialsPerOffset:] {
		for d := range y {
			if effect := math.Abs(y[d] - next[i%trialsPerOffset][d]); effect > largest[i/trialsPerOffset][d] {
				largest[i/trialsPerOffset][d] = effect
			}
		}
	}
	return largest
}

// inWidths returns the largest move of any state, in widths of the box.
func (s Spec) inWidths(moves []float64) (widths float64) {
	for d, move := range moves {
		widths = max(widths, move/s.Box[d].Width())
	}
	return widths
}

// drift returns how many widths of the box the plant moves by itself in a step, and at least 1. The control may have to undo that.
func (s Spec) drift() float64 {
	const absurd = 1e6
	p, most := s.Plant, 1.0
	points := trials(p, 0, 0)
	for i, y := range p.Apply(p.Next, len(p.States), points) {
		for d, state := range p.States {
			if drift := math.Abs(y[d]-points[i].X[d]) / s.Box[d].Width(); drift > most && drift < absurd && state.Edge != grid.Wrap {
				most = drift
			}
		}
	}
	return most
}

// guessControls gives each control a first interval to search. That is its limits,
// unless those are infinite, or far wider than is needed to move the state across
// the box or to do all that the control can; then the interval is to be fitted.
func (s Spec) guessControls() Spec {
	const (
		leastPower, mostPower = -40, 60 // of 2, for the radii that are tried
		saturated             = 0.9     // of its largest effect, at which a control does all that it can
		reserve               = 4       // on the radius: an unstable plant may need more than to cross the box
		farWider              = 4
		fewRadii              = 8 // if constraints allow no more, they set a band and not an upper bound
	)
	var radii []float64
	for power := leastPower; power < mostPower; power++ {
		radii = append(radii, math.Ldexp(1, power))
	}
	p, drift := s.Plant, s.drift()
	s.Searched, s.Fitted = make([]plant.Interval, len(p.Controls)), make([]bool, len(p.Controls))
	for j, c := range p.Controls {
		limits := plant.Between(c.Limits())
		s.Searched[j] = limits
		if c.IsBounded() && (!c.IsContinuous() || c.Log || c.Points != 0 && !s.Refine) {
			continue
		}
		var widths []float64
		for _, moves := range effects(p, j, radii...) {
			widths = append(widths, s.inWidths(moves)/drift)
		}
		radius, enough := 1.0, min(1, saturated*slices.Max(widths))
		if enough > 0 {
			radius = radii[slices.IndexFunc(widths, func(width float64) bool { return width >= enough })]
		}
		if enough == 1 {
			radius *= reserve
		}
		// Constraints may forbid the small values of the control, or the large ones.
		allowed := allowedOffsets(p, j, radii)
		capped := len(allowed) > fewRadii && 2*slices.Max(allowed) < min(radius, limits.Width())
		if capped {
			radius = 2 * slices.Max(allowed)
		} else if len(allowed) > 0 {
			radius = max(radius, reserve*allowed[0])
		}
		rest := p.Rest().U[j]
		guess := plant.Between(c.Nearest(rest-radius), c.Nearest(rest+radius))
		if !c.IsBounded() || (enough == 1 || capped) && limits.Width() > farWider*guess.Width() {
			s.Searched[j], s.Fitted[j] = guess, true
		}
	}
	return s
}

// IsFitting reports whether the interval of some control is fitted to the law.
func (s Spec) IsFitting() bool { return slices.Contains(s.Fitted, true) }

// StretchControls returns the spec with each fitted interval that many times wider, within the limits.
func (s Spec) StretchControls(factor float64) Spec {
	s.Searched = slices.Clone(s.Searched)
	for j, c := range s.Plant.Controls {
		if wider := s.Searched[j].Scaled(s.Plant.Rest().U[j], factor); s.Fitted[j] {
			s.Searched[j] = plant.Between(c.Nearest(wider.Lo), c.Nearest(wider.Hi))
		}
	}
	return s
}

// FitControls widens, by a half, each fitted interval at an end that a law on m reaches. With trim it
// also narrows the others to what the law uses. It reports whether the change calls for another solve.
func (s Spec) FitControls(m Mesh, used []plant.Interval, trim bool) (_ Spec, again bool) {
	const (
		roomOfUsed, roomOfOld = 8, 1000 // the room left by a trim is the larger of these parts of the two widths
		unresolved            = 128     // a law that uses less than this part of an interval is too poorly known
	)
	s.Searched = slices.Clone(s.Searched)
	for j, c := range s.Plant.Controls {
		if !s.Fitted[j] {
			continue
		}
		lo, hi := c.Limits()
		first, last := m.Controls[j][0], m.Controls[j][len(m.Controls[j])-1]
		now, next := s.Searched[j], &s.Searched[j]
		if used[j].Lo <= first && first > lo {
			next.Lo = max(now.Lo-now.Width()/2, lo)
		}
		if used[j].Hi >= last && last < hi {
			next.Hi = min(now.Hi+now.Width()/2, hi)
		}
		saturates := *next != now
		if room := max(used[j].Width()/roomOfUsed, now.Width()/roomOfOld); trim && !saturates && used[j].Width() > 0 {
			*next = plant.Between(max(used[j].Lo-room, lo), min(used[j].Hi+room, hi))
		}
		again = again || saturates || next.Width() < now.Width()/unresolved
	}
	return s, again
}
