package formula

import (
	"cmp"
	"math"
	"slices"
)

// The engine holds a batch of states while it runs through the controls. What reads only
// states is then computed once, and what reads only controls for one lane in 32, so the
// cost of a formula lies in its mixed nodes. Regrouping writes each of those as
//
//	Σ weight(state) · atom
//
// which takes one multiply-add for each atom. It changes results only by rounding.

// maxSummands bounds the length of a sum, and with it the time to merge two.
const maxSummands = 16

type summand struct{ weight, atom Expr }

// A sum has distinct atoms. The atom one carries the part that reads only states.
type sum []summand

// optimize returns expressions for roots that leave the least work for each pair.
func (g *Graph) optimize(roots []Expr) []Expr {
	var best []Expr
	least := math.MaxInt
	for _, spread := range []int{0, 1, 3} {
		candidate := g.fuse(g.regroup(roots, spread))
		if work := g.work(candidate); work < least {
			best, least = candidate, work
		}
	}
	return best
}

// work estimates the time for one control, with about eight controls to a batch of states.
func (g *Graph) work(roots []Expr) (work int) {
	for _, e := range g.Order(roots) {
		if g.isMixed(e) {
			work += 8
		} else if g.nodes[e].arity > 0 {
			work++
		}
	}
	return work
}

// asTyped returns the nodes that feed a brittle operation, and so must keep their rounding.
func (g *Graph) asTyped(roots []Expr) map[Expr]bool {
	typed := map[Expr]bool{}
	for _, e := range slices.Backward(g.Order(roots)) {
		if n := &g.nodes[e]; typed[e] || meanings[n.op].brittle {
			for _, a := range n.operands() {
				typed[a] = true
			}
		}
	}
	return typed
}

type regrouper struct {
	*Graph
	sums map[Expr]sum
}

// regroup rebuilds roots as sums. A sum that is used more than once is merged into
// its users if it has at most spread mixed summands, and is else computed once.
func (g *Graph) regroup(roots []Expr, spread int) []Expr {
	r := regrouper{g, map[Expr]sum{}}
	typed, uses := g.asTyped(roots), g.uses(roots)
	for _, e := range g.Order(roots) {
		if typed[e] {
			r.sums[e] = r.single(e)
			continue
		}
		s := r.expand(e)
		if len(s) > maxSummands || uses[e] > 1 && r.mixedSummands(s) > spread {
			s = r.single(r.total(s))
		}
		r.sums[e] = s
	}
	totals := make([]Expr, len(roots))
	for i, e := range roots {
		totals[i] = r.total(r.sums[e])
	}
	return totals
}

func (r regrouper) single(e Expr) sum {
	if r.isSlow(e) {
		return sum{{e, one}}
	}
	return sum{{one, e}}
}

func (r regrouper) mixedSummands(s sum) (count int) {
	for _, t := range s {
		if (r.reads[t.weight]|r.reads[t.atom])&r.slow != 0 && t.atom != one {
			count++
		}
	}
	return count
}

// expand returns the sum for e, from those of its operands.
func (r regrouper) expand(e Expr) sum {
	n := r.nodes[e]
	if r.isMixed(e) {
		a, b, minus := r.sums[n.args[0]], r.sums[n.args[1]], r.single(r.Const(-1))
		switch {
		case n.op == OpAdd:
			return r.merge(a, b)
		case n.op == OpSub:
			return r.merge(a, r.multiply(minus, b))
		case n.op == OpNeg:
			return r.multiply(minus, a)
		case n.op == OpMul:
			return r.multiply(a, b)
		case n.op == OpDiv && !r.isMixed(n.args[1]):
			return r.multiply(a, r.single(r.apply(OpDiv, one, r.total(b))))
		}
	}
	for i, a := range n.operands() {
		n.args[i] = r.total(r.sums[a])
	}
	return r.single(r.cheapen(n))
}

