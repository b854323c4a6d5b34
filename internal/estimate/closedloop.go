package estimate

import (
	"context"
	"math"
	"slices"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
)

// addClosedLoop raises the field to the difference between the table and the true cost of its law, from the nodes of a small
// level. Where the values jump, every grid can put a path on the same wrong side, and only the plant itself can tell.
func (e *estimation) addClosedLoop(ctx context.Context) error {
	const (
		startsOneIn, leastStarts, mostStarts = 48, 600, 4096
		steps, negligible                    = 160, 0.05 // or until the discount is that small; the table gives the rest
	)
	s, p := e.answer, e.answer.T.Plant
	i := slices.IndexFunc(e.Hierarchy, func(l *iterate.Solution) bool {
		return l.T.Layout.Len() <= min(max(s.T.Layout.Len()/startsOneIn, leastStarts), mostStarts)
	})
	if i < 1 || p.Horizon > 0 || len(p.Noises) > 0 || p.IsRegulator() {
		return nil
	}
	from := e.Hierarchy[i].T
	starts, differences := make([][]float64, from.Layout.Len()), from.Layout.New()
	for node := range starts {
		starts[node] = from.Layout.State(node)
	}
	runs, err := greedyRuns(ctx, s, starts, steps, negligible)
	if err != nil {
		return err
	}
	values := make([]float64, 2*len(runs)) // at the starts, and then at the ends
	err = s.T.ForStates(ctx, append(starts, plant.States(runs)...), func(w *bellman.Workspace, first, _ int) { copy(values[first:], w.Values(s.V)) })
	if err != nil {
		return err
	}
	for node, r := range runs {
		total := p.Sign() * r.Total
		if !r.Ended {
			total += r.Weight * values[len(runs)+node]
		}
		if difference := math.Abs(total - values[node]); total < stencil.Finite && difference < stencil.Finite {
			differences[node] = difference
		}
	}
	return prolong(ctx, differences, from, s.T, func(first int, differences []float64) {
		for i, difference := range differences {
			e.Field[first+i] = max(e.Field[first+i], difference)
		}
	})
}

// greedyRuns runs a plant without noise under one-step lookahead, for that many steps or until the discount is negligible.
func greedyRuns(ctx context.Context, s *iterate.Solution, starts [][]float64, steps int, negligible float64) ([]*plant.Run, error) {
	T, runs := s.T.Strict(false).Unsnapped(), plant.NewRuns(starts)
	search := bellman.Search{Tolerance: s.Search.Tolerance, WithRisk: s.V.LevelSet != nil}
	return runs, plant.Loop{
		Plant: T.Plant,
		Law: func(_ int, states [][]float64) ([][]float64, error) {
			_, controls, err := T.Lookahead(ctx, s.V, search, states, nil)
			return controls, err
		},
		Step: func(_ int, states, controls, _ [][]float64) ([]plant.Transition, error) {
			return T.Step(ctx, states, controls, nil)
		},
		Begin: func(int, []*plant.Run) error {
			return T.ForStates(ctx, starts, func(w *bellman.Workspace, first, _ int) {
				w.ForGoals(func(lane int, terminal float64) {
					r := runs[first+lane]
					r.Total, r.Ended, r.Stopped = T.Plant.Sign()*terminal, true, true
				})
			})
		},
		Visit: func(stage plant.Stage) error {
			for _, r := range stage.Runs {
				r.Stopped = r.Ended || r.Steps == steps || r.Weight <= negligible
			}
			return nil
		},
	}.Run(ctx, runs)
}
