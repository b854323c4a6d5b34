package plant

import (
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/stencil"
)

// A Step is the meaning of one step, as nodes of a [Graph]. It is worth Cost + Weight·V(Next), as a cost to minimise.
// A margin is at most 0 where its condition holds; a flag is 1 or 0.
type Step struct {
	Successor []formula.Expr // F(x, u, w)
	Stage     formula.Expr   // U(x, u, w)
	Next      []formula.Expr // the successor after wraps and clamps

	Violation formula.Expr // the greatest margin of the constraints on this step
	Margin    formula.Expr // the greatest margin of the walls and the constraints on Next; the goal lifts them
	Ended     formula.Expr // flags the goal or the horizon
	// Event is above 0, or NaN, where a step ends the run or breaks a condition.
	// Elsewhere, if Successor and Stage are finite, Cost is Stage and Weight is γ.
	Event formula.Expr

	Terminal     formula.Expr // the terminal cost at Next, in the problem's own sign
	Inadmissible formula.Expr // flags a broken condition, a NaN or an infinite cost
	Cost, Weight formula.Expr
}

// Step builds a step of the plant, which is the last of a horizon if last is set.
//
// With ghosts, a constraint on the state alone is tested only at the successor. A path is held to it all the same,
// but nodes just past it keep a value, so that a path can run along a constraint that lies between nodes.
func (g *Graph) Step(last, ghosts bool) (s Step) {
	p, zero, one := g.plant, g.Const(0), g.Const(1)
	now := slices.Concat(g.X, g.U, g.W, []formula.Expr{g.K})
	s.Successor = g.Call(p.Next, p.Shape(len(g.X)), now)
	s.Stage = g.Call(p.Cost, p.Shape(1), now)[0]
	if p.Maximize {
		s.Stage = g.Op(formula.OpNeg, s.Stage)
	}
	s.Next = g.Settle(s.Successor)

	later := zero
	if p.Horizon > 0 {
		later = g.Op(formula.OpAdd, g.K, one)
	}
	conditions, margins := p.StateConstraints(), g.wallMargins(s.Successor)
	if last {
		conditions = p.TerminalConstraints
	}
	for _, c := range conditions {
		margins = append(margins, g.OfState(c, s.Next, later))
	}
	s.Violation, s.Margin = g.violation(now, ghosts), g.Greatest(margins...)

	s.Ended, s.Terminal = zero, zero
	if p.Goal != nil {
		s.Ended = g.Op(formula.OpLessEq, g.OfState(p.Goal, s.Next, later), zero)
		s.Margin = g.choose(s.Ended, g.Greatest(), s.Margin)
	}
	if last {
		s.Ended = one
	}
	if p.TerminalCost != nil {
		s.Terminal = g.OfState(p.TerminalCost, s.Next, later)
	}
	worst := g.Greatest(s.Violation, s.Margin)
	s.Event = g.Greatest(worst, s.Ended)

	cost := g.choose(s.Ended, g.Op(formula.OpMulAdd, g.Const(p.Sign()*p.Gamma()), s.Terminal, s.Stage), s.Stage)
	anyState := g.Greatest(g.Confine(s.Successor)...) // NaN if any coordinate is
	faults := g.Greatest(worst, g.Op(formula.OpLessEq, g.Const(stencil.Finite), cost), g.Op(formula.OpLess, anyState, anyState))
	s.Inadmissible = g.Op(formula.OpOrElse, g.Op(formula.OpLess, zero, faults), one)
	s.Cost = g.choose(s.Inadmissible, g.Const(stencil.Huge), cost)
	s.Weight = g.choose(s.Inadmissible, zero, g.choose(s.Ended, zero, g.Const(p.Gamma())))
	return s
}

// violation returns the greatest margin of the constraints at the inputs of a step.
func (g *Graph) violation(now []formula.Expr, ghosts bool) formula.Expr {
	var margins []formula.Expr
	for _, c := range g.plant.Constraints {
		sampled, isSampled := c.(Sampled)
		switch {
		case isSampled && ghosts: // it still binds wherever the control matters after all
			margin := g.Call(sampled.Function, g.plant.Shape(1), now)[0]
			orHuge := func(e formula.Expr) formula.Expr { return g.Op(formula.OpOrElse, e, g.Const(stencil.Huge)) }
			margins = append(margins, g.choose(g.Op(formula.OpEqual, orHuge(margin), orHuge(g.OfState(c, g.X, g.K))), g.Greatest(), margin))
		case !ghosts || !g.plant.IsOfState(c):
			margins = append(margins, g.Call(c, g.plant.Shape(1), now)[0])
		}
	}
	return g.Greatest(margins...)
}

// wallMargins returns the distances by which y is past each wall, beyond rounding.
func (g *Graph) wallMargins(y []formula.Expr) (margins []formula.Expr) {
	for d, a := range g.layout.Grid {
		if a.Edge() == grid.Wall {
			lo, hi := a.Min()-grid.Snap*(a.At(1)-a.Min()), a.Max()+grid.Snap*(a.Max()-a.At(a.Len()-2))
			margins = append(margins, g.Op(formula.OpSub, g.Const(lo), y[d]), g.Op(formula.OpSub, y[d], g.Const(hi)))
		}
	}
	return margins
}

// Sampled marks a constraint that may read control and noise, but on the mesh depends on neither.
type Sampled struct{ formula.Function }

// IsOfState reports whether a constraint is on the state alone.
func (p *Plant) IsOfState(c formula.Function) bool {
	_, isSampled := c.(Sampled)
	return isSampled || c.Reads(0)&(1<<p.Inputs()-1<<len(p.States)) == 0
}

// StateConstraints returns the constraints on the state alone.
func (p *Plant) StateConstraints() []formula.Function {
	return slices.DeleteFunc(slices.Clone(p.Constraints), func(c formula.Function) bool { return !p.IsOfState(c) })
}