// cheapen builds n, without a division or a power where a constant operand allows that.
func (r regrouper) cheapen(n node) Expr {
	a, b := n.args[0], n.args[1]
	x, _ := r.Value(a)
	y, _ := r.Value(b)
	switch {
	case n.op == OpDiv && math.Abs(y) > tiny && math.Abs(y) < huge:
		return r.Mul(r.Const(1/y), a)
	case n.op == OpPow && (y != math.Trunc(y) || x > 0 && x != 1 && x < huge):
		return r.apply(OpExp, r.Mul(b, r.apply(OpLog, a)))
	}
	return r.build(n)
}

func (r regrouper) merge(a, b sum) sum {
	merged := slices.Clone(a)
	for _, t := range b {
		if i := slices.IndexFunc(merged, func(u summand) bool { return u.atom == t.atom }); i >= 0 {
			merged[i].weight = r.Add(merged[i].weight, t.weight)
		} else {
			merged = append(merged, t)
		}
	}
	return merged
}

func (r regrouper) multiply(a, b sum) sum {
	if len(a) > 1 {
		a, b = b, a
	}
	// Only a finite factor is distributed: (1 − u)/0 is infinite, but 1/0 − u/0 is NaN.
	if len(a) > 1 || a[0].atom != one || !r.isFinite(a[0].weight) {
		a, b = r.collapse(a), r.collapse(b)
	}
	product := make(sum, len(b))
	for i, t := range b {
		product[i] = summand{r.Mul(a[0].weight, t.weight), r.Mul(a[0].atom, t.atom)}
	}
	return product
}

func (r regrouper) collapse(s sum) sum {
	if len(s) == 1 {
		return s
	}
	return r.single(r.total(s))
}

// total adds up a sum: its parts without states first among themselves, and then
// all in the order of the inputs that they read, of which the last change most often.
func (r regrouper) total(s sum) Expr {
	uniform, constant := zero, zero
	var parts []Expr
	for _, t := range s {
		switch part := r.Mul(t.weight, t.atom); {
		case r.reads[part] == 0:
			constant = r.Add(constant, part)
		case r.reads[part]&r.slow == 0:
			uniform = r.Add(uniform, part)
		default:
			parts = append(parts, part)
		}
	}
	parts = append(parts, r.Add(uniform, constant))
	slices.SortStableFunc(parts, func(a, b Expr) int { return cmp.Compare(r.reads[a]&^r.slow, r.reads[b]&^r.slow) })
	// With the uniform part early, every product has something to be added to.
	if last := len(parts) - 1; last > 0 && r.reads[parts[0]]&^r.slow == r.reads[parts[last]]&^r.slow {
		parts[0], parts[last] = parts[last], parts[0]
	}
	total := zero
	for _, part := range parts {
		total = r.Add(total, part)
	}
	return total
}

// fuse turns a·b + c into one operation, where nothing else needs a·b and it runs as often as the sum.
func (g *Graph) fuse(roots []Expr) []Expr {
	typed, uses := g.asTyped(roots), g.uses(roots)
	return g.rewrite(roots, func(e Expr, n node) Expr {
		if old := g.nodes[e]; n.op == OpAdd && !typed[e] && !g.mayCancel(old.args[0], old.args[1]) {
			for i, p := range old.operands() {
				if product := g.nodes[n.args[i]]; product.op == OpMul && uses[p] == 1 && g.Class(p) == g.Class(e) {
					return g.Op(OpMulAdd, product.args[0], product.args[1], n.args[1-i])
				}
			}
		}
		return g.intern(n)
	})
}

// mayCancel reports whether a + b is a difference of products. Where those are
// equal it should be 0, which it is not if only one of them is rounded.
func (g *Graph) mayCancel(a, b Expr) bool {
	p, q := &g.nodes[a], &g.nodes[b]
	return p.op == OpMul && q.op == OpMul && g.hasMinus(p) != g.hasMinus(q)
}

func (g *Graph) hasMinus(product *node) bool {
	return slices.ContainsFunc(product.operands(), func(e Expr) bool {
		n := &g.nodes[e]
		x, _ := g.Value(e)
		if n.op == OpMul {
			x, _ = g.Value(n.args[0])
		}
		return n.op == OpNeg || x < 0
	})
}
