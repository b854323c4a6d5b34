package estimate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// addCommonErrors adds the errors that all grids make alike, so that their differences do not show them.
func (e *estimation) addCommonErrors(ctx context.Context) error {
	s := e.answer
	for i := 0; e.Boundary != nil && i < len(e.Field); i++ {
		if e.Boundary.IsFinite(i) {
			e.Field[i] += e.Boundary.At(i)
		}
	}
	if s.T.Plant.Horizon > 0 {
		vec.Add(e.Field, e.Field, vec.Uniform(stepToGoal(s.T)))
	}
	if floor := Safety * max(equilibriumOffset(s), *e.loss); floor > 0 {
		if floor > e.largestBar() {
			e.controlsPart = 1
		}
		vec.Max(e.Field, e.Field, vec.Uniform(floor))
	}
	why, err := doubtInfinite(ctx, s)
	if err != nil {
		return err
	}
	if why != "" {
		e.Note = "the infinite values are undecided: " + why
		for node := range s.T.Layout.Len() {
			if s.V.At(node) > stencil.Finite {
				e.Undecided.Set(uint32(node))
			}
		}
	}
	x, err := missedRestPoint(ctx, s, e.CostScale)
	if x != nil {
		e.Bar.Advice = "the plant may also rest at no cost near " + s.T.Plant.Describe(x) + ", between nodes: put a node there, or add a discount"
	}
	return err
}

// sampleNodes returns up to a batch of stored nodes of the range, at random among those that pass a test and are no goal or ghost.
func sampleNodes(s *iterate.Solution, pass func(node uint32) bool) (nodes []uint32) {
	const triesPerNode = 8
	m, random := s.T.Mesh, rand.New(rand.NewPCG(2, 2))
	for try := 0; try < triesPerNode*vec.Batch && len(nodes) < min(vec.Batch, m.Range.Len()); try++ {
		node := 0
		for d, a := range m.Box {
			node = node*a.Len() + m.Range.Start[d] + random.IntN(m.Range.Shape[d])
		}
		if stored := uint32(s.T.Layout.Slot(node)); pass(stored) && !s.Nodes.Ghosts.Contains(stored) && !s.Nodes.Goals.Contains(stored) {
			nodes = append(nodes, stored)
		}
	}
	return nodes
}

// updateLoss sums the common loss over the steps.
func (e *estimation) updateLoss(ctx context.Context) error {
	const mostSteps = 1e6
	s, gamma := *e.answer, e.answer.T.Plant.Gamma()
	steps := min(s.Steps/2, 1/(1-gamma), mostSteps) // Steps is twice an estimate
	if s.Next != nil {
		s.V, s.Nodes.Ghosts, steps = s.Next.V, s.Next.Nodes.Ghosts, 1
	}
	if !s.IsConverged() {
		return nil
	}
	loss, err := commonLoss(ctx, &s, e.CostScale)
	*e.loss = loss*steps + gamma**e.loss
	return err
}

// commonLoss returns what a step loses to the spacing of the control points where many
// states want one and the same control: the median gain of a refined search. Its nearest point may be in every grid.
func commonLoss(ctx context.Context, s *iterate.Solution, costScale float64) (loss float64, err error) {
	const (
		mostPoints             = 4096 // at which a refined search is still cheap
		manyOneIn, aboveChance = 8, 3 // a control is common if more than one in 8 states wants it, and 3 times more than by chance
		tolerance              = 1e-12
	)
	T := s.T.Strict(false)
	if T.Scheme.Refine || T.Mesh.ControlPoints() > mostPoints || !T.Plant.HasContinuousControl() {
		return 0, nil
	}
	nodes := sampleNodes(s, func(node uint32) bool { return !s.Nodes.Fixed.Contains(node) })
	var (
		unrefined []float64
		common    [][]int // groups of lanes
	)
	err = T.ForListed(ctx, nodes, func(w *bellman.Workspace, _, _ int) {
		w.Minimize(s.V, bellman.Search{})
		unrefined = slices.Clone(w.Least[:len(nodes)])
		for j, points := range T.Mesh.Controls {
			groups := map[float64][]int{}
			for lane, u := range w.Control[j][:len(nodes)] {
				if unrefined[lane] < stencil.Finite && T.Plant.Controls[j].IsContinuous() {
					groups[u] = append(groups[u], lane)
				}
			}
			for _, lanes := range groups {
				if len(lanes) > len(nodes)/manyOneIn && len(lanes) > aboveChance*len(nodes)/len(points) {
					common = append(common, lanes)
				}
			}
		}
	})
	if err != nil || common == nil {
		return 0, err
	}
	err = T.Refined().ForListed(ctx, nodes, func(w *bellman.Workspace, _, _ int) {
		w.Minimize(s.V, bellman.Search{Tolerance: tolerance * costScale})
		for _, lanes := range common {
			var gains []float64
			for _, lane := range lanes {
				gains = append(gains, unrefined[lane]-w.Least[lane])
			}
			slices.Sort(gains)
			loss = max(loss, gains[len(gains)/2])
		}
	})
	return loss, err
}

