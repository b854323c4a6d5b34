package neural

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.org/costogo/grid"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/pool"
	"example.org/costogo/solver"
)

// visitedBox returns a box that holds the range and, as far as pilot runs with a small ELM can tell, the optimal paths from it.
func visitedBox(ctx context.Context, p *solver.Problem, seed uint64, threads *pool.Pool) ([][2]float64, error) {
	const (
		rounds = 3
		reach  = 2    // the most that a side moves out, in widths of the range
		margin = 0.03 // beyond the paths, since a smooth fit carries the error of the box's edge inwards
		enough = 0.15 // a side that moves less, as a fraction of the box, needs no further round
	)
	ranges, box := firstBox(p)
	if !(*plant.Plant)(p).HasEdge(grid.Open) {
		return box, nil
	}
	n := len(p.States)
	pilot := Settings{Method: ELM, Hidden: 30 * n, Samples: 300 * n, Iterations: 12, Seed: seed}.withDefaults()
	for round, moved := 0, 1.0; round < rounds && moved > enough; round++ {
		t, err := newTrainer(ctx, p, pilot, box, threads)
		if err == nil {
			err = t.run(ctx)
		}
		var visited [][]float64
		if err == nil {
			visited, err = t.paths(ctx, ranges)
		}
		if errors.Is(err, ErrDiverged) {
			break
		} else if err != nil {
			return nil, err
		}
		moved, box = 0, slices.Clone(box)
		for d, s := range p.States {
			if s.Edge == grid.Open {
				old, along, most := box[d], column(visited, d), reach*(ranges[d][1]-ranges[d][0])
				lo, hi := floats.Min(along), floats.Max(along)
				box[d][0] = min(old[0], max(lo-margin*(hi-lo), ranges[d][0]-most))
				box[d][1] = max(old[1], min(hi+margin*(hi-lo), ranges[d][1]+most))
				moved = max(moved, (box[d][1]-box[d][0])/(old[1]-old[0])-1)
			}
		}
	}
	return box, nil
}

// firstBox returns the range, and a box that also holds the equilibrium well inside.
func firstBox(p *solver.Problem) (ranges, box [][2]float64) {
	rest := (*plant.Plant)(p).Rest().X
	for d, s := range p.States {
		var ends [2]float64
		ends[0], ends[1] = s.Range()
		ranges = append(ranges, ends)
		if margin := (ends[1] - ends[0]) / 4; s.Edge == grid.Open && p.IsRegulator() {
			ends = [2]float64{min(ends[0], rest[d]-margin), max(ends[1], rest[d]+margin)}
		}
		box = append(box, ends)
	}
	return ranges, box
}

// paths returns the states that the greedy law visits from the corners of the range and from random states in it.
func (t *trainer) paths(ctx context.Context, ranges [][2]float64) ([][]float64, error) {
	const steps = 100
	random := rand.New(rand.NewPCG(t.Seed, 1))
	states := randomStates(ranges, 16+1<<len(ranges), random)
	for corner, x := range states[16:] {
		for d := range x {
			x[d] = ranges[d][corner>>d&1]
		}
	}
	visited, T := slices.Clone(states), t.operator(1)
	err := plant.Loop{
		Plant: T.Plant,
		Law: func(_ int, states [][]float64) ([][]float64, error) {
			_, controls, err := t.greedy(ctx, states, nil)
			return controls, err
		},
		Draw: func(runs []*plant.Run) (draws [][]float64) {
			for range runs {
				draws = append(draws, T.Mesh.Quadrature.Sample(random))
			}
			return draws
		},
		Step: func(_ int, states, controls, draws [][]float64) ([]plant.Transition, error) {
			return T.Step(ctx, states, controls, draws)
		},
		Visit: func(stage plant.Stage) error {
			for _, r := range stage.Runs {
				if !r.Ended {
					visited = append(visited, r.State)
				}
				r.Stopped = r.Ended || r.Steps == steps
			}
			return nil
		},
	}.Run(ctx, plant.NewRuns(states))
	return visited, err
}
