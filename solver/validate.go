package solver

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/vec"
	"example.org/costogo/interp"
)

// Validate returns a [*ProblemError] if the problem is malformed. [Solve] calls it.
func (p *Problem) Validate() error {
	switch {
	case len(p.States) < 1 || len(p.States) > MaxStates:
		return problemErrorf("state", "the problem has %d states; it needs 1 to %d", len(p.States), MaxStates)
	case len(p.Controls) < 1 || len(p.Controls) > MaxControls:
		return problemErrorf("control", "the problem has %d controls; it needs 1 to %d", len(p.Controls), MaxControls)
	case len(p.Noises) > MaxNoises:
		return problemErrorf("noise", "the problem has %d noises; the limit is %d", len(p.Noises), MaxNoises)
	case p.Next == nil || p.Cost == nil:
		return problemErrorf("", "the problem needs both a next state and a cost")
	case !(p.Discount >= 0 && p.Discount <= 1):
		return problemErrorf("discount", "the discount is %g; it must be above 0 and at most 1", p.Discount)
	case p.Horizon < 0 || p.Horizon > MaxHorizon:
		return problemErrorf("horizon", "the horizon is %d; it must be 1 to %d steps", p.Horizon, MaxHorizon)
	case p.TerminalCost != nil && p.Goal == nil && p.Horizon == 0:
		return problemErrorf("terminal_cost", "a terminal cost or reward is never charged without a goal or a horizon: add one")
	case len(p.TerminalConstraints) > 0 && p.Horizon == 0:
		return problemErrorf("terminal_constraints", "terminal constraints hold at the horizon, and there is none: add a horizon, or use a goal")
	case p.Equilibrium != nil && (len(p.Equilibrium) != len(p.States)+len(p.Controls) || !allFinite(p.Equilibrium...)):
		return problemErrorf("equilibrium", "the equilibrium needs a finite number for each state and then each control")
	}
	for i, s := range p.States {
		if key, err := s.validate(); err != nil {
			return problemErrorf(fmt.Sprintf("state.%d.%s", i, key), "state %s: %v", p.name(i), err)
		}
	}
	for i, c := range p.Controls {
		if key, err := c.validate(); err != nil {
			return problemErrorf(fmt.Sprintf("control.%d.%s", i, key), "control %s: %v", p.name(len(p.States)+i), err)
		}
	}
	draws := 1
	for i, w := range p.Noises {
		if key, err := w.validate(); err != nil {
			return problemErrorf(fmt.Sprintf("noise.%d.%s", i, key), "noise %s: %v", p.name(len(p.States)+len(p.Controls)+i), err)
		}
		if draws *= w.count(); draws > MaxDraws {
			return problemErrorf("noise", "the noises have %d or more combinations of values; the limit is %d", draws, MaxDraws)
		}
	}
	return p.validateFunctions()
}

func (p *Problem) validateFunctions() error {
	errs := []error{
		p.CheckFunction("Next", p.Next, len(p.States)), p.CheckFunction("Cost", p.Cost, 1),
		p.CheckFunction("Goal", p.Goal, 1), p.CheckFunction("TerminalCost", p.TerminalCost, 1),
	}
	for _, c := range slices.Concat(p.Constraints, p.TerminalConstraints) {
		if c == nil {
			return problemErrorf("constraints", "a constraint is nil")
		}
		errs = append(errs, p.CheckFunction("a constraint", c, 1))
	}
	return cmp.Or(errs...)
}

// CheckFunction returns a [*ProblemError] with that name unless f, a function of the
// problem's inputs, has that many outputs. A nil f stands for none, and is no fault.
func (p *Problem) CheckFunction(name string, f Function, outputs int) error {
	if f == nil {
		return nil
	}
	if isNil(f) {
		return problemErrorf("", "%s holds a nil function", name)
	}
	var in [][]float64
	for _, x := range slices.Concat(p.across(0.5), p.rest()[len(p.States):], []float64{0}) {
		in = append(in, vec.Uniform(x))
	}
	if has := len(f.Bind(p.Shape(outputs))(in, AllInputs, vec.Lanes)); has != outputs {
		return problemErrorf("", "%s needs %d outputs, and has %d; a solver.Func has one, and a solver.VectorFunc any number", name, outputs, has)
	}
	return nil
}

// Each of these returns the key at fault with its error.

func (s State) validate() (string, error) {
	if s.Edge > grid.Wall {
		return "edge", fmt.Errorf("unknown edge %d", s.Edge)
	}
	if s.Values == nil {
		if !allFinite(s.Min, s.Max) {
			return "range", fmt.Errorf("the range [%g, %g] must be finite", s.Min, s.Max)
		}
		if s.Log && s.Edge == grid.Wrap {
			return "spacing", fmt.Errorf("a wrapped axis cannot have logarithmic spacing")
		}
		return validateRange(s.Min, s.Max, s.Points, s.Log)
	}
	if s.Points != 0 || s.Log {
		return "values", fmt.Errorf("explicit values leave no room for points or spacing: keep one or the other")
	}
	if _, err := grid.Uneven(s.Values, grid.Open); err != nil {
		return "values", fmt.Errorf("values must be finite and sorted: %w", err)
	}
	if s.Edge == grid.Wrap && !(s.Min <= s.Values[0] && slices.Max(s.Values) < s.Max && allFinite(s.Min, s.Max)) {
		return "values", fmt.Errorf("a wrapped axis with values needs a range for its period, which holds them below its upper end")
	}
	return "", nil
}

