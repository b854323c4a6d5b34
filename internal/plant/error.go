package plant

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.org/costogo/internal/formula"
)

// An Error says what is wrong with a problem or its settings.
type Error struct {
	// Key names the part at fault as a problem file does, counting from 0: "discount",
	// "state.1.range", "solver.sweeps". It is empty if no one part is.
	Key     string
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [*Error].
func Errorf(key, format string, args ...any) error { return &Error{key, fmt.Sprintf(format, args...)} }

// Key returns the key of an entry of state, control or noise i.
func Key(table string, i int, entry string) string { return fmt.Sprintf("%s.%d.%s", table, i, entry) }

// An Explainer is a function that can say why it is not a number at a point, given as one number per input.
type Explainer interface {
	Explain(in []float64) string
}

// Undefined returns the error for a function that is NaN at a point, or nil if the point is outside the range.
func (p *Plant) Undefined(key string, f formula.Function, at Point) error {
	if !p.InRange(at.X) {
		return nil
	}
	why := key + " is not a number, or is left unset"
	if e, ok := f.(Explainer); ok {
		why = cmp.Or(e.Explain(at.Inputs()), why)
	}
	return Errorf(key, "at %s: %s; narrow the range, or guard the formula with a condition or a constraint", p.Describe(at.Inputs()), why)
}

// CheckStep returns an error if a step in the range meets a NaN, and no constraint forbids it.
func (p *Plant) CheckStep(at Point) error {
	if !p.InRange(at.X) {
		return nil
	}
	margins := make([]float64, len(p.Constraints))
	for i, c := range p.Constraints {
		margins[i] = p.Scalars(c, at)[0]
		if margins[i] > 0 {
			return nil
		}
	}
	if i := slices.IndexFunc(margins, math.IsNaN); i >= 0 {
		return p.Undefined("constraints", p.Constraints[i], at)
	}
	if math.IsNaN(p.Scalars(p.Cost, at)[0]) {
		return p.Undefined("cost", p.Cost, at)
	}
	for d, y := range slices.Backward(p.Apply(p.Next, len(p.States), []Point{at})[0]) {
		if math.IsNaN(y) {
			return p.Undefined(Key("state", d, "next"), p.Next, at)
		}
	}
	return nil
}

// NegativeCost returns the error for a regulator whose cost is negative at some inputs.
func (p *Plant) NegativeCost(in []float64) error {
	what := "the cost is negative"
	if p.Maximize {
		what = "the reward is positive"
	}
	return Errorf("cost", "%s at %s, so the sum may have no limit: add a discount, a goal or a horizon", what, p.Describe(in))
}
