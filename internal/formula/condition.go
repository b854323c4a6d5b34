package formula

import "math"

const (
	// rounding is the fraction of their size by which two sides may differ and count as equal.
	rounding = 1e-12
	// tiny makes a strict comparison fail where both sides are 0.
	tiny = 1e-300
	// huge stands for the size of an infinite side.
	huge = 1e300
)

// The connectives are conditionals, so that the right side counts only where the left does not decide.

func (g *Graph) not(a Expr) Expr    { return g.apply(OpSelect, a, zero, one) }
func (g *Graph) and(a, b Expr) Expr { return g.apply(OpSelect, a, b, zero) }
func (g *Graph) or(a, b Expr) Expr  { return g.apply(OpSelect, a, one, b) }

// SetScale says how large the numbers are from which input i is computed. A margin
// that compares the input with 0 allows for their rounding, as in 0.3 − 3·0.1.
func (g *Graph) SetScale(i int, scale float64) { g.scales[g.Input(i)] = scale }

// Margin returns a signed distance that is at most 0 where a condition holds.
// Sides that differ only by rounding count as equal.
func (g *Graph) Margin(condition Expr) Expr { return newMargins(g).of(claim{condition, true}) }

// Margins splits a condition at each outermost "and", and returns the margins of its parts.
func (g *Graph) Margins(condition Expr) []Expr {
	m, seen := newMargins(g), map[Expr]bool{}
	var parts []Expr
	earlier := one
	var split func(Expr)
	split = func(e Expr) {
		if seen[e] {
			return
		}
		seen[e] = true
		if n := g.nodes[e]; n.op == OpSelect && n.args[2] == zero {
			split(n.args[0])
			split(n.args[1])
			return
		}
		parts = append(parts, m.shield(m.of(claim{e, true}), claim{earlier, true}, tiny))
		earlier = g.and(earlier, e)
	}
	split(condition)
	return parts
}

// Lenient returns e with comparisons that allow for rounding as margins do, so that
// a terminal cost tells the ways of ending apart just as the goal does.
func (g *Graph) Lenient(e Expr) Expr {
	m := newMargins(g)
	lenient := g.rewrite([]Expr{e}, func(e Expr, n node) Expr {
		if n.op == OpLess || n.op == OpLessEq || n.op == OpEqual {
			return g.apply(OpLessEq, m.compare(n, true), zero)
		}
		return g.rebuild(e, n)
	})[0]
	if lenient == e || g.isFinite(lenient) {
		return lenient
	}
	return g.apply(OpOrElse, lenient, e) // x >= 0 must still shield sqrt(x)
}

// A claim says that a condition holds, or that it fails.
type claim struct {
	condition Expr
	holds     bool
}

// margins remembers its results, since conditions share their parts.
type margins struct {
	*Graph
	done  map[claim]Expr
	sizes map[Expr]Expr
}

func newMargins(g *Graph) *margins { return &margins{g, map[claim]Expr{}, map[Expr]Expr{}} }

func (m *margins) of(c claim) Expr {
	margin, ok := m.done[c]
	if ok {
		return margin
	}
	switch n := m.nodes[c.condition]; {
	case n.op == OpSelect:
		margin = m.connect(n, c.holds)
	case n.op != OpConst:
		margin = m.compare(n, c.holds)
	case (c.condition == one) == c.holds:
		margin = m.Const(-1)
	default:
		margin = one
	}
	m.done[c] = margin
	return margin
}

func (m *margins) connect(n node, holds bool) Expr {
	left, right := n.args[0], n.args[1]
	isAnd := n.args[2] == zero
	switch {
	case n.args[1] == zero && n.args[2] == one:
		return m.of(claim{left, !holds})
	case !isAnd && n.args[1] == one:
		right = n.args[2]
	case !isAnd:
		return m.apply(OpSelect, left, m.of(claim{n.args[1], holds}), m.of(claim{n.args[2], holds}))
	}
	a, b, undecided := m.of(claim{left, holds}), m.of(claim{right, holds}), claim{left, isAnd}
	if isAnd == holds {
		return m.apply(OpMax, a, m.shield(b, undecided, tiny))
	}
	return m.apply(OpMin, a, m.shield(b, undecided, 0))
}

// shield returns margin, with stand in place of a NaN that does not count because guard is untrue.
func (m *margins) shield(margin Expr, guard claim, stand float64) Expr {
	if m.isFinite(margin) || guard == (claim{one, true}) {
		return margin
	}
	counts := guard.condition
	if !guard.holds {
		counts = m.not(counts)
	}
	return m.apply(OpOrElse, margin, m.apply(OpSelect, counts, margin, m.Const(stand)))
}

func (m *margins) compare(n node, holds bool) Expr {
	a, b := n.args[0], n.args[1]
	gap := m.apply(OpGap, a, b)
	if !m.isFinite(a) && !m.isFinite(b) { // ∞ − ∞ would be NaN
		gap = m.apply(OpGap, m.clip(a, m.Const(-huge), m.Const(huge)), m.clip(b, m.Const(-huge), m.Const(huge)))
	}
	if n.op == OpEqual {
		gap = m.apply(OpAbs, gap)
	}
	if !holds {
		gap = m.apply(OpNeg, gap)
	}
	allowance := m.Mul(m.Const(rounding), m.sizeOfSides(a, b))
	if strict := (n.op == OpLess) == holds; strict {
		return m.Add(gap, m.Add(allowance, m.Const(tiny)))
	}
	return m.apply(OpSub, gap, allowance)
}

// sizeOfSides returns |a| + |b| as it is where they are close; or, where one is 0, the size of the other's terms.
func (m *margins) sizeOfSides(a, b Expr) Expr {
	if _, ok := m.Value(a); ok {
		a, b = b, a
	}
	var size Expr
	switch y, ok := m.Value(b); {
	case b == zero:
		size = m.sizeOfTerms(a)
	case ok:
		size = m.Const(2 * math.Abs(y))
	default:
		size = m.Add(m.apply(OpAbs, a), m.apply(OpAbs, b))
	}
	if !m.isFinite(size) {
		size = m.apply(OpMin, size, m.Const(huge))
	}
	return size
}

func (m *margins) sizeOfTerms(e Expr) Expr {
	size, ok := m.sizes[e]
	if ok {
		return size
	}
	switch n := m.nodes[e]; {
	case n.op == OpAdd || n.op == OpSub:
		size = m.Add(m.sizeOfTerms(n.args[0]), m.sizeOfTerms(n.args[1]))
	case n.op == OpNeg || n.op == OpAbs:
		size = m.sizeOfTerms(n.args[0])
	case n.op == OpMul && m.reads[n.args[0]] == 0:
		size = m.Mul(m.apply(OpAbs, n.args[0]), m.sizeOfTerms(n.args[1]))
	case m.scales[e] > 0:
		size = m.Const(m.scales[e])
	default:
		size = m.apply(OpAbs, e)
	}
	m.sizes[e] = size
	return size
}
