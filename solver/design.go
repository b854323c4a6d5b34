package solver

import (
	"fmt"
	"math"
	"slices"

	"example.org/costogo/grid"
)

type interval struct{ lo, hi float64 }

func (v interval) width() float64 { return v.hi - v.lo }

func (v interval) hull(other interval) interval {
	return interval{min(v.lo, other.lo), max(v.hi, other.hi)}
}

// scaled returns the interval stretched about c.
func (v interval) scaled(c, factor float64) interval {
	return interval{c + (v.lo-c)*factor, c + (v.hi-c)*factor}
}

// A design holds the choices from which meshes are made.
type design struct {
	*Problem
	Scheme // but for Controls, which each mesh has

	points   []int      // for each state, within its range
	reach    []interval // that the box must cover, for each state
	brittle  []bool     // whether the plant is undefined just outside each state's range
	samples  []int      // for each control
	searched []interval // for each control,
	fitted   []bool     // and whether that is fitted to the law, rather than its range

	costScale float64 // the size of a step's cost
	revisions
}

// revisions records what earlier tries at a design have shown.
type revisions struct {
	escapes       int        // widenings of the box because the values diverged
	narrow        []interval // the box before the first of those
	stabilised    bool       // whether a sketch converged with unbounded controls, so that divergence is the grid's fault
	widenings     int        // of the box because its edge showed
	edgeEffect    float64    // how much the last box's edge showed in the values
	farEffect     float64    // how much the rule for that edge misjudged paths; see surprise
	startsPressed int        // how often the first law needed more of a fitted control
	unlocked      bool       // whether the solver turned Refine on; see errLocked
}

// The numbers of points that are used where none is given, by number of axes.
var (
	defaultPoints         = [MaxStates]int{1001, 201, 41, 21, 13, 9, 7, 5}
	defaultSamples        = [MaxControls]int{41, 17, 9, 9}
	defaultRefinedSamples = [MaxControls]int{33, 13, 7, 5}
)

// wrapped returns how many nodes fewer than cells + 1 an axis has.
func wrapped(s State) int {
	if s.Edge == grid.Wrap {
		return 1
	}
	return 0
}

func newDesign(p *Problem, s *Settings) *design {
	d := &design{Problem: p, Scheme: Scheme{Interpolation: s.Interpolation, Refine: s.Refine, Exact: make([]bool, len(p.States))}}
	rest := p.rest()
	finer, scaled := 1.0, 0.0
	for i, state := range p.States {
		points := state.Points
		if state.Values != nil {
			points = len(state.Values)
		} else if points == 0 {
			if points = defaultPoints[len(p.States)-1]; len(p.Controls) > 1 && points > 100 {
				points = points/2 + 1 // which leaves room for control points to match
			}
			points -= wrapped(state)
		}
		if s.Points != 0 && state.Values == nil {
			finer, scaled = finer*float64(s.Points-1)/float64(points-1), scaled+1
			points = s.Points
		}
		lo, hi := state.span()
		reach, centre := interval{lo, hi}, (lo+hi)/2
		if state.Edge == grid.Open && (p.IsRegulator() || p.Equilibrium != nil) {
			centre = rest[i]
			room := max(hi-centre, centre-lo) / 4
			reach = reach.hull(interval{centre - room, centre + room})
		}
		d.brittle = append(d.brittle, state.Edge == grid.Open && p.isUndefinedBeyond(i, state.width()/float64(points)))
		d.points, d.reach, d.Beyond.Centre = append(d.points, points), append(d.reach, reach), append(d.Beyond.Centre, centre)
	}
	d.sampleControls(math.Pow(finer, 1/max(scaled, 1)))
	d.guessControls()
	return d
}

// isUndefinedBeyond reports whether the plant gives NaN that far past an end of a state's range.
func (p *Problem) isUndefinedBeyond(axis int, far float64) bool {
	n, rest := len(p.States), p.rest()
	lo, hi := p.States[axis].span()
	for _, end := range []float64{lo - far, hi + far} {
		x := p.across(0.5)
		x[axis] = end
		point := []Point{{X: x, U: rest[n:], W: rest[n+len(p.Controls):]}}
		if !allFinite(append(p.Apply(p.Next, n, point)[0], p.Apply(p.Cost, 1, point)[0]...)...) {
			return true
		}
	}
	return false
}

