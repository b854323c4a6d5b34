package solver

import (
	"cmp"
	"math"
	"slices"

	"example.org/costogo/internal/plant"
	"example.org/costogo/interp"
)

func (s *Settings) validate(p *Problem) error {
	switch {
	case s.Interpolation > interp.Cubic:
		return plant.Errorf("solver.interpolation", "unknown interpolation %d", s.Interpolation)
	case s.Points < 0 || s.Points == 1:
		return plant.Errorf("", "points is %d; an axis needs at least 2", s.Points)
	case !(s.Accuracy >= 0 && s.Accuracy < 1):
		return plant.Errorf("", "the accuracy is %g; it is a fraction of the largest value, between 0 and 1", s.Accuracy)
	case s.Accuracy > 0 && s.Points > 0:
		return plant.Errorf("", "an accuracy chooses the points by itself: give one or the other")
	case !(s.Tolerance >= 0) || math.IsInf(s.Tolerance, 0):
		return plant.Errorf("solver.tolerance", "the tolerance is %g; it must be positive and finite", s.Tolerance)
	case s.MaxIterations < 0:
		return plant.Errorf("solver.max_iterations", "max_iterations is %d; it must be positive", s.MaxIterations)
	case s.Threads < 0 || s.Threads > maxThreads:
		return plant.Errorf("", "threads is %d; it must be 1 to %d", s.Threads, maxThreads)
	case s.Memory < 0 || s.Overhead < 0:
		return plant.Errorf("", "the memory limit cannot be negative")
	case len(s.Sweeps) > 0 && slices.Min(s.Sweeps) < Unlimited:
		return plant.Errorf("solver.sweeps", "sweeps cannot be negative")
	case (s.isSynchronous() || s.Observe != nil) && p.Horizon > 0:
		return plant.Errorf("solver", "a horizon is solved backwards in one pass, so there are no iterates, and sweeps, start_value and start_policy do not apply")
	}
	if err := cmp.Or(p.CheckFunction("StartValue", s.StartValue, 1), p.CheckFunction("StartPolicy", s.StartPolicy, len(p.Controls))); err != nil {
		return err
	}
	if s.WarmStart == nil {
		return nil
	}
	return s.validateWarmStart(p)
}

func (s *Settings) validateWarmStart(p *Problem) error {
	switch {
	case p.Horizon > 0:
		return plant.Errorf("horizon", "a horizon is solved backwards in one pass, so an earlier table cannot start it")
	case s.StartValue != nil || s.StartPolicy != nil:
		return plant.Errorf("solver", "an earlier table and start_value or start_policy are two starts: keep one")
	}
	earlier := s.WarmStart.Problem
	if !slices.EqualFunc(earlier.States, p.States, func(a, b State) bool { return a.Name == b.Name }) {
		return plant.Errorf("", "the table to start from must have the problem's states, in the same order")
	}
	return s.WarmStart.Validate()
}

const maxThreads = 4096
