package report

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"example.org/costogo/grid"
	"example.org/costogo/internal/chart"
	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// Starts returns a few states from which to show the closed loop. They lie far apart, in from
// the ends of the range, where the held states are held and the value at step 0 is surely finite.
func (v *View) Starts() ([][]float64, error) {
	const draws = 4000
	margin := 0.08
	if len(v.free) > 2 {
		margin = 0.25 // the corners of many axes lie far out
	}
	random := rand.New(rand.NewPCG(1, 1))
	drawn := make([]int, draws)
	isUsable := map[int]bool{}
	for i := range drawn {
		for d, axis := range v.grid {
			along := v.through[d]
			if slices.Contains(v.free, d) {
				along = int(math.Round((margin + (1-2*margin)*random.Float64()) * float64(axis.Len()-1)))
			}
			drawn[i] = drawn[i]*axis.Len() + along
		}
	}
	err := v.solution.Scan(0, v.solution.Range, func(first int, _ grid.Window, t *solver.Table) error {
		for _, node := range drawn {
			if i := node - first; i >= 0 && i < len(t.Value) {
				isUsable[node] = isFinite(t.Value[i]) && t.Status[i]&(solver.AtGoal|solver.Undecided) == 0
			}
		}
		return nil
	})
	var candidates [][]float64
	for _, node := range drawn {
		if isUsable[node] {
			candidates = append(candidates, v.grid.Node(node))
		}
	}
	return v.farApart(candidates), err
}

// farApart is farthest-point sampling: it repeatedly picks the candidate farthest from the centre and from those
// already picked.
func (v *View) farApart(candidates [][]float64) [][]float64 {
	const count = 6 // as many as lines have colours
	g := v.grid
	last := make([]float64, len(g))
	for d, axis := range g {
		last[d] = axis.At(v.through[d])
	}
	var starts [][]float64
	gaps := slices.Repeat([]float64{math.Inf(1)}, len(candidates))
	for len(starts) < count && len(gaps) > 0 {
		for i, x := range candidates {
			gaps[i] = min(gaps[i], squaredDistance(g, x, last))
		}
		widest := slices.Max(gaps)
		if widest == 0 && starts != nil {
			break
		}
		last = candidates[slices.Index(gaps, widest)]
		starts = append(starts, last)
	}
	return starts
}

// squaredDistance measures each axis in its own width.
func squaredDistance(g grid.Grid, x, y []float64) (sum float64) {
	for d, axis := range g {
		along := (x[d] - y[d]) / width(axis)
		sum += along * along
	}
	return sum
}

// time stands for the step number, in place of an axis.
const time = -1

// longestTrace is the most steps of a path that are drawn: the first, or under a horizon, some evenly spaced.
const longestTrace = 2000

// A Path is a closed-loop run, whose States and Controls are those of the steps that are drawn.
type Path struct {
	verify.Rollout
	steps []int // one for each state
}

// Simulate runs the closed loop from step 0.
func (v *View) Simulate(ctx context.Context, starts [][]float64) ([]Path, error) {
	paths := make([]Path, len(starts))
	stride := max(v.solution.Problem.Horizon-1, 0)/longestTrace + 1
	rollouts, err := verify.Simulate(ctx, v.solution, starts, verify.Simulation{Observe: func(step verify.Step) error {
		for i, run := range step.Runs {
			if p := &paths[run]; step.K%stride == 0 && len(p.steps) <= longestTrace {
				p.steps = append(p.steps, step.K)
				p.States = append(p.States, step.States[i])
				p.Controls = append(p.Controls, step.Controls[i])
			}
		}
		return nil
	}})
	for i, r := range rollouts {
		p := &paths[i]
		taken := sort.SearchInts(p.steps, r.Steps)
		r.States = p.States[:taken]
		r.Controls = p.Controls[:min(taken, longestTrace)]
		p.steps = p.steps[:taken]
		if taken <= longestTrace {
			r.States, p.steps = append(r.States, r.Final), append(p.steps, r.Steps)
		}
		p.Rollout = r
	}
	return paths, err
}

// trace returns a path in the plane of two axes. It breaks where it crosses the seam of a wrapped one.
func (v *View) trace(r Path, a, b int) (line chart.Line) {
	for i, x := range r.States {
		for _, d := range []int{a, b} {
			if d != time && i > 0 && v.grid[d].Edge() == grid.Wrap && math.Abs(x[d]-r.States[i-1][d]) > width(v.grid[d])/2 {
				line.X, line.Y = append(line.X, math.NaN()), append(line.Y, math.NaN())
			}
		}
		var across float64
		if a == time {
			across = float64(r.steps[i])
		} else {
			across = x[a]
		}
		line.X, line.Y = append(line.X, across), append(line.Y, x[b])
	}
	return line
}

// Paths pictures each state and control of the runs, step by step.
func (v *View) Paths(runs []Path) []Picture {
	p := &v.solution.Problem
	steps := v.stepsWorthShowing(runs)
	var pictures []Picture
	add := func(kind, name string, lineOf func(r Path) chart.Line) {
		panel := chart.Panel{Title: kind + " " + name, XLabel: "step k", YLabel: name}
		for i, r := range runs {
			r.States = r.States[:min(len(r.States), steps+1)]
			r.Controls = r.Controls[:min(len(r.Controls), steps)]
			line := lineOf(r)
			if len(pictures) == 0 {
				line.Label = fmt.Sprint(i + 1)
			}
			panel.Lines = append(panel.Lines, line)
		}
		pictures = append(pictures, Picture{"path-" + name, panel})
	}
	for d, state := range p.States {
		add("State", state.Name, func(r Path) chart.Line { return v.trace(r, time, d) })
	}
	for j, control := range p.Controls {
		add("Control", control.Name, func(r Path) (line chart.Line) {
			for k, u := range r.Controls { // it is held over its step
				line.X = append(line.X, float64(r.steps[k]), float64(r.steps[k+1]))
				line.Y = append(line.Y, u[j], u[j])
			}
			return line
		})
	}
	return pictures
}

// stepsWorthShowing leaves out the long rest at the end of discounted runs.
func (v *View) stepsWorthShowing(runs []Path) int {
	const atRest = 0.02 // of the range
	if horizon := v.solution.Problem.Horizon; horizon > 0 {
		return horizon
	}
	moving := 0
	for _, r := range runs {
		for k, x := range r.States {
			if squaredDistance(v.grid, x, r.Final) > atRest*atRest {
				moving = max(moving, k)
			}
		}
	}
	return min(moving+moving/2+10, longestTrace)
}
