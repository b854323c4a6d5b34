// Package mesh makes discretisations of states, controls and noise: the first one, and coarser,
// finer and wider ones. Its functions change nothing that they are given.
package mesh

import (
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
)

// A Mesh is one discretisation of states, controls and noise.
type Mesh struct {
	Box        grid.Grid
	Range      grid.Window // the nodes that cover the range
	Controls   [][]float64 // the points of each control
	Quadrature plant.Quadrature

	Exact   []bool // for each axis, whether successors always land on its nodes
	Lattice bool   // whether all axes are exact, and all controls discrete
}

// ControlPoints returns the number of combinations of control points.
func (m Mesh) ControlPoints() int {
	count := 1
	for _, points := range m.Controls {
		count *= len(points)
	}
	return count
}

// Mesh returns the finest mesh.
func (s Spec) Mesh() (Mesh, error) {
	p := s.Plant
	m := Mesh{Quadrature: p.Quadrature(), Exact: s.Exact, Lattice: s.Lattice}
	for d, state := range p.States {
		a, err := s.axis(d, state, s.Points[d], s.Box[d], p.IsRegulator())
		if err != nil {
			return m, plant.Errorf(plant.Key("state", d, "range"), "state %s: its range is too narrow or too wide for floating point: %v", p.InputName(d), err)
		}
		m.Box = append(m.Box, a)
	}
	for j := range p.Controls {
		m.Controls = append(m.Controls, s.controlPoints(j))
	}
	return s.onBox(m, m.Box), nil
}

// onBox returns m with another box, and with controls that may be changed.
func (s Spec) onBox(m Mesh, box grid.Grid) Mesh {
	m.Box, m.Range, m.Controls = box, box.Whole(), slices.Clone(m.Controls)
	for d, state := range s.Plant.States {
		if lo, hi := state.Range(); state.Edge == grid.Open {
			m.Range.Start[d] = max(int(math.Floor(box[d].Position(lo))), 0)
			m.Range.Shape[d] = min(int(math.Ceil(box[d].Position(hi))), box[d].Cells()) - m.Range.Start[d] + 1
		}
	}
	return m
}

// The least sizes of coarser meshes.
const (
	Fewest        = 5   // nodes, or control points, that can be halved
	fewestRefined = 33  // points of a refined search that can be halved without losing a local minimum
	coarsest      = 600 // nodes below which a still coarser start saves nothing
)

// Hierarchy returns ever coarser meshes: two for the error bar, and more as long as they
// make a useful start. halvings counts the steps, up to 2, that halve every axis.
func (s Spec) Hierarchy() (meshes []Mesh, halvings int, err error) {
	m, err := s.Mesh()
	if err != nil {
		return nil, 0, err
	}
	for meshes = []Mesh{m}; halvings < 2; halvings++ {
		next, whole := s.coarser(m, Fewest)
		sameControls := s.Refine && len(m.Controls) == 1 || slices.EqualFunc(next.Controls, m.Controls, slices.Equal)
		if !whole || next.Box.Len() == m.Box.Len() && sameControls {
			break
		}
		m = next
		meshes = append(meshes, m)
	}
	return append(meshes, s.Coarsen(m, coarsest, 2*Fewest-1)[1:]...), halvings, nil
}

// Coarsen returns m and ever coarser meshes, down to that many nodes. It leaves alone the axes with fewer than least.
func (s Spec) Coarsen(m Mesh, nodes, least int) []Mesh {
	meshes := []Mesh{m}
	for m.Box.Len() > nodes {
		next, _ := s.coarser(m, least)
		if next.Box.Len() == m.Box.Len() {
			break
		}
		m = next
		meshes = append(meshes, m)
	}
	return meshes
}

// coarser returns the mesh of twice the spacing, and whether it could halve each
// axis that is not exact. It keeps a node at the equilibrium wherever m has one.
func (s Spec) coarser(m Mesh, least int) (_ Mesh, whole bool) {
	p, rest, box := s.Plant, s.Plant.Rest(), slices.Clone(m.Box)
	whole = true
	for d, a := range box {
		if s.Exact[d] {
			continue
		}
		kept := []float64{rest.X[d]}
		if lo, hi := p.States[d].Range(); s.undefinedBeyond[d] {
			kept = append(kept, lo, hi)
		}
		if half, err := halveAxis(a, kept); a.Len() >= least && err == nil {
			box[d] = half
		} else {
			whole = false
		}
	}
	m = s.onBox(m, box)
	for j, points := range m.Controls {
		if p.Controls[j].IsContinuous() && len(points) >= Fewest && (!s.Refine || len(points) >= fewestRefined) {
			m.Controls[j] = halveAbout(points, rest.U[j])
		}
	}
	if s.Refine && len(m.Controls) > 1 { // where a search of several controls stalls, another start shows it
		m.Controls = Jittered(p, m.Controls)
	}
	return m, whole
}

// Reference returns a mesh of half the spacing, to be solved with cubics and a refined search, and
// whether that is small enough to pay and any better. On few nodes errors do not average out,
// and vary too erratically from grid to grid for coarser ones to predict them.
func (s Spec) Reference(m Mesh) (Mesh, bool) {
	const mostNodes, mostPairs = 4100, 512 // the pairs are of control point and draw
	if m.Box.Len() > mostNodes>>len(m.Box) || s.Plant.Horizon > 0 || s.Lattice || s.Method == stencil.Cubic && s.Refine {
		return m, false
	}
	box := slices.Clone(m.Box)
	for d, a := range box {
		if !s.Exact[d] {
			box[d] = doubleAxis(a)
		}
	}
	m = s.onBox(m, box)
	for j, c := range s.Plant.Controls {
		for c.IsContinuous() && len(m.Controls[j]) > 2*defaultRefinedSamples[len(m.Controls)-1] {
			m.Controls[j] = halveAbout(m.Controls[j], s.Plant.Rest().U[j])
		}
	}
	return m, m.ControlPoints()*len(m.Quadrature.Draws) <= mostPairs
}

// Widened returns m with more nodes beyond its open edges, by [Spec.WideningFactor].
func (s Spec) Widened(m Mesh) (_ Mesh, err error) {
	const farFactor, farGrowth = 16, 1.5 // with a horizon and few states, a few wide cells look for what lies far out
	p, factor, box := s.Plant, s.WideningFactor(), slices.Clone(m.Box)
	for d, state := range p.States {
		if state.Edge != grid.Open {
			continue
		}
		box[d], err = s.axis(d, plant.State{Values: box[d].Nodes(), Log: state.Log}, 0, s.Wider(factor)[d], p.IsRegulator())
		if err == nil && p.Horizon > 0 && len(box) <= 2 {
			box[d], err = grid.Uneven(extendUnevenly(box[d].Nodes(), s.Wider(farFactor)[d], farGrowth, state.Log), grid.Open)
		}
		if err != nil {
			return m, err
		}
	}
	m = s.onBox(m, box)
	for j, c := range p.Controls {
		if s.Fitted[j] { // further out, the plant needs more
			points := extendUnevenly(m.Controls[j], s.StretchControls(factor).Searched[j], gentleGrowth, false)
			m.Controls[j] = slices.DeleteFunc(points, func(u float64) bool { return !c.Allows(u) })
		}
	}
	return m, nil
}
