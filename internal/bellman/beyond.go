package bellman

import (
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// Beyond holds the constants of the rule V(y) = b + ρ·(V(ŷ) − b) for a state y past the open edges of the box.
//
// y overshoots the box by a factor r about the centre c, and ŷ = c + (y − c)/r. b is a lower bound on V. The growth
// of the stage cost ℓ under the rest control gives ρ = (ℓ(y) − ℓ_min)/(ℓ(ŷ) − ℓ_min), kept within [1, r²]. So the
// rule is monotone, and exact for a linear plant with a quadratic cost. With no centre it is not applied.
type Beyond struct {
	Centre        []float64
	LeastCost     float64 // under any control
	LeastRestCost float64 // ℓ_min
	LeastTerminal float64
	Fatal         bool // a step out of the box with γρ ≥ 1 is inadmissible
}

// LeastValue returns b, a lower bound on the value after the step.
func (T *Operator) LeastValue() float64 {
	p, gamma, b := T.Plant, T.Plant.Gamma(), T.Scheme.Beyond
	var running, ending float64
	switch left := float64(p.Horizon - T.K - 1); {
	case p.Horizon > 0 && gamma == 1:
		running, ending = b.LeastCost*left, b.LeastTerminal
	case p.Horizon > 0:
		tail := math.Pow(gamma, left)
		running, ending = b.LeastCost*(1-tail)/(1-gamma), b.LeastTerminal*tail
	case gamma < 1:
		running = b.LeastCost / (1 - gamma)
	}
	if p.Goal != nil {
		return min(running, 0) + min(b.LeastTerminal, 0)
	}
	return running + ending
}

// beyondGraph returns the nodes of y, ŷ, ρ and r² for a state after wraps and clamps.
func (T *Operator) beyondGraph(g *plant.Graph, y []formula.Expr) []formula.Expr {
	centre := T.Scheme.Beyond.Centre
	if centre == nil || !T.Plant.HasEdge(grid.Open) {
		return nil
	}
	one := g.Const(1)
	r := one
	for d, a := range T.Mesh.Box {
		if a.Edge() != grid.Open {
			continue
		}
		for side, end := range [...]float64{a.Min() - centre[d], a.Max() - centre[d]} {
			if float64(2*side-1)*end > 0 { // rounded down, so that the edge itself has r = 1
				r = g.Op(formula.OpMax, r, g.Op(formula.OpMul, g.Op(formula.OpSub, y[d], g.Const(centre[d])), g.Const((1-0x1p-52)/end)))
			}
		}
	}
	inner := slices.Clone(y)
	for d, a := range T.Mesh.Box {
		if c := g.Const(centre[d]); a.Edge() == grid.Open {
			shrunk := g.Op(formula.OpMulAdd, g.Op(formula.OpSub, y[d], c), g.Op(formula.OpDiv, one, r), c)
			inner[d] = g.Op(formula.OpSelect, g.Op(formula.OpLess, one, r), shrunk, y[d]) // inside the box, not even rounding may move it
		}
	}
	square := g.Op(formula.OpMul, r, r)
	return append(slices.Concat(y, inner), T.growth(g, y, inner, square), square)
}

// growth returns ρ. Where its numerator and denominator are both 0, a regulator grows as r² and other problems not at all.
func (T *Operator) growth(g *plant.Graph, y, inner []formula.Expr, square formula.Expr) formula.Expr {
	p, one := T.Plant, g.Const(1)
	if p.Cost == nil {
		return one
	}
	least, withTerminal := T.Scheme.Beyond.LeastRestCost, p.Horizon > 0 && p.TerminalCost != nil
	if withTerminal { // with a horizon, the value may grow by its terminal cost alone
		least += T.Scheme.Beyond.LeastTerminal
	}
	const roundoff, tiny = 1e-13, 1e-200
	excess := func(x []formula.Expr, ifZero formula.Expr) formula.Expr {
		e := g.Op(formula.OpMulAdd, g.OfState(p.Cost, x, g.K), g.Const(p.Sign()), g.Const(-least))
		if withTerminal {
			e = g.Op(formula.OpMulAdd, g.OfState(p.TerminalCost, x, g.Const(float64(p.Horizon))), g.Const(p.Sign()), e)
		}
		return g.Op(formula.OpMulAdd, g.Const(roundoff*math.Abs(least)+tiny), ifZero, g.Op(formula.OpMax, e, g.Const(0)))
	}
	ifZero := one
	if p.IsRegulator() {
		ifZero = square
	}
	ratio := g.Op(formula.OpDiv, excess(y, ifZero), excess(inner, one))
	return g.Op(formula.OpOrElse, g.Op(formula.OpMax, g.Op(formula.OpMin, ratio, square), one), one)
}

// A continuation is the part of a [Transition] that the rule for open edges sets.
type continuation struct {
	projection [][]float64 // the outputs of beyondGraph, or nil if the rule was not applied
	positions  [][]float64 // of ŷ
	own        [][]float64 // for the columns that the rule replaces
}

func newContinuation(states int) continuation {
	return continuation{positions: vec.Columns(states), own: vec.Columns(4)}
}

// leavesBox reports whether the rule applies to some lane.
func (w *Workspace) leavesBox() bool {
	for d, outside := range w.outside {
		if outside && w.T.Plant.States[d].Edge == grid.Open {
			return w.T.Scheme.Beyond.Centre != nil
		}
	}
	return false
}

// continueBeyond applies the rule: weight·V(y) = weight·(1 − ρ)·b + weight·ρ·V(ŷ).
func (w *Workspace) continueBeyond() {
	n := len(w.X)
	w.projection = w.machine.Run(beyondGroup)
	vec.Resize(w.positions, w.N)
	vec.Resize(w.own, w.N)
	for d, s := range w.T.Plant.States {
		if s.Edge == grid.Open {
			w.T.Layout.Locate(d, w.positions[d], w.projection[n+d])
		} else {
			copy(w.positions[d], w.Located[d])
		}
	}
	cost, weight := w.own[0], w.own[1]
	vec.Mul(weight, w.projection[2*n], w.Weight)
	vec.Sub(cost, w.Weight, weight)
	vec.MulAdd(cost, cost, w.uniform(w.T.LeastValue()), w.Cost)
	w.Cost, w.Weight, w.Position = cost, weight, w.positions
}

// forbidEscapes makes inadmissible the steps that leave the box where that is fatal, or that overflow.
func (w *Workspace) forbidEscapes() {
	const overflow, clearlyOutside = 1e60, 1 + 1e-10 // of r²
	squares, fatal := w.projection[2*len(w.X)+1], w.T.Scheme.Beyond.Fatal
	if !fatal && vec.Greatest(squares) < overflow {
		return
	}
	inadmissible, margin := w.own[2], w.own[3]
	copy(inadmissible, w.Inadmissible)
	copy(margin, w.margin)
	for i, square := range squares {
		switch {
		case square < overflow && !(fatal && square > clearlyOutside && w.Weight[i] >= 1):
		case w.Ended[i] == 1:
			w.Cost[i], w.Weight[i] = w.machine.Run(outcomeGroup)[0][i], 0
		default:
			w.Cost[i], w.Weight[i] = stencil.Huge, 0
			inadmissible[i], margin[i] = 1, max(margin[i], 1)
		}
	}
	w.Inadmissible, w.margin = inadmissible, margin
}

// IsBeyond reports whether the rule has moved a lane by more than rounding.
func (w *Workspace) IsBeyond(lane int) bool {
	const roundoff = 1e-12
	for d := 0; w.projection != nil && d < len(w.X); d++ {
		if a := w.T.Mesh.Box[d]; math.Abs(w.projection[len(w.X)+d][lane]-w.projection[d][lane]) > roundoff*(a.Max()-a.Min()) {
			return true
		}
	}
	return false
}
