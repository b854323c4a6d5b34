package verify

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// A comparableNode is one at which J* is x'Px, give or take a slack.
type comparableNode struct {
	node     int
	slack    float64
	distance float64 // from the equilibrium, as a share of the range
}

const (
	mostFollowed = 1 << 12 // nodes from which the linear law is run
	nearShare    = 0.125   // of the range: the farthest that a linearisation is trusted,
	nearError    = 0.05    // and the largest relative error
)

// region returns the nodes at which the table can be held to the Riccati solution.
func (m *model) region(ctx context.Context, s *solver.Solution, table *solver.Table) ([]comparableNode, error) {
	var region []comparableNode
	for node := range table.Value {
		near := comparableNode{node: node}
		for d, x := range table.Grid.Node(node) {
			near.distance = max(near.distance, drift(m.problem, d, x))
		}
		if near.distance > restTolerance && (m.Exact || near.distance <= nearShare+restTolerance) {
			region = append(region, near)
		}
	}
	if m.Exact && !hasLimits(m.problem) {
		return region, nil
	}
	if stride := len(region)/mostFollowed + 1; stride > 1 {
		region = slices.DeleteFunc(region, func(near comparableNode) bool { return near.node*scatter%(1<<31)%stride != 0 })
	}
	slices.SortStableFunc(region, func(a, b comparableNode) int { return cmp.Compare(a.distance, b.distance) })
	starts := make([][]float64, len(region))
	for i, near := range region {
		starts[i] = table.Grid.Node(near.node)
	}
	costs, err := m.follow(ctx, s, starts)
	if err != nil {
		return nil, err
	}
	if hasShortcuts(m.problem) {
		if err := m.dropShortcuts(ctx, s, starts, costs); err != nil {
			return nil, err
		}
	}
	// The true cost of the linear law differs from J* only by the square of that law's error, so
	// it shows the size of the higher terms. They may cancel at one node, but not at all nearer ones.
	kept, relative := region[:0], 0.0
	for i, near := range region {
		if math.IsNaN(costs[i]) {
			continue
		}
		if quadratic := math.Abs(m.quadratic(m.optimum.P, starts[i])); !m.Exact {
			if relative = max(relative, math.Abs(math.Abs(costs[i])-quadratic)/quadratic); !(relative <= nearError) {
				break
			}
			near.slack = (3*relative + nearError*near.distance) * quadratic
		}
		kept = append(kept, near)
	}
	return kept, nil
}

// scatter is odd and near 2³¹/φ: multiplying by it spreads node numbers evenly, whatever the grid's strides.
const scatter = 1327217885

// follow returns the true cost of u = −Kx from each start, less that of resting. It is NaN
// where the run meets a limit or does not settle.
func (m *model) follow(ctx context.Context, s *solver.Solution, starts [][]float64) ([]float64, error) {
	costs, states, running := make([]float64, len(starts)), slices.Clone(starts), make([]int, len(starts))
	for i := range running {
		running[i] = i
	}
	for k, weight := 0, 1.0; len(running) > 0; k++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		controls := make([][]float64, len(states))
		for i, x := range states {
			controls[i] = m.control(m.optimum.K, x)
		}
		transitions, err := s.Step(0, states, controls, nil)
		if err != nil {
			return nil, err
		}
		were := running
		running, states = running[:0], states[:0]
		for place, i := range were {
			t := transitions[place]
			costs[i] += weight * (sign(m.problem)*t.Cost - m.RestCost)
			tail := weight * m.Discount * m.quadratic(m.optimum.P, t.Next)
			switch {
			case !t.Feasible || isClamped(s.Box, t.Next) || isFar(s.Box, t.Next) && !m.Exact || k == MaxSteps/10:
				costs[i] = math.NaN()
			case math.Abs(tail) <= 1e-4*math.Abs(m.quadratic(m.optimum.P, starts[i])) && (m.optimum.DiscountedRadius < 1 || k >= firstStallTest):
				costs[i] += tail
			default:
				running, states = append(running, i), append(states, t.Next)
			}
		}
		weight *= m.Discount
	}
	return costs, nil
}

func isClamped(box grid.Grid, x []float64) bool {
	for d, axis := range box {
		if axis.Edge() == grid.Clamp && (x[d] <= axis.Min() || x[d] >= axis.Max()) {
			return true
		}
	}
	return false
}

// dropShortcuts sets the cost to NaN where the table's own path meets a clamp or goes the other way round.
func (m *model) dropShortcuts(ctx context.Context, s *solver.Solution, starts [][]float64, costs []float64) error {
	// Such a path pays off early or not at all.
	rollouts, err := Simulate(ctx, s, starts, Simulation{Steps: 64, KeepPaths: true})
	for i, r := range rollouts {
		for k, x := range r.States[1:] {
			before := m.offset(r.States[k])
			for d, y := range m.offset(x) {
				axis := s.Box[d]
				if isClamped(s.Box, x) || axis.Edge() == grid.Wrap && math.Abs(y-before[d]) > (axis.Max()-axis.Min())/2 {
					costs[i] = math.NaN()
				}
			}
		}
	}
	return err
}
