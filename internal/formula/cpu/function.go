package cpu

import (
	"slices"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/vec"
)

// A Function is a formula with its program: a [formula.Function]. It is safe for concurrent use.
type Function struct {
	formula.Formula
	program *Program
}

// New compiles a formula.
func New(f *formula.Formula) *Function { return &Function{*f, Compile(f.Graph())} }

// Parse compiles the text of a formula; see [formula.New].
func Parse(text string, names []string) (*Function, error) {
	f, err := formula.New(text, names)
	if err != nil {
		return nil, err
	}
	return New(f), nil
}

// Bind implements [formula.Function].
func (f *Function) Bind(formula.Shape) formula.Evaluator {
	m := f.program.NewMachine()
	return func(in [][]float64, changed formula.Inputs, n int) [][]float64 {
		m.Set(in, changed, n)
		return m.Run(0)
	}
}

// HoldingEnds is [formula.Formula.HoldingEnds], compiled.
func (f *Function) HoldingEnds() formula.Function {
	if held := f.Formula.HoldingEnds(); held != nil {
		return New(held)
	}
	return nil
}

// Rows returns the first output for each row, which holds a number for each input.
func (f *Function) Rows(rows [][]float64) []float64 {
	evaluate, values := f.Bind(formula.Shape{}), make([]float64, 0, len(rows))
	var in [][]float64
	for batch := range slices.Chunk(rows, vec.Batch) {
		if in == nil {
			in = vec.Columns(len(batch[0]))
		}
		vec.ToColumns(in, batch)
		values = append(values, evaluate(in, formula.AllInputs, vec.Pad(len(batch)))[0][:len(batch)]...)
	}
	return values
}
