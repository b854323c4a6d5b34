package mesh

import (
	"fmt"
	"slices"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/plant/planttest"
	"example.org/costogo/internal/stencil"
)

func integrator(t *testing.T, x plant.State, u plant.Control) Spec {
	t.Helper()
	return New(planttest.Scalar(t, x, u, "x + u", "x^2 + u^2"), stencil.Multilinear, false, 0)
}

func TestEveryLevelOfARegulatorHasTheEquilibriumAndCoversTheRange(t *testing.T) {
	for _, edge := range []grid.Edge{grid.Open, grid.Clamp, grid.Wrap, grid.Wall} {
		meshes, halvings, err := integrator(t, plant.State{Min: -0.37, Max: 1, Points: 5000, Edge: edge}, plant.Control{Min: -1, Max: 0.7, Points: 20}).Hierarchy()
		if err != nil || halvings != 2 || len(meshes) != 5 {
			t.Fatalf("%v: %d meshes, %d halvings, %v", edge, len(meshes), halvings, err)
		}
		for i, m := range meshes {
			a, cells := m.Box.Crop(m.Range)[0], float64(m.Box[0].Cells())
			if !hasNode(a, 0) || !slices.Contains(m.Controls[0], 0) || !a.Contains(-0.37) || !a.Contains(1) {
				t.Errorf("%v, level %d: [%v, %v], with the controls %v", edge, i, a.Min(), a.Max(), m.Controls)
			}
			planttest.Near(t, "the cells of a level", cells, float64(meshes[0].Box[0].Cells()>>i), 3) // each halving may round up on both sides
		}
	}
}

func TestAnExactAxisIsNeverChanged(t *testing.T) {
	s := integrator(t, plant.State{Max: 100, Points: 101, Edge: grid.Clamp}, plant.Control{Values: []float64{1, -1, 0}})
	s.Exact = []bool{true}
	meshes, halvings, err := s.Coarse().Finer(3, []float64{1}).Hierarchy()
	if err != nil || len(meshes) != 1 || halvings != 0 || meshes[0].Box.Len() != 101 || !slices.Equal(meshes[0].Controls[0], []float64{-1, 0, 1}) {
		t.Errorf("got %+v, %d, %v", meshes, halvings, err)
	}
}

func TestAWiderMeshKeepsTheNodesOfTheRange(t *testing.T) {
	s := integrator(t, plant.State{Min: -1, Max: 1, Points: 21}, plant.Control{})
	m, err := s.Mesh()
	planttest.Must(t, err)
	wide, err := s.Widened(m)
	planttest.Must(t, err)
	if a := wide.Box[0]; a.Len() != 31 || a.Max() != 1.5 || !slices.Equal(wide.Box.Crop(wide.Range)[0].Nodes(), m.Box[0].Nodes()) {
		t.Errorf("the nodes are %v", a.Nodes())
	}
}

func TestTheBoxGrowsOnlyWithinItsBudget(t *testing.T) {
	s := integrator(t, plant.State{Min: -1, Max: 1, Points: 1 << 20}, plant.Control{})
	wider, grown := s.Towards(s.Wider(10))
	if nodes, inRange := wider.Nodes(); !grown || nodes > 4*inRange || nodes < 3*inRange {
		t.Errorf("%v nodes for %v in the range", nodes, inRange)
	}
	if _, grown := s.Towards(s.Wider(1.01)); grown {
		t.Error("a hundredth counts as growth")
	}
}

func TestAnUnboundedControlIsFittedToItsLaw(t *testing.T) {
	s := integrator(t, plant.State{Min: -1, Max: 1}, plant.Control{})
	m, err := s.Mesh()
	planttest.Must(t, err)
	for _, c := range []struct {
		used, want  plant.Interval
		trim, again bool
	}{
		{plant.Between(-1, 1), plant.Between(-8, 8), false, false}, // 2 crosses the box, and there is a reserve of 4
		{plant.Between(-1, 1), plant.Between(-1.25, 1.25), true, false},
		{plant.Between(-1, 8), plant.Between(-8, 16), true, true},
	} {
		if fitted, again := s.FitControls(m, []plant.Interval{c.used}, c.trim); fitted.Searched[0] != c.want || again != c.again {
			t.Errorf("%+v: got %v, %v", c, fitted.Searched, again)
		}
	}
}

func TestNoMakerChangesWhatItIsGiven(t *testing.T) {
	s := integrator(t, plant.State{Min: -1, Max: 1, Points: 21}, plant.Control{})
	m, err := s.Mesh()
	planttest.Must(t, err)
	before := fmt.Sprint(s, m)
	s.Coarse()
	s.Finer(2, []float64{1})
	s.Towards(s.Wider(3))
	s.StretchControls(2)
	s.FitControls(m, []plant.Interval{{Lo: -100, Hi: 100}}, true)
	s.Refined()
	s.RefinedCoarsely()
	s.Coarsen(m, 1, Fewest)
	s.Reference(m)
	s.OffLattice(m)
	s.DenserControls(m)
	Jittered(s.Plant, m.Controls)
	if _, err := s.Widened(m); err != nil || fmt.Sprint(s, m) != before {
		t.Errorf("%v\n%v\nwas\n%v", err, fmt.Sprint(s, m), before)
	}
}
