package estimate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// Paths are runs of the true plant from states all over the range, under the law of the nearest node. They show how wide the box must be.
type Paths []Path

// A Path is one of those runs.
type Path struct {
	Visited []plant.Interval // for each state
	Outside bool             // whether it is now beyond the box

	value     float64 // at its state
	misjudged float64 // what it has cost since it last left the box, less what the rule for open edges foretold
}

// FollowPaths runs a batch of paths.
func FollowPaths(ctx context.Context, s *iterate.Solution) (Paths, error) {
	const (
		stepsToLeave, stepsToReturn = 150, 5000
		negligible                  = 1e-9 // of the discount
	)
	T, p, random := s.T.Strict(false).Unsnapped(), s.T.Plant, rand.New(rand.NewPCG(1, 1))
	starts := vec.Rows(vec.Batch, len(p.States))
	for _, x := range starts {
		for d, state := range p.States { // two thirds of the coordinates are at an end, since a path from a corner or a face goes furthest
			lo, hi := state.Range()
			x[d] = lo + (hi-lo)*min(max(3*random.Float64()-1, 0), 1)
		}
	}
	if len(p.Noises) == 0 { // paths from one state are the same
		slices.SortFunc(starts, slices.Compare)
		starts = slices.CompactFunc(starts, slices.Equal)
	}
	paths := make(Paths, len(starts))
	for i, x := range starts {
		for _, coordinate := range x {
			paths[i].Visited = append(paths[i].Visited, plant.Between(coordinate, coordinate))
		}
	}
	nearest, q := make([]uint32, len(paths)), vec.Column()
	controls, transitions := vec.Rows(len(paths), len(p.Controls)), make([]plant.Transition, len(paths))
	stop := func(k int, runs []*plant.Run) error { // all go on as long as one has a reason to
		going := slices.ContainsFunc(runs, func(r *plant.Run) bool {
			return !r.Ended && r.Weight > negligible && (k < stepsToLeave || paths[r.Place].Outside && k < stepsToReturn)
		})
		nearest = nearest[:0]
		for _, r := range runs {
			r.Stopped = r.Ended || !going
			if r.Stopped {
				continue
			}
			node := T.Layout.Nearest(r.State)
			r.Stopped = s.Nodes.Fixed.Contains(node) && !paths[r.Place].Outside
			if !r.Stopped {
				nearest = append(nearest, node)
			}
		}
		return nil
	}
	return paths, plant.Loop{
		Plant: p, Begin: stop,
		Law: func(int, [][]float64) ([][]float64, error) {
			for i, u := range controls[:len(nearest)] {
				for j := range u {
					u[j] = s.Law.At(j, int(nearest[i]))
				}
			}
			return controls[:len(nearest)], nil
		},
		Draw: func(runs []*plant.Run) (draws [][]float64) { // for every path, so that none depends on when others end
			for i := range paths {
				if draw := T.Mesh.Quadrature.Sample(random); len(draws) < len(runs) && runs[len(draws)].Place == i {
					draws = append(draws, draw)
				}
			}
			return draws
		},
		Step: func(_ int, states, controls, draws [][]float64) ([]plant.Transition, error) {
			rows := transitions[:len(states)]
			return rows, T.ForStates(ctx, states, func(w *bellman.Workspace, _, _ int) {
				w.Step(rows, controls, draws)
				vec.MulAdd(q[:w.N], w.Weight, w.Ahead(s.V, bellman.AsFiniteMean), w.Cost)
			})
		},
		Visit: func(stage plant.Stage) error {
			for i, r := range stage.Runs {
				paths[r.Place].extend(T, r, stage.States[i], q[i], p.Sign()*stage.Transitions[i].Cost)
			}
			return stop(stage.K+1, stage.Runs)
		},
	}.Run(ctx, plant.NewRuns(starts))
}

// extend takes a step of the run from a state, with its Q and its stage cost.
func (path *Path) extend(T *bellman.Operator, r *plant.Run, from []float64, q, cost float64) {
	const overflow = 1e30 // a coordinate that would pass this stays as it was
	gamma, outside := T.Plant.Gamma(), false
	if !path.Outside {
		path.misjudged = 0
	} else if path.value < stencil.Finite {
		path.misjudged += r.Weight / gamma * (q - path.value)
	}
	path.value = (q - cost) / gamma
	for d, a := range T.Mesh.Box {
		if y := r.State[d]; math.Abs(y) < overflow {
			path.Visited[d] = path.Visited[d].Hull(y, y)
			outside = outside || a.Edge() == grid.Open && (y < a.Min() || y > a.Max())
		} else {
			r.State[d] = from[d]
		}
	}
	if !r.Ended {
		path.Outside = outside
	}
}

// Misjudged returns the most by which the rule for open edges misjudges a path that leaves for good.
// A wider box need not show that: what such a path meets may lie any distance away.
func (paths Paths) Misjudged() (most float64) {
	for _, p := range paths {
		if p.Outside && math.Abs(p.misjudged) > most {
			most = math.Abs(p.misjudged)
		}
	}
	return most
}

// Box returns intervals that hold, with some room, the paths that end inside T's box or those
// that end outside it; but at most that many times as wide as the box.
func (paths Paths) Box(T *bellman.Operator, outside bool, most float64) []plant.Interval {
	const roomOneIn, spareNodes = 20, 2
	box := make([]plant.Interval, len(T.Mesh.Box))
	for d, a := range T.Mesh.Box {
		box[d] = plant.Between(T.Plant.States[d].Range())
		held, now := box[d], plant.Between(a.Min(), a.Max())
		for _, p := range paths {
			if p.Outside == outside && a.Edge() == grid.Open {
				held = held.Hull(p.Visited[d].Lo, p.Visited[d].Hi)
			}
		}
		if held.Lo >= now.Lo && held.Hi <= now.Hi && a.Len() > T.Mesh.Range.Shape[d]+spareNodes {
			continue
		}
		limit, room := now.Scaled(T.Scheme.Beyond.Centre[d], most), held.Width()/roomOneIn
		if held.Lo < box[d].Lo {
			box[d].Lo = max(held.Lo-room, limit.Lo)
		}
		if held.Hi > box[d].Hi {
			box[d].Hi = min(held.Hi+room, limit.Hi)
		}
	}
	return box
}
