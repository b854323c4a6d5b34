package plant

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.org/costogo/grid"
	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/vec"
)

// The limits on the size of a plant.
const (
	MaxStates   = 8
	MaxControls = 4
	MaxNoises   = 4
	MaxDraws    = 4096
	MaxHorizon  = 1_000_000
)

// Validate returns a [*Error] if the problem is malformed.
func (p *Plant) Validate() error {
	switch {
	case len(p.States) < 1 || len(p.States) > MaxStates:
		return Errorf("state", "the problem has %d states; it needs 1 to %d", len(p.States), MaxStates)
	case len(p.Controls) < 1 || len(p.Controls) > MaxControls:
		return Errorf("control", "the problem has %d controls; it needs 1 to %d", len(p.Controls), MaxControls)
	case len(p.Noises) > MaxNoises:
		return Errorf("noise", "the problem has %d noises; the limit is %d", len(p.Noises), MaxNoises)
	case p.Next == nil || p.Cost == nil:
		return Errorf("", "the problem needs both a next state and a cost")
	case !(p.Discount >= 0 && p.Discount <= 1):
		return Errorf("discount", "the discount is %g; it must be above 0 and at most 1", p.Discount)
	case p.Horizon < 0 || p.Horizon > MaxHorizon:
		return Errorf("horizon", "the horizon is %d; it must be 1 to %d steps", p.Horizon, MaxHorizon)
	case p.TerminalCost != nil && p.Goal == nil && p.Horizon == 0:
		return Errorf("terminal_cost", "a terminal cost or reward is never charged without a goal or a horizon: add one")
	case len(p.TerminalConstraints) > 0 && p.Horizon == 0:
		return Errorf("terminal_constraints", "terminal constraints hold at the horizon, and there is none: add a horizon, or use a goal")
	case p.Equilibrium != nil && (len(p.Equilibrium) != len(p.States)+len(p.Controls) || !AllFinite(p.Equilibrium...)):
		return Errorf("equilibrium", "the equilibrium needs a finite number for each state and then each control")
	}
	for i, s := range p.States {
		if key, err := s.validate(); err != nil {
			return Errorf(Key("state", i, key), "state %s: %v", p.InputName(i), err)
		}
	}
	for i, c := range p.Controls {
		if key, err := c.validate(); err != nil {
			return Errorf(Key("control", i, key), "control %s: %v", p.ControlName(i), err)
		}
	}
	draws := 1
	for i, w := range p.Noises {
		if key, err := w.validate(); err != nil {
			return Errorf(Key("noise", i, key), "noise %s: %v", p.InputName(len(p.States)+len(p.Controls)+i), err)
		}
		draws *= w.count()
		if draws > MaxDraws {
			return Errorf("noise", "the noises have %d or more combinations of values; the limit is %d", draws, MaxDraws)
		}
	}
	return p.validateFunctions()
}

func (p *Plant) validateFunctions() error {
	errs := []error{
		p.CheckFunction("Next", p.Next, len(p.States)), p.CheckFunction("Cost", p.Cost, 1),
		p.CheckFunction("Goal", p.Goal, 1), p.CheckFunction("TerminalCost", p.TerminalCost, 1),
	}
	for _, c := range slices.Concat(p.Constraints, p.TerminalConstraints) {
		if c == nil {
			return Errorf("constraints", "a constraint is nil")
		}
		errs = append(errs, p.CheckFunction("a constraint", c, 1))
	}
	return cmp.Or(errs...)
}

// CheckFunction returns a [*Error] with that name unless f, a function of the
// plant's inputs, has that many outputs. A nil f stands for none, and is no fault.
func (p *Plant) CheckFunction(name string, f formula.Function, outputs int) error {
	if f == nil {
		return nil
	}
	if IsNil(f) {
		return Errorf("", "%s holds a nil function", name)
	}
	var in [][]float64
	for _, x := range p.AtRest(p.Diagonal(0.5))[0].Inputs() {
		in = append(in, vec.Uniform(x))
	}
	if has := len(f.Bind(p.Shape(outputs))(in, formula.AllInputs, vec.Lanes)); has != outputs {
		return Errorf("", "%s needs %d outputs, and has %d; a solver.Func has one, and a solver.VectorFunc any number", name, outputs, has)
	}
	return nil
}

// Each of these returns the key at fault with its error.

func (s State) validate() (string, error) {
	if s.Edge > grid.Wall {
		return "edge", fmt.Errorf("unknown edge %d", s.Edge)
	}
	if s.Values == nil {
		if !AllFinite(s.Min, s.Max) {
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
	if s.Edge == grid.Wrap && !(s.Min <= s.Values[0] && slices.Max(s.Values) < s.Max && AllFinite(s.Min, s.Max)) {
		return "values", fmt.Errorf("a wrapped axis with values needs a range for its period, which holds them below its upper end")
	}
	return "", nil
}

func (c Control) validate() (string, error) {
	if c.Values == nil {
		lo, hi := c.Limits()
		if c.Log && !AllFinite(lo, hi) {
			return "spacing", fmt.Errorf("logarithmic spacing needs a finite range")
		}
		return validateRange(lo, hi, c.Points, c.Log)
	}
	if c.Points != 0 || c.Log || c.Min != 0 || c.Max != 0 {
		return "values", fmt.Errorf("explicit values leave no room for a range, points or spacing: keep one or the other")
	}
	if len(c.Values) == 0 || !AllFinite(c.Values...) {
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

func (w Noise) validate() (string, error) {
	if w.Values == nil {
		switch {
		case w.Weights != nil:
			return "weights", fmt.Errorf("weights need values")
		case !AllFinite(w.Mean, w.SD) || w.SD < 0:
			return "normal", fmt.Errorf("normal needs a finite mean and a standard deviation of 0 or more, not [%g, %g]", w.Mean, w.SD)
		case w.Points < 0 || w.Points > maxQuadrature:
			return "points", fmt.Errorf("points is %d; it must be 1 to %d", w.Points, maxQuadrature)
		}
		return "", nil
	}
	switch sum := floats.Sum(w.Weights); {
	case w.Mean != 0 || w.SD != 0 || w.Points != 0:
		return "values", fmt.Errorf("explicit values leave no room for normal or points: keep one or the other")
	case len(w.Values) == 0 || !AllFinite(w.Values...):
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
