package verify

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/plant"
	"example.org/costogo/solver"
)

// A comparableNode is a node at which |J* − x'Px| ≤ slack.
type comparableNode struct {
	node     int
	slack    float64
	distance float64 // from the equilibrium, as a fraction of the range
}

const (
	maxRollouts  = 1 << 12 // nodes from which the linear law is run
	nearFraction = 0.125   // the largest distance at which a linearisation is used, as a fraction of the range
	nearError    = 0.05    // the largest relative error of the linearisation that is accepted
)

// A comparableRegion gives the slack at a node, and whether the Riccati solution applies there.
type comparableRegion func(node int, x []float64) (slack float64, holds bool)

// each calls visit for each node of the region, with its state and its index i in a block t of the table.
func (r comparableRegion) each(s *solver.Solution, visit func(n comparableNode, x []float64, t *solver.Table, i int)) error {
	return s.Scan(0, s.Range, func(first int, _ grid.Window, t *solver.Table) error {
		for from, states := range blocks(t.Grid) {
			for i, x := range states {
				if slack, holds := r(first+from+i, x); holds {
					visit(comparableNode{node: first + from + i, slack: slack}, x, t, from+i)
				}
			}
		}
		return nil
	})
}

// isNear reports whether the linearisation may hold at x, which is not the equilibrium itself.
func (m *model) isNear(x []float64) bool {
	distance := distanceFromEquilibrium(m.problem, x) / 2
	return distance > plant.MaxDrift && (m.Exact || distance <= nearFraction+plant.MaxDrift)
}

func (m *model) region(ctx context.Context, s *solver.Solution, g grid.Grid) (comparableRegion, error) {
	if m.Exact && !hasLimits(m.problem) {
		return func(_ int, x []float64) (float64, bool) { return 0, m.isNear(x) }, nil
	}
	nodes, err := m.validatedNodes(ctx, s, g)
	slacks := map[int]float64{}
	for _, n := range nodes {
		slacks[n.node] = n.slack
	}
	return func(node int, _ []float64) (float64, bool) {
		slack, holds := slacks[node]
		return slack, holds
	}, err
}

// sample returns about maxRollouts of the nodes that are near.
func (m *model) sample(g grid.Grid) (region []comparableNode) {
	count := 0
	for _, states := range blocks(g) {
		count += len(slices.DeleteFunc(states, func(x []float64) bool { return !m.isNear(x) }))
	}
	stride := count/maxRollouts + 1
	for first, states := range blocks(g) {
		for i, x := range states {
			if node := first + i; node*fibonacciHash%(1<<31)%stride == 0 && m.isNear(x) {
				region = append(region, comparableNode{node: node, distance: distanceFromEquilibrium(m.problem, x) / 2})
			}
		}
	}
	return region
}

// validatedNodes returns the sampled nodes from which the true cost of u = −Kx agrees with x'Px.
func (m *model) validatedNodes(ctx context.Context, s *solver.Solution, g grid.Grid) ([]comparableNode, error) {
	region := m.sample(g)
	slices.SortStableFunc(region, func(a, b comparableNode) int { return cmp.Compare(a.distance, b.distance) })
	starts := make([][]float64, len(region))
	for i, near := range region {
		starts[i] = g.Node(near.node)
	}
	costs, err := m.linearLawCosts(ctx, s, starts)
	if err != nil {
		return nil, err
	}
	if hasShortcuts(m.problem) {
		if err := m.dropShortcuts(ctx, s, starts, costs); err != nil {
			return nil, err
		}
	}
	// The true cost of the linear law differs from J* only to second order in that law's error, so it measures the higher
	// terms of J*. They may cancel at one node, so the largest relative error at any nearer node is used.
	kept, relative := region[:0], 0.0
	for i, near := range region {
		if math.IsNaN(costs[i]) {
			continue
		}
		if quadratic := math.Abs(m.quadratic(m.optimum.P, starts[i])); !m.Exact {
			relative = max(relative, math.Abs(math.Abs(costs[i])-quadratic)/quadratic)
			if !(relative <= nearError) {
				break
			}
			near.slack = (3*relative + nearError*near.distance) * quadratic
		}
		kept = append(kept, near)
	}
	return kept, nil
}

// fibonacciHash is odd and near 2³¹/φ: multiplying by it spreads node numbers evenly, whatever the grid's strides.
const fibonacciHash = 1327217885

// linearLawCosts returns the true cost of u = −Kx from each start, minus that of staying at the equilibrium. It is NaN
// where a limit becomes active or the run does not converge.
func (m *model) linearLawCosts(ctx context.Context, s *solver.Solution, starts [][]float64) ([]float64, error) {
	const mostSteps, negligibleTail = MaxSteps / 10, 1e-4 // of the Riccati value at the start
	p, costs := plantOf(m.problem), make([]float64, len(starts))
	return costs, plant.Loop{
		Plant: p,
		Law: func(_ int, states [][]float64) (controls [][]float64, _ error) {
			for _, x := range states {
				controls = append(controls, m.control(m.optimum.K, x))
			}
			return controls, nil
		},
		Step: func(_ int, states, controls, _ [][]float64) ([]solver.Transition, error) {
			return s.Step(0, states, controls, nil)
		},
		Visit: func(stage plant.Stage) error {
			for i, r := range stage.Runs {
				cost, tail := &costs[r.Place], r.Weight*m.quadratic(m.optimum.P, r.State)
				*cost += r.Weight / m.Discount * (p.Sign()*stage.Transitions[i].Cost - m.RestCost)
				switch {
				case r.Ended || isClamped(s.Box, r.State) || isFar(s.Box, r.State) && !m.Exact || stage.K == mostSteps:
					*cost, r.Stopped = math.NaN(), true
				case math.Abs(tail) <= negligibleTail*math.Abs(m.quadratic(m.optimum.P, starts[r.Place])) &&
					(m.optimum.DiscountedRadius < 1 || stage.K >= firstStallTest):
					*cost += tail
					r.Stopped = true
				}
			}
			return nil
		},
	}.Run(ctx, plant.NewRuns(starts))
}

func isClamped(box grid.Grid, x []float64) bool {
	for d, axis := range box {
		if axis.Edge() == grid.Clamp && (x[d] <= axis.Min() || x[d] >= axis.Max()) {
			return true
		}
	}
	return false
}

// dropShortcuts sets the cost to NaN where the table's own path saturates a clamp or wraps round an axis.
func (m *model) dropShortcuts(ctx context.Context, s *solver.Solution, starts [][]float64, costs []float64) error {
	// A clamp or a wrap shortens a path in its first steps or not at all.
	_, err := Simulate(ctx, s, starts, Simulation{Steps: 64, Observe: func(step Step) error {
		for i, run := range step.Runs {
			x := step.Transitions[i].Next
			before := m.offset(step.States[i])
			for d, y := range m.offset(x) {
				axis := s.Box[d]
				if isClamped(s.Box, x) || axis.Edge() == grid.Wrap && math.Abs(y-before[d]) > (axis.Max()-axis.Min())/2 {
					costs[run] = math.NaN()
				}
			}
		}
		return nil
	}})
	return err
}