// stepToGoal returns the cost of a step where there is a goal: J* is a staircase in the number of steps to it, which interpolation smooths.
func stepToGoal(T *bellman.Operator) float64 {
	if T.Plant.Goal == nil || T.Mesh.Lattice {
		return 0
	}
	return math.Abs(T.Scheme.Beyond.LeastCost)
}

// BoundaryError returns the errors of goals and of the feasible set's boundary, summed along the law, or nil
// if there are none. At a boundary the safest control gains by jumping to the finite corners of its cell.
func BoundaryError(ctx context.Context, it *iterate.Iteration) *bellman.Value {
	const ofLargest, ofStep = 1e-6, 1e-3 // tolerances of the sum
	V, step := it.V, stepToGoal(it.T)
	if V.LevelSet == nil && step == 0 {
		return nil
	}
	return it.Sum(ctx, step, func(w *bellman.Workspace) []float64 {
		errs := w.Linear(V.Block(0, it.T.Layout.Cap()))
		for lane, v := range errs {
			switch weight := w.Weight[lane&vec.Mask(w.Weight)]; {
			case weight == 0:
				errs[lane] = step
			case v > stencil.Finite:
				errs[lane] = Safety * weight * V.Rise(w.Position, lane)
			default:
				errs[lane] = 0
			}
		}
		return errs
	}, max(ofLargest*it.Largest(), ofStep*step))
}

// doubtInfinite returns a reason to doubt the nodes that were found infinite, if there is one.
func doubtInfinite(ctx context.Context, s *iterate.Solution) (why string, err error) {
	const survivalSteps, manyOneIn = 1000, 8
	T, p := s.T.Strict(false), s.T.Plant
	if s.V.LevelSet == nil || T.Mesh.Lattice || T.K > 0 || len(p.Noises) > 0 {
		return "", nil
	}
	nodes := sampleNodes(s, func(node uint32) bool { return s.V.At(int(node)) > stencil.Finite })
	misses := 0
	err = T.ForListed(ctx, nodes, func(w *bellman.Workspace, _, count int) { misses = countNearMisses(w, count) })
	if misses > len(nodes)/2 {
		return "the control points only just miss the constraints there; solve an equality for one control, or use more points", err
	}
	if err != nil || p.Horizon > 0 || p.Gamma() == 1 || T.Scheme.Beyond.Fatal {
		return "", err
	}
	// Where the plant neither nears a wall nor can be steered, interpolation alone spreads it there in the end.
	var states [][]float64
	for _, node := range nodes {
		states = append(states, T.Layout.State(int(node)))
	}
	runs, err := greedyRuns(ctx, s, states, survivalSteps, 0)
	if survivors := slices.DeleteFunc(runs, func(r *plant.Run) bool { return r.Ended || r.Weight == 0 }); len(survivors) > len(nodes)/manyOneIn {
		why = "the true plant stays feasible from many of them; use more points, or a horizon"
	}
	return why, err
}

// countNearMisses counts the lanes in which no control point meets the constraints,
// but one misses by less than a step of the points could make up.
func countNearMisses(w *bellman.Workspace, lanes int) (count int) {
	if len(w.T.Plant.Constraints) == 0 || !w.T.Plant.HasContinuousControl() {
		return 0
	}
	least, most := slices.Repeat([]float64{stencil.Huge}, w.N), slices.Repeat([]float64{-stencil.Huge}, w.N)
	w.ForControls(func(int) {
		vec.Min(least, least, w.Violation)
		vec.Max(most, most, w.Violation)
	}, nil)
	steps := math.Pow(float64(w.T.Mesh.ControlPoints()), 1/float64(len(w.T.Mesh.Controls)))
	for i := range lanes {
		if least[i] > 0 && least[i] < (most[i]-least[i])/steps {
			count++
		}
	}
	return count
}
