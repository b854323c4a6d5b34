package verify

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.org/costogo/solver"
)

// A Fit compares a table with the Riccati solution, both as costs.
type Fit struct {
	// P and K are those of the Riccati solution, and Fitted is the least-squares P of the table.
	// Fitted is nil if the nodes compared do not determine it.
	P, K, Fitted *mat.Dense
	// Exact says that the plant is linear and the cost quadratic.
	Exact bool
	// Nodes is the number of nodes compared.
	Nodes int
}

// checkRiccati compares the table and its law with x'Px and −Kx.
func (f *Findings) checkRiccati(ctx context.Context, s *solver.Solution, table *solver.Table) error {
	value := newClaimTest("dare-value", "the table equals x'P*x", "|V − x'P*x|")
	law := newClaimTest("dare-law", "its law equals −Kx", "|u + Kx|")
	defer func() { f.add(value, law) }()
	m, err := newModel(&s.Problem)
	if err != nil {
		skip(sentence(err), value, law)
		return nil
	}
	if !m.Exact && m.Discount < 1 && s.Box.Contains(m.State) {
		run, err := Simulate(ctx, s, [][]float64{m.State}, Simulation{})
		if err != nil {
			return err
		}
		if plantOf(m.problem).Sign()*run[0].Total < m.equilibriumValue()-10*negligible*s.Largest {
			skip("The closed loop does better by leaving the equilibrium, so the value there is not that of the linearisation.", value, law)
			return nil
		}
	}
	region, err := m.region(ctx, s, table.Grid)
	if err != nil {
		return err
	}
	tolerance := defaultTolerance*s.Largest + s.Error.Iteration
	fit := m.newFit()
	bar := 0.0
	compared := 0
	beyondBar := 0
	err = region.each(s, func(n comparableNode, x []float64, t *solver.Table, i int) {
		v := plantOf(m.problem).Sign()*t.Value[i] - m.equilibriumValue()
		r := measurement{math.Abs(v - m.quadratic(m.optimum.P, x)), tolerance + n.slack, barFactor * t.Error[i]}
		value.atNode(table.Grid, n.node, r)
		fit.add(x, v)
		bar = max(bar, t.Error[i])
		compared++
		if r.excess > r.tolerance+t.Error[i] {
			beyondBar++
		}
	})
	m.describe(value, compared, table.Grid.Len())
	if compared == 0 || err != nil {
		skip(value.Detail, law)
		return err
	}
	value.noteBeyondBar(beyondBar, compared)
	f.Fit = &Fit{P: m.optimum.P, K: m.optimum.K, Fitted: fit.solve(), Exact: m.Exact, Nodes: compared}

	// A control error δ costs δ'Hδ, with H = R + γB'PB, and a greedy law loses at most twice the error of the value. So
	// |δ_j| ≤ √((H⁻¹)_jj · loss).
	var inverseHessian mat.Dense
	if inverseHessian.Inverse(m.hessian(m.optimum.P)) != nil {
		skip("R + γB'PB is singular, so more than one law is optimal.", law)
		return nil
	}
	gridLoss := 2*max(bar, interpolationError(table, s.Scheme)) + m.controlError(m.optimum.P, controlSpacing(s))
	return region.each(s, func(n comparableNode, x []float64, t *solver.Table, i int) {
		for j, u := range m.control(m.optimum.K, x) {
			off := func(loss float64) float64 { return math.Sqrt(inverseHessian.At(j, j) * loss) }
			law.atNode(table.Grid, n.node, measurement{math.Abs(t.Policy[j][i] - u), off(2 * (tolerance + n.slack)), off(gridLoss)})
		}
	})
}

func (m *model) describe(t *claimTest, compared, total int) {
	switch {
	case compared == 0 && m.Exact:
		t.notef("A limit is active on the path of u = −Kx from every node.")
	case compared == 0:
		t.notef("The plant is not linear, and no node is near enough to the equilibrium for the linearisation to hold.")
	case !m.Exact:
		t.notef("The problem is not linear-quadratic: compared with its linearisation at %d nodes near the equilibrium, allowing for the higher terms.", compared)
	case hasLimits(m.problem):
		t.notef("Compared at %d of %d nodes, from which no limit becomes active.", compared, total)
	}
	if m.optimum.DiscountedRadius >= 1 {
		t.notef("A mode that does not decay is unobservable from the cost, so the optimal law does not stabilise it. " +
			"J* is then the least non-negative solution of the Riccati equation, which is used here, and not the stabilising one.")
	}
}
