package viability

import (
	"math"
	"slices"
	"strings"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/bellman/bellmantest"
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/plant/planttest"
)

var ghosts = bellman.Scheme{Ghosts: true}

// walk moves along the whole numbers from 0 to 10, by one of some steps.
func walk(t *testing.T, cost string, steps ...float64) *plant.Plant {
	t.Helper()
	return planttest.Scalar(t, plant.State{Max: 10, Points: 11, Edge: grid.Wall}, plant.Control{Values: steps}, "x + u", cost)
}

func members(set grid.Set) (nodes []uint32) {
	set.Range(func(node uint32) { nodes = append(nodes, node) })
	return nodes
}

func classify(t *testing.T, p *plant.Plant) (Nodes, *bellman.Value) {
	t.Helper()
	nodes, V, err := Classify(t.Context(), bellmantest.Operator(t, p, ghosts), Options{CostScale: 1, FindInfinite: true})
	planttest.Must(t, err)
	return nodes, V
}

// x' = 2x + u with |u| ≤ 1 can be held exactly where |x| ≤ 1.
func TestTheViabilityKernel(t *testing.T) {
	p := planttest.Scalar(t, plant.State{Min: -2, Max: 2, Points: 41, Edge: grid.Wall}, plant.Control{Min: -1, Max: 1, Points: 21}, "2*x + u", "1")
	p.Discount = 0.9
	nodes, V := classify(t, p)
	for node := range 41 {
		if want := node >= 10 && node <= 30; V.IsFinite(node) != want || nodes.Fixed.Contains(uint32(node)) == want || (V.LevelSet[node] <= 0) != want {
			t.Errorf("node %d has the value %v and the level %v", node, V.At(node), V.LevelSet[node])
		}
	}
}

func TestWithoutADiscountTheGoalMustBeReachable(t *testing.T) {
	p := walk(t, "1", -2, 0, 2)
	p.Goal, p.TerminalCost = planttest.Function(t, p, "abs(x - 4)"), planttest.Function(t, p, "7")
	nodes, V := classify(t, p)
	for node := range 11 {
		if V.IsFinite(node) != (node%2 == 0) {
			t.Errorf("node %d has the value %v", node, V.At(node))
		}
	}
	if !slices.Equal(members(nodes.Goals), []uint32{4}) || V.At(4) != 7 {
		t.Errorf("the goals are %v, with the value %v", members(nodes.Goals), V.At(4))
	}
}

// Steps are free from 0 to 3 and at 7, but every step goes down, and from 7 it leads to a cost.
func TestTheZeroCostSetIsInvariant(t *testing.T) {
	p := walk(t, "x <= 3 or x == 7 ? 0 : 1", -1)
	p.States[0].Edge = grid.Clamp
	if nodes, _ := classify(t, p); !slices.Equal(members(nodes.ZeroCost), []uint32{0, 1, 2, 3}) || nodes.Fixed.Count() != 4 {
		t.Errorf("the zero-cost set is %v", members(nodes.ZeroCost))
	}
}

func TestAGhostNodeKeepsAValueIfItCanComeBack(t *testing.T) {
	p := walk(t, "1", -1, 0)
	p.Discount, p.Constraints = 0.5, []formula.Function{planttest.Function(t, p, "x - 7.5")}
	if nodes, V := classify(t, p); !slices.Equal(members(nodes.Ghosts), []uint32{8, 9, 10}) || !V.IsFinite(8) || V.IsFinite(9) {
		t.Errorf("the ghost nodes are %v, with the values %v", members(nodes.Ghosts), V.Block(8, 11))
	}
}

func TestExactAxes(t *testing.T) {
	for step, want := range map[float64]bool{2: true, 0.5: false} {
		exact, err := ExactAxes(t.Context(), bellmantest.Operator(t, walk(t, "1", 0, step), ghosts))
		if err != nil || exact[0] != want {
			t.Errorf("for a step of %v: %v, %v", step, exact, err)
		}
	}
}

// opaque hides that a function is a formula, and what it reads.
type opaque struct{ formula.Function }

func (opaque) Reads(int) formula.Inputs { return formula.AllInputs }

func TestConstraintsOnTheStateAloneAreRecognised(t *testing.T) {
	for text, want := range map[string]bool{"x - 5": true, "sqrt(x - 5)": true, "x + u": false, "x == 9 and k == 2 ? u : x": false} {
		p := walk(t, "1", -1, 0)
		p.Horizon, p.Constraints = 3, []formula.Function{opaque{planttest.Function(t, p, text)}}
		marked, err := MarkStateConstraints(t.Context(), p, bellmantest.Operator(t, p, ghosts).Mesh, nil)
		if err != nil || marked.IsOfState(marked.Constraints[0]) != want || p.IsOfState(p.Constraints[0]) {
			t.Errorf("%s: %+v, %v", text, marked.Constraints, err)
		}
	}
}

func TestCostBounds(t *testing.T) {
	p := walk(t, "(x - 4)^2 + 2 - where(x == 10, 50*u, 0) - u", 0, 1)
	p.Discount = 0.5
	b, scale, err := CostBounds(t.Context(), bellmantest.Operator(t, p, ghosts))
	if err != nil || b.LeastCost != 1 || b.LeastRestCost != 2 || math.Abs(scale-38) > 1e-12 {
		t.Errorf("got %+v, %v, %v", b, scale, err)
	}
	if _, _, err := CostBounds(t.Context(), bellmantest.Operator(t, walk(t, "x - u", 0, 1), ghosts)); err == nil || !strings.Contains(err.Error(), "negative at x = 0, u = 1") {
		t.Errorf("for a regulator with a negative cost, the error is %v", err)
	}
}