func (c Control) validate() (string, error) {
	if c.Values == nil {
		lo, hi := c.limits()
		if c.Log && !allFinite(lo, hi) {
			return "spacing", fmt.Errorf("logarithmic spacing needs a finite range")
		}
		return validateRange(lo, hi, c.Points, c.Log)
	}
	if c.Points != 0 || c.Log || c.Min != 0 || c.Max != 0 {
		return "values", fmt.Errorf("explicit values leave no room for a range, points or spacing: keep one or the other")
	}
	if len(c.Values) == 0 || !allFinite(c.Values...) {
		return "values", fmt.Errorf("values must be one or more finite numbers")
	}
	return "", nil
}

func validateRange(lo, hi float64, points int, log bool) (string, error) {
	switch {
	case !(lo < hi):
		return "range", fmt.Errorf("the range is [%g, %g]; its lower end must come first, and be below the upper", lo, hi)
	case points < 0 || points == 1:
		return "points", fmt.Errorf("points is %d; a range needs at least 2", points)
	case log && lo <= 0:
		return "range", fmt.Errorf("logarithmic spacing needs a positive range, not [%g, %g]", lo, hi)
	}
	return "", nil
}

// maxQuadrature is the most points of a normal noise. Beyond it the weights underflow.
const maxQuadrature = 64

func (w Noise) validate() (string, error) {
	if w.Values == nil {
		switch {
		case w.Weights != nil:
			return "weights", fmt.Errorf("weights need values")
		case !allFinite(w.Mean, w.SD) || w.SD < 0:
			return "normal", fmt.Errorf("normal needs a finite mean and a standard deviation of 0 or more, not [%g, %g]", w.Mean, w.SD)
		case w.Points < 0 || w.Points > maxQuadrature:
			return "points", fmt.Errorf("points is %d; it must be 1 to %d", w.Points, maxQuadrature)
		}
		return "", nil
	}
	sum := 0.0
	for _, weight := range w.Weights {
		sum += weight
	}
	switch {
	case w.Mean != 0 || w.SD != 0 || w.Points != 0:
		return "values", fmt.Errorf("explicit values leave no room for normal or points: keep one or the other")
	case len(w.Values) == 0 || !allFinite(w.Values...):
		return "values", fmt.Errorf("values must be one or more finite numbers")
	case len(w.Weights) != len(w.Values):
		return "weights", fmt.Errorf("there are %d values and %d weights; give a weight for each value", len(w.Values), len(w.Weights))
	case slices.Min(w.Weights) < 0:
		return "weights", fmt.Errorf("weights are probabilities, and cannot be negative")
	case !(math.Abs(sum-1) < 1e-9):
		return "weights", fmt.Errorf(`the weights sum to %.10g, not 1; a fraction may be written as "1/3"`, sum)
	}
	return "", nil
}

func (s *Settings) validate(p *Problem) error {
	switch {
	case s.Interpolation > interp.Cubic:
		return problemErrorf("solver.interpolation", "unknown interpolation %d", s.Interpolation)
	case s.Points < 0 || s.Points == 1:
		return problemErrorf("", "points is %d; an axis needs at least 2", s.Points)
	case !(s.Accuracy >= 0 && s.Accuracy < 1):
		return problemErrorf("", "the accuracy is %g; it is a share of the largest value, between 0 and 1", s.Accuracy)
	case s.Accuracy > 0 && s.Points > 0:
		return problemErrorf("", "an accuracy chooses the points by itself: give one or the other")
	case !(s.Tolerance >= 0) || math.IsInf(s.Tolerance, 0):
		return problemErrorf("solver.tolerance", "the tolerance is %g; it must be positive and finite", s.Tolerance)
	case s.MaxIterations < 0:
		return problemErrorf("solver.max_iterations", "max_iterations is %d; it must be positive", s.MaxIterations)
	case s.Threads < 0 || s.Threads > maxThreads:
		return problemErrorf("", "threads is %d; it must be 1 to %d", s.Threads, maxThreads)
	case s.Memory < 0 || s.Overhead < 0:
		return problemErrorf("", "the memory limit cannot be negative")
	case len(s.Sweeps) > 0 && slices.Min(s.Sweeps) < Unlimited:
		return problemErrorf("solver.sweeps", "sweeps cannot be negative")
	case s.byTheLetter() && p.Horizon > 0:
		return problemErrorf("solver", "a horizon is solved backwards in one pass, so there are no iterates, and sweeps, start_value and start_policy do not apply")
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
		return problemErrorf("horizon", "a horizon is solved backwards in one pass, so an earlier table cannot start it")
	case s.StartValue != nil || s.StartPolicy != nil:
		return problemErrorf("solver", "an earlier table and start_value or start_policy are two starts: keep one")
	}
	earlier := s.WarmStart.Problem
	if !slices.EqualFunc(earlier.States, p.States, func(a, b State) bool { return a.Name == b.Name }) {
		return problemErrorf("", "the table to start from must have the problem's states, in the same order")
	}
	return s.WarmStart.Validate()
}

const maxThreads = 4096

func allFinite(xs ...float64) bool {
	return !slices.ContainsFunc(xs, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}
