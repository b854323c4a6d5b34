package estimate

import (
	"context"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// missedRestPoint returns a state of a regulator near which the plant seems able to rest
// at no cost, though the table charges for it; or nil. Only a rest point that is a
// node can end the sum, and every grid is alike in missing one that is not.
func missedRestPoint(ctx context.Context, s *iterate.Solution, costScale float64) ([]float64, error) {
	const (
		charged      = 0.01 // of the largest value
		cellsAway    = 4    // from its zero, a quadratic cost is still cheap
		mostSuspects = 1 << 14
	)
	T, p, n := s.T, s.T.Plant, len(s.T.Mesh.Box)
	if !p.IsRegulator() || T.Mesh.Lattice {
		return nil, nil
	}
	cheap, dear := 0.0, charged*s.Largest()
	for _, count := range T.Mesh.Range.Shape {
		cheap += cellsAway * cellsAway * costScale / float64(count*count)
	}
	suspects := make([][]int, (T.Layout.Len()+vec.Batch-1)/vec.Batch)
	err := T.ForNodes(ctx, func(w *bellman.Workspace, first, _ int) {
		own := &suspects[first/vec.Batch]
		for lane, cost := range w.Of(&p.Cost, 0) {
			if math.Abs(cost) <= cheap && s.V.At(first+lane) > dear && len(*own) <= mostSuspects/len(suspects) {
				*own = append(*own, first+lane)
			}
		}
	})
	var states [][]float64 // each suspect, followed by its neighbours along every axis
	for _, node := range slices.Concat(suspects...) {
		x := T.Layout.State(node)
		states = append(states, x)
		for side := range 2 * n {
			d, a, neighbour := side/2, T.Mesh.Box[side/2], slices.Clone(x)
			neighbour[d] = a.At(min(max(int(a.Position(x[d]))+2*(side%2)-1, 0), a.Cells()))
			states = append(states, neighbour)
		}
	}
	points := p.AtRest(states...)
	costs, next := p.Scalars(p.Cost, points...), p.Apply(p.Next, n, points)
	for first := 0; first < len(states); first += 2*n + 1 {
		if end := first + 2*n + 1; isNearRestPoint(states[first:end], next[first:end], costs[first:end]) {
			return states[first], err
		}
	}
	return nil, err
}

// isNearRestPoint reports whether the cost and the drift could both vanish within half a
// cell of the first state, judging by the others, its neighbours.
func isNearRestPoint(states, next [][]float64, costs []float64) bool {
	const slack, steepness = 1.1, 3 // within half a cell of its zero, |x| is at least 3 times larger one node further out
	own, highest := math.Abs(costs[0]), 0.0
	for _, cost := range costs[1:] {
		if math.Abs(cost) < own {
			return false
		}
		highest = max(highest, math.Abs(cost))
	}
	for d := range states[0] {
		drift, inHalfCell := next[0][d]-states[0][d], 0.0
		for i, y := range next {
			inHalfCell += math.Abs(y[d]-states[i][d]-drift) / 4
		}
		if !(math.Abs(drift) <= slack*inHalfCell) {
			return false
		}
	}
	return own <= highest/steepness
}

// equilibriumOffset returns how far above 0 the values stay as they approach the equilibrium, by linear
// extrapolation from the next two nodes. Control points that cannot steer into it leave that offset
// in every value, and it varies too erratically from grid to grid for their differences to show it.
func equilibriumOffset(s *iterate.Solution) (offset float64) {
	T, p := s.T, s.T.Plant
	if !p.IsRegulator() || T.Scheme.Refine || !p.HasContinuousControl() {
		return 0
	}
	for d, a := range T.Mesh.Box {
		centre := int(math.Round(a.Position(a.Confine(p.RestState(d)))))
		value := func(node int) float64 {
			x := p.Rest().X
			x[d] = a.At(node)
			return s.V.At(int(T.Layout.Nearest(x)))
		}
		for _, side := range []int{-1, 1} {
			if far := centre + 2*side; T.Mesh.Exact[d] || a.Edge() != grid.Wrap && (far < 0 || far >= a.Len()) {
				continue
			}
			if near, far := value(centre+side), value(centre+2*side); near+far < stencil.Finite {
				offset = max(offset, 2*near-far)
			}
		}
	}
	return offset
}
