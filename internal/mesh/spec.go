package mesh

import (
	"fmt"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
)

// The limits on the size of a mesh.
const (
	MaxNodes         = 1 << 30
	MaxControlPoints = 1 << 20
	MaxRefinedPoints = 1 << 15 // a refined search keeps Q at every control point
)

// A Spec holds the choices from which meshes are made.
type Spec struct {
	Plant   *plant.Plant
	Method  stencil.Method
	Refine  bool
	Exact   []bool // see [Mesh]
	Lattice bool

	Points          []int            // for each state, within its range
	Box             []plant.Interval // that the nodes must cover
	Centre          []float64        // about which the box is widened
	undefinedBeyond []bool           // whether the plant is NaN just outside each state's range

	Samples  []int            // for each control
	Searched []plant.Interval // for each control,
	Fitted   []bool           // and whether that is fitted to the law, rather than its limits
}

// The numbers of points that are used where none is given, by number of axes.
var (
	defaultPoints         = [plant.MaxStates]int{1001, 201, 41, 21, 13, 9, 7, 5}
	coarsePoints          = [plant.MaxStates]int{65, 33, 17, 9, 9, 9, 5, 5}
	defaultSamples        = [plant.MaxControls]int{41, 17, 9, 9}
	defaultRefinedSamples = [plant.MaxControls]int{33, 13, 7, 5}
)

// cellMultiple makes an axis halve twice with the same nodes, on each side of its middle.
const cellMultiple = 8

// seam returns how many nodes fewer than cells + 1 an axis has.
func seam(s plant.State) int {
	if s.Edge == grid.Wrap {
		return 1
	}
	return 0
}

// New returns the first spec for a plant. If points is not 0, it replaces that of each state without explicit values.
func New(p *plant.Plant, method stencil.Method, refine bool, points int) Spec {
	s := Spec{Plant: p, Method: method, Refine: refine, Exact: make([]bool, len(p.States))}
	finer, scaled := 1.0, 0.0
	for d, state := range p.States {
		own := ownPoints(p, state)
		if points != 0 && state.Values == nil {
			finer = finer * float64(points-1) / float64(own-1)
			scaled++
			own = points
		}
		box := plant.Between(state.Range())
		centre := (box.Lo + box.Hi) / 2
		if state.Edge == grid.Open && (p.IsRegulator() || p.Equilibrium != nil) { // hold the equilibrium well inside
			centre = p.RestState(d)
			room := max(box.Hi-centre, centre-box.Lo) / 4
			box = box.Hull(centre-room, centre+room)
		}
		s.Points, s.Box, s.Centre = append(s.Points, own), append(s.Box, box), append(s.Centre, centre)
		s.undefinedBeyond = append(s.undefinedBeyond, state.Edge == grid.Open && isUndefinedBeyond(p, d, state.Width()/float64(own)))
	}
	s.Samples = s.samples(math.Pow(finer, 1/max(scaled, 1)))
	return s.guessControls()
}

func ownPoints(p *plant.Plant, state plant.State) int {
	if state.Values != nil || state.Points != 0 {
		return max(len(state.Values), state.Points)
	}
	points := defaultPoints[len(p.States)-1]
	if len(p.Controls) > 1 && len(p.States) <= 2 {
		points = points/2 + 1 // which leaves room for control points to match
	}
	return points - seam(state)
}

// isUndefinedBeyond reports whether the plant gives NaN that far past an end of a state's range.
func isUndefinedBeyond(p *plant.Plant, axis int, far float64) bool {
	below, above := p.Diagonal(0.5), p.Diagonal(0.5)
	lo, hi := p.States[axis].Range()
	below[axis], above[axis] = lo-far, hi+far
	points := p.AtRest(below, above)
	return !plant.AllFinite(slices.Concat(append(p.Apply(p.Next, len(p.States), points), p.Scalars(p.Cost, points...))...)...)
}

// Nodes returns about how many nodes the box has, and the range alone, without making them.
func (s Spec) Nodes() (box, inRange float64) {
	box, inRange = 1, 1
	for d, state := range s.Plant.States {
		points, wider := float64(s.Points[d]), max(s.Box[d].Width()/state.Width(), 1)
		if state.Log {
			wider = min(wider, 2) + max(math.Log(s.Box[d].Hi/state.Max), 0)/math.Log(state.Max/state.Min)
		}
		box *= 1 + (points-1)*wider
		inRange *= points
	}
	return box, inRange
}

