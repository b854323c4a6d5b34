package adapt

import (
	"fmt"
	"math"
	"time"
)

// The tasks that levels are solved for.
const (
	taskAnswer  = "solving"
	taskPilot   = "finding the working box"
	taskCoarser = "solving a coarser grid"
	taskProbe   = "measuring the error"
)

// Progress is solver.Progress, which documents it.
type Progress struct {
	Task         string
	Final        bool
	Shape, Range []int
	Bytes        int64
	Iteration    int
	Residual     float64
	Left         time.Duration
}

// reporter announces work on a level, and returns the function to call after each improvement.
func (j *job) reporter(l *level, task string) func(target float64) error {
	const leastDone = 0.01 // for an estimate of the time left
	began, m, horizon := time.Now(), l.solution.T.Mesh, j.spec.Plant.Horizon
	p := Progress{Task: task, Final: task == taskAnswer, Shape: m.Box.Shape(), Range: m.Range.Shape, Bytes: j.budget.peak}
	j.Progress(p)
	highest := 0.0
	return func(target float64) error {
		p.Iteration++
		p.Residual, p.Left = l.solution.Residual, 0
		highest = max(highest, p.Residual)
		done := math.Log(highest/p.Residual) / math.Log(highest/target) // residuals fall about geometrically
		if horizon > 0 {
			done = float64(p.Iteration) / float64(horizon)
		}
		if done > leastDone && done < 1 {
			p.Left = time.Duration(float64(time.Since(began)) * (1 - done) / done)
		}
		j.Progress(p)
		if horizon > 0 || task != taskAnswer && task != taskCoarser {
			return nil
		}
		j.current = l.solution
		if j.Checkpoint != nil && time.Since(j.saved) >= j.CheckpointEvery {
			if err := j.Checkpoint(j.current); err != nil {
				return fmt.Errorf("checkpoint: %w", err)
			}
			j.saved = time.Now()
		}
		return nil
	}
}
