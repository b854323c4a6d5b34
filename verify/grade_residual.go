package verify

import (
	"errors"
	"maps"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
)

// residualStates bounds the states at which the residual is measured, since each costs a search over the controls.
const residualStates = 1000

// A valueFunction is a value at step k, in the problem's own sign.
type valueFunction = func(k int, states [][]float64) ([]float64, error)

// measureResidual finds V̂ − min over u of (U + γ·V̂(F)).
//
// A critic is valid only on the range, so the search is restricted to successors in it, and a state whose optimal
// successor lies outside is left out.
func (g *grader) measureResidual() error {
	critic, coarser, why, err := g.critic()
	g.reasons[BellmanResidual] = why
	if why != "" || err != nil {
		return err
	}
	b := g.sample.some(residualStates, g.Seed)
	_, optimal, err := g.table.Lookahead(b.k, b.States)
	if err != nil {
		return err
	}
	next := g.restricted(b.k, critic)
	optimalQ, err := functionOperator(g.table, b.k).Q(g.ctx, next, b.States, optimal)
	if err != nil {
		return err
	}
	kept := &batch{k: b.k}
	for i, x := range b.States {
		if math.Abs(optimalQ[i]) < stencil.Finite && !b.claimsInfeasible(i) {
			kept.take(&Answers{Values: b.Values, Controls: optimal}, i, x)
			kept.reference = append(kept.reference, b.reference[i])
		}
	}
	backed, err := backUp(g.ctx, g.table, b.k, next, kept.States, kept.Controls)
	other := backed
	if coarser != nil && err == nil {
		other, err = backUp(g.ctx, g.table, b.k, g.restricted(b.k, coarser), kept.States, kept.Controls)
	}
	if err != nil {
		return err
	}
	for i, x := range kept.States {
		bar := 0.0
		if coarser != nil { // at a kink both interpolants are multilinear, and only the table's bar shows their error
			bar = math.Abs(backed[i]-other[i]) + 2*kept.reference[i].Error
		}
		g.sum(BellmanResidual).add(b.k, x, kept.Values[i]-backed[i], bar)
	}
	g.record(BellmanResidual, "every optimal step leads to a state at which the candidate is not known")
	return nil
}

// restricted returns the critic's value after step k, which is taken to be infinite outside the range and beside infeasible nodes.
func (g *grader) restricted(k int, critic valueFunction) *bellman.Value {
	p, nodes := plantOf(&g.table.Problem), g.table.Grid()
	worst := p.Published(stencil.Huge)
	k = p.NextStep(k)
	return bellman.Function(func(states [][]float64) ([]float64, error) {
		var known [][]float64
		var from []int
		for i, x := range states {
			if nodes.Contains(x) {
				known, from = append(known, x), append(from, i)
			}
		}
		values := slices.Repeat([]float64{worst}, len(states))
		estimates, err := g.estimates(k, known)
		if err != nil || len(known) == 0 {
			return values, err
		}
		answers, err := critic(k, known)
		for j, v := range answers {
			switch {
			case besideInfeasible(estimates[j]):
			case !math.IsNaN(v):
				values[from[j]] = v
			case len(g.Region) == 0: // outside a region the candidate makes no claim
				g.sawNaN("value", known[j])
			}
		}
		return values, err
	})
}

// critic returns the candidate's value at any state, or why it is not known. For a
// list it is a cubic interpolant, and coarser is the multilinear one.
func (g *grader) critic() (critic, coarser valueFunction, why string, err error) {
	switch {
	case g.sample.Values == nil:
		return nil, nil, "the candidate gives no values", nil
	case g.table.Problem.Next == nil:
		return nil, nil, solver.ErrNoPlant.Error(), nil
	case g.candidate.Value != nil:
		return g.candidate.Value, nil, "", nil
	case g.table.Problem.Horizon > 0:
		return nil, nil, "with a horizon it needs a candidate that can be evaluated at the next step, such as a program", nil
	}
	nodes, err := g.listedGrid()
	if nodes == nil {
		return nil, nil, "it needs the values at successors, so states on a full grid, or a program", err
	}
	costs, err := interp.Build(nodes, interp.Cubic, func(costs []float64) error { return g.fillCosts(nodes, costs) })
	if err != nil {
		return nil, nil, "", err
	}
	return g.interpolated(costs), g.interpolated(costs.Multilinear()), "", nil
}

func (g *grader) interpolated(costs *interp.Table) valueFunction {
	s := plantOf(&g.table.Problem).Sign()
	return func(_ int, states [][]float64) ([]float64, error) {
		values := costs.AtEach(states)
		for i, cost := range values {
			values[i] = s * cost
			if math.IsNaN(cost) { // beyond the list
				values[i] = s * math.Inf(1)
			}
		}
		return values, nil
	}
}

var errNoGrid = errors.New("the states fill no grid")

// listedGrid returns the grid that the listed states fill, in any order, or nil if they fill none.
func (g *grader) listedGrid() (grid.Grid, error) {
	seen := make([]map[float64]bool, len(g.table.Box))
	for d := range seen {
		seen[d] = map[float64]bool{}
	}
	err := g.eachPart(func(a *Answers) error {
		nodes := 1.0
		for d, along := range seen {
			for i, x := range a.States {
				if i == 0 || x[d] != a.States[i-1][d] {
					along[x[d]] = true
				}
			}
			nodes *= float64(len(along))
		}
		if nodes > float64(g.total) {
			return errNoGrid
		}
		return nil
	})
	if errors.Is(err, errNoGrid) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var nodes grid.Grid
	for d, own := range g.table.Box {
		if len(seen[d]) < 2 {
			return nil, nil
		}
		coordinates := slices.Sorted(maps.Keys(seen[d]))
		period := own.Max() - own.Min()
		axis, err := grid.Uneven(coordinates, grid.Open)
		if err != nil {
			return nil, err
		}
		// A wrapped axis is periodic if the list lacks no more than one cell of the period.
		if missing := period - (axis.Max() - axis.Min()); own.Edge() == grid.Wrap && missing < 1.01*period/float64(axis.Len()) {
			if periodic, err := grid.Periodic(coordinates, period); err == nil {
				axis = periodic
			}
		}
		nodes = append(nodes, axis)
	}
	return nodes, nil
}

// fillCosts puts the listed values, as costs, at the nodes of their grid.
func (g *grader) fillCosts(nodes grid.Grid, costs []float64) error {
	for i := range costs {
		costs[i] = math.Inf(1)
	}
	strides := nodes.Strides()
	return g.eachPart(func(a *Answers) error {
		for i, x := range a.States {
			node := 0
			for d, axis := range nodes {
				along, _ := slices.BinarySearch(axis.Nodes(), x[d])
				node += along * strides[d]
			}
			if cost := plantOf(&g.table.Problem).Sign() * a.Values[i]; cost > math.Inf(-1) {
				costs[node] = cost
			}
		}
		return nil
	})
}
