package solver

import (
	"fmt"
	"math"
	"time"
)

// The tasks that levels are solved for.
const (
	taskAnswer  = "solving"
	taskSketch  = "finding the working box"
	taskCoarser = "solving a coarser grid"
	taskProbe   = "measuring the error"
	taskLookups = "checking the ends of the lookups"
)

// reporter announces work on a level, and returns the function to call after each improvement.
func (j *job) reporter(l *level, task string) func(goal float64) error {
	began := time.Now()
	p := Progress{Task: task, Final: task == taskAnswer, Shape: l.box.Shape(), Range: l.asked.Shape, Bytes: j.need}
	tell := func() {
		if j.settings.Progress != nil {
			j.settings.Progress(p)
		}
	}
	tell()
	first := 0.0
	return func(goal float64) error {
		p.Iteration, p.Residual, p.Left = p.Iteration+1, l.residual, 0
		// Residuals fall about geometrically.
		first = max(first, l.residual)
		done := math.Log(first/l.residual) / math.Log(first/goal)
		if l.Horizon > 0 {
			done = float64(p.Iteration) / float64(l.Horizon)
		}
		if done > 0.01 && done < 1 {
			p.Left = time.Duration(float64(time.Since(began)) * (1 - done) / done)
		}
		tell()
		if l.Horizon > 0 || task != taskAnswer && task != taskCoarser {
			return nil
		}
		j.current = l
		if s := &j.settings; s.Checkpoint != nil && time.Since(j.saved) >= s.CheckpointEvery {
			if err := s.Checkpoint(j.unfinished()); err != nil {
				return fmt.Errorf("checkpoint: %w", err)
			}
			l.collect()
			j.saved = time.Now()
		}
		return nil
	}
}

// unfinished returns the values that are being worked on, or nil if there are none yet.
func (j *job) unfinished() *Solution {
	if j.current == nil {
		return nil
	}
	return j.current.unfinished(j.current.snapshot())
}