// Coarse returns the spec with few nodes on each axis that is free to change.
func (s Spec) Coarse() Spec {
	return s.withPoints(func(d int) int { return coarsePoints[len(s.Points)-1] - seam(s.Plant.States[d]) })
}

// Finer returns the spec with factor·weights[d] times the cells on each axis that is free to change, and never fewer.
func (s Spec) Finer(factor float64, weights []float64) Spec {
	return s.withPoints(func(d int) int {
		fewer := seam(s.Plant.States[d])
		cells := float64(s.Points[d]-1+fewer) * max(factor*weights[d], 1)
		return cellMultiple*int(math.Ceil(min(cells, MaxNodes)/cellMultiple)) + 1 - fewer
	})
}

func (s Spec) withPoints(points func(d int) int) Spec {
	s.Points = slices.Clone(s.Points)
	for d, state := range s.Plant.States {
		if state.Values == nil && !s.Exact[d] {
			s.Points[d] = points(d)
		}
	}
	return s
}

// MaxWidening bounds the factor by which one widening multiplies the nodes.
const MaxWidening = 2.5

// WideningFactor returns by how much each open axis grows in one widening: by at most a half.
func (s Spec) WideningFactor() float64 {
	open := slices.DeleteFunc(slices.Clone(s.Plant.States), func(state plant.State) bool { return state.Edge != grid.Open })
	return min(1.5, math.Pow(MaxWidening, 1/float64(len(open))))
}

// Wider returns the box stretched about its centre along the open axes.
func (s Spec) Wider(factor float64) []plant.Interval {
	box := slices.Clone(s.Box)
	for d, state := range s.Plant.States {
		if state.Edge == grid.Open {
			box[d] = box[d].Scaled(s.Centre[d], factor)
		}
	}
	return box
}

// Towards returns the spec whose box has grown towards target as far as the budget
// of nodes allows, and whether it has grown enough to matter.
func (s Spec) Towards(target []plant.Interval) (_ Spec, grown bool) {
	const (
		budgetFactor, leastBudget = 4, 1 << 21 // times the nodes of the range, and in nodes
		backOff, leastFraction    = 0.8, 0.1   // of the way to the target
		leastGrowth               = 1.02
	)
	_, inRange := s.Nodes()
	trial := s
	trial.Box = slices.Clone(s.Box)
	for fraction := 1.0; fraction > leastFraction; fraction *= backOff {
		grown = false
		for d, now := range s.Box {
			to := now.Hull(target[d].Lo, target[d].Hi)
			trial.Box[d] = plant.Between(now.Lo+fraction*(to.Lo-now.Lo), now.Hi+fraction*(to.Hi-now.Hi))
			grown = grown || trial.Box[d].Width() > leastGrowth*now.Width()
		}
		if nodes, _ := trial.Nodes(); grown && nodes <= max(budgetFactor*inRange, leastBudget) {
			return trial, true
		}
	}
	return s, false
}

// Notes says in words how m differs from what was asked for.
func (s Spec) Notes(m Mesh) (notes []string) {
	p, rest := s.Plant, s.Plant.Rest()
	for d, state := range p.States {
		if plain, _ := s.axis(d, state, s.Points[d], s.Box[d], false); p.IsRegulator() && !hasNode(plain, plain.Confine(rest.X[d])) {
			notes = append(notes, fmt.Sprintf("the nodes of %s were rearranged to put one at the equilibrium, %g", p.InputName(d), rest.X[d]))
		}
	}
	for j, c := range p.Controls {
		if c.Points != 0 && len(m.Controls[j]) > s.Samples[j] {
			notes = append(notes, fmt.Sprintf("%s gained a point at the equilibrium, %g", p.ControlName(j), rest.U[j]))
		}
	}
	if p.IsConstrained() && p.HasNormalNoise() {
		notes = append(notes, "a normal noise has no bound, so walls and constraints are held only for the draws of its quadrature")
	}
	return notes
}
