package plant

import (
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A Graph builds expressions over the inputs of a plant.
type Graph struct {
	formula.Graph
	X, U, W []formula.Expr
	K       formula.Expr

	plant  *Plant
	layout *stencil.Layout
}

// NewGraph returns an empty graph. The layout's nodes say only what counts as rounding; see [Graph.Settle].
func (p *Plant) NewGraph(layout *stencil.Layout) *Graph {
	g := &Graph{Graph: *formula.NewGraph(p.Shape(0)), plant: p, layout: layout}
	in := make([]formula.Expr, p.Inputs())
	for i := range in {
		in[i] = g.Input(i)
	}
	n, m := len(p.States), len(p.Controls)
	g.X, g.U, g.W, g.K = in[:n:n], in[n:n+m], in[n+m:], g.Input(len(in))
	return g
}

// OfState returns a function of the state x at step k, with the rest control and the mean noise.
func (g *Graph) OfState(f formula.Function, x []formula.Expr, k formula.Expr) formula.Expr {
	args := slices.Clone(x)
	for _, value := range g.plant.Rest().Inputs()[len(x):g.plant.Inputs()] {
		args = append(args, g.Const(value))
	}
	return g.Call(f, g.plant.Shape(1), append(args, k))[0]
}

// Greatest returns the largest of some margins, or −Huge if there are none.
func (g *Graph) Greatest(margins ...formula.Expr) formula.Expr {
	none := g.Const(-stencil.Huge)
	greatest := none
	for _, m := range margins {
		if greatest == none {
			greatest = m
		} else if m != none {
			greatest = g.Op(formula.OpMax, greatest, m)
		}
	}
	return greatest
}

// choose returns a where the flag is 1, and b where it is 0.
func (g *Graph) choose(flag, a, b formula.Expr) formula.Expr {
	switch {
	case flag == g.Const(0) || a == b:
		return b
	case flag == g.Const(1):
		return a
	}
	return g.Op(formula.OpSelect, flag, a, b)
}

// Confine returns a state after wraps and clamps.
func (g *Graph) Confine(x []formula.Expr) (y []formula.Expr) {
	for d, e := range x {
		switch lo, hi := g.plant.States[d].Range(); g.plant.States[d].Edge {
		case grid.Clamp:
			e = g.Op(formula.OpMin, g.Op(formula.OpMax, e, g.Const(lo)), g.Const(hi))
		case grid.Wrap:
			turns := g.Op(formula.OpFloor, g.Op(formula.OpDiv, g.Op(formula.OpSub, e, g.Const(lo)), g.Const(hi-lo)))
			e = g.Op(formula.OpMulAdd, turns, g.Const(lo-hi), e)
		case grid.Open, grid.Wall:
		}
		y = append(y, e)
	}
	return y
}

// Settle is [Graph.Confine], after moving onto its node each coordinate within rounding of one, so that x == 0 can hold.
func (g *Graph) Settle(x []formula.Expr) []formula.Expr {
	var snapped []formula.Expr
	for d := range x {
		snapped = append(snapped, g.Call(snap{g.layout, d}, formula.Shape{States: 1, Outputs: 1}, x[d:d+1])...)
	}
	return g.Confine(snapped)
}

// A snap is [stencil.Layout.Snap] on one axis, as a node of a graph.
type snap struct {
	layout *stencil.Layout
	axis   int
}

func (snap) Reads(int) formula.Inputs { return 1 }

func (s snap) Bind(formula.Shape) formula.Evaluator {
	columns := vec.Columns(3)
	return func(in [][]float64, _ formula.Inputs, n int) [][]float64 {
		vec.Resize(columns, n)
		y, position, offset := columns[0], columns[1], columns[2]
		vec.Copy(y, in[0])
		s.layout.Locate(s.axis, position, y)
		vec.Floor(offset, position)
		vec.Sub(offset, offset, position)
		if vec.Greatest(offset) == 0 { // some lane is at a node
			s.layout.Snap(s.axis, y, position)
		}
		return columns[:1]
	}
}
