package verify

import (
	"errors"
	"maps"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/backup"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
)

const (
	residualStates = 1000 // each costs a search over the controls
	residualScan   = 17   // points of a continuous control, besides the table's own choice
)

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
	optimalQ, err := g.operator(b.k, critic).Q(b.States, optimal)
	if err != nil {
		return err
	}
	kept := &batch{k: b.k}
	for i, x := range b.States {
		if !math.IsInf(optimalQ[i], 0) && !b.claimsInfeasible(i) {
			kept.take(&Answers{Values: b.Values, Controls: optimal}, i, x)
			kept.reference = append(kept.reference, b.reference[i])
		}
	}
	backed, err := g.backUp(kept, critic)
	other := backed
	if coarser != nil && err == nil {
		other, err = g.backUp(kept, coarser)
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

// backUp returns min over u of (U + γ·critic(F)), starting the search from the controls of b.
func (g *grader) backUp(b *batch, critic backup.Value) ([]float64, error) {
	if len(b.States) == 0 {
		return nil, nil
	}
	points := slices.Clone(g.table.Scheme.Controls)
	for j, c := range g.table.Problem.Controls {
		if len(c.Values) == 0 && len(points[j]) > 1 {
			points[j] = grid.Span(slices.Min(points[j]), slices.Max(points[j]), max(5, residualScan/len(points)))
		}
	}
	backed, _, err := g.operator(b.k, critic).Best(g.ctx, b.States, b.Controls, points)
	return backed, err
}

// operator backs up a critic that is taken to be infinite outside the range and beside infeasible nodes.
func (g *grader) operator(k int, critic backup.Value) backup.Operator {
	nodes := g.table.Grid()
	worst := sign(&g.table.Problem) * math.Inf(1)
	return backup.Operator{Plant: g.table, Step: k, Value: func(k int, states [][]float64) ([]float64, error) {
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
	}}
}

// critic returns the candidate's value at any state, or why it is not known. For a
// list it is a cubic interpolant, and coarser is the multilinear one.
func (g *grader) critic() (critic, coarser backup.Value, why string, err error) {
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

func (g *grader) interpolated(costs *interp.Table) backup.Value {
	s := sign(&g.table.Problem)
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
			if cost := sign(&g.table.Problem) * a.Values[i]; cost > math.Inf(-1) {
				costs[node] = cost
			}
		}
		return nil
	})
}