// across returns the state that share of the way along the range's diagonal.
func (p *Problem) across(share float64) []float64 {
	x := make([]float64, len(p.States))
	for i, s := range p.States {
		lo, hi := s.span()
		x[i] = lo + share*(hi-lo)
	}
	return x
}

// sampleControls chooses the number of points of each control, that many times finer than given.
func (d *design) sampleControls(finer float64) {
	defaults, continuous := defaultSamples, 0
	if d.Refine {
		defaults, finer = defaultRefinedSamples, 1
	}
	for _, c := range d.Problem.Controls {
		if c.isContinuous() {
			continuous++
		}
	}
	d.samples = nil
	for _, c := range d.Problem.Controls {
		samples := c.Points
		if !c.isContinuous() {
			samples = len(c.Values)
		} else if samples == 0 {
			samples = defaults[continuous-1]
		}
		if c.isContinuous() && (finer > 1 || finer < 1 && c.Points != 0) {
			samples = max(2*int(min(math.Round(float64(samples-1)*finer/2), MaxControlPoints))+1, min(samples, fewest))
		}
		d.samples = append(d.samples, samples)
	}
}

func (d *design) clone() *design {
	c := *d
	c.points, c.reach, c.samples, c.searched = slices.Clone(d.points), slices.Clone(d.reach), slices.Clone(d.samples), slices.Clone(d.searched)
	return &c
}

// nodes returns about how many nodes the box has, or the range alone, without making them.
func (d *design) nodes() (box, asked float64) {
	box, asked = 1, 1
	for i, s := range d.States {
		points, wider := float64(d.points[i]), max(d.reach[i].width()/s.width(), 1)
		if s.Log {
			wider = min(wider, 2) + max(math.Log(d.reach[i].hi/s.Max), 0)/math.Log(s.Max/s.Min)
		}
		box, asked = box*(1+(points-1)*wider), asked*points
	}
	return box, asked
}

// maxRefinedPoints bounds the control points of a refined search, which keeps Q at all of them.
const maxRefinedPoints = 1 << 15

func (d *design) checkControlPoints() error {
	combinations, limit := d.controlCombinations(), float64(MaxControlPoints)
	if d.Refine {
		limit = maxRefinedPoints
	}
	if combinations > limit {
		return problemErrorf("control", "the controls have %.0f combinations of points, and the limit is %.0f: use fewer, with refine = true", combinations, limit)
	}
	return nil
}

// mesh returns the finest mesh.
func (d *design) mesh() (mesh, error) {
	m, rest := mesh{quadrature: newQuadrature(d.Noises)}, d.rest()
	for i, s := range d.States {
		a, err := stateAxis(s, d.points[i], d.reach[i], rest[i], d.IsRegulator(), d.brittle[i])
		if err != nil {
			return m, problemErrorf(stateKey(i, "range"), "state %s: its range is too narrow or too wide for floating point: %v", d.name(i), err)
		}
		m.box = append(m.box, a)
	}
	for j := range d.Problem.Controls {
		m.controls = append(m.controls, d.controlPoints(j))
	}
	return m, nil
}

func stateKey(i int, key string) string { return fmt.Sprintf("state.%d.%s", i, key) }

// notes says in words how m differs from what was asked for.
func (d *design) notes(m mesh) (notes []string) {
	rest := d.rest()
	for i, s := range d.States {
		if plain, _ := stateAxis(s, d.points[i], d.reach[i], 0, false, false); d.IsRegulator() && !hasNode(plain, plain.Confine(rest[i])) {
			notes = append(notes, fmt.Sprintf("the nodes of %s were rearranged to put one at the equilibrium, %g", d.name(i), rest[i]))
		}
	}
	for j, c := range d.Problem.Controls {
		if c.Points != 0 && len(m.controls[j]) > d.samples[j] {
			notes = append(notes, fmt.Sprintf("%s gained a point at the equilibrium, %g", d.name(len(d.States)+j), rest[len(d.States)+j]))
		}
	}
	if d.isConstrained() && denser(d.Noises) != nil {
		notes = append(notes, "a normal noise has no bound, so walls and constraints are held only for the draws of its quadrature")
	}
	if d.unlocked {
		notes = append(notes, "the control is refined between its points, which alone leave many nodes with no finite cost")
	}
	if d.Beyond.Fatal {
		notes = append(notes, "costs grow without bound on paths that escape, so leaving the working box counts as an infinite cost")
	}
	return notes
}
