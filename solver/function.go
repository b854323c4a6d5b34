package solver

import (
	"math"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/vec"
)

// A Point is the argument of a plant's Go functions, which must not change or keep it.
//
//	X, U, W []float64 // the state, the control, and the draw of each noise
//	K       int       // the step number, from 0, where there is a horizon
type Point = plant.Point

// A Func is a [Function] with one output, such as a cost. Like every Go
// function of a problem, it is called from several goroutines at once. If it
// panics, the panic goes on in the goroutine that called this package.
type Func func(p *Point) float64

// A VectorFunc is a [Function] with several outputs, such as the next state. It must set them all.
type VectorFunc func(out []float64, p *Point)

// A Function is a part of a plant in the form that the engine runs: on batches of points.
// [Func] and [VectorFunc] make one from ordinary Go. Its methods are
//
//	Reads(output int) Inputs // the inputs that an output may depend on
//	Bind(Shape) Evaluator    // an evaluator for the use of one goroutine
type Function = formula.Function

// A Shape counts the States, Controls, Noises and Outputs of a [Function]. Inputs are
// numbered in that order, and the last is the step number.
type Shape = formula.Shape

// Inputs is a set of inputs: bit i stands for input i.
type Inputs = formula.Inputs

// AllInputs holds every input.
const AllInputs = formula.AllInputs

// An Evaluator is a func(in [][]float64, changed Inputs, n int) [][]float64. It computes a [Function] at n points, where n is
// a multiple of 8 and at most 256. in has one column per input: n numbers, or 8 copies of a number that all points share.
// Inputs outside changed are as in the previous call. The result has a column of n numbers for each output.
type Evaluator = formula.Evaluator

// An Explainer is a [Function] that can say why it is not a number at a point, given as one
// number per input. Its method is Explain(in []float64) string.
type Explainer = plant.Explainer

// Reads returns [AllInputs]; see [Reading].
func (Func) Reads(int) Inputs { return AllInputs }

// Bind implements [Function].
func (f Func) Bind(s Shape) Evaluator {
	s.Outputs = 1
	return VectorFunc(func(out []float64, p *Point) { out[0] = f(p) }).Bind(s)
}

// Reads returns [AllInputs]; see [Reading].
func (VectorFunc) Reads(int) Inputs { return AllInputs }

// Bind implements [Function].
func (f VectorFunc) Bind(s Shape) Evaluator {
	step := s.States + s.Controls + s.Noises
	// The spare room keeps each goroutine's numbers on cache lines of its own.
	numbers := make([]float64, step+s.Outputs, step+s.Outputs+2*vec.Lanes)
	args, results := numbers[:step], numbers[step:]
	p := &Point{X: args[:s.States:s.States], U: args[s.States : step-s.Noises : step-s.Noises], W: args[step-s.Noises : step : step]}
	out := vec.Columns(s.Outputs)
	unset := math.NaN() // so that an output that f leaves out is an error, and not the last point's
	plant.Fill(results, unset)
	varying := make([]int, 0, step)
	return func(in [][]float64, _ Inputs, n int) [][]float64 {
		vec.Resize(out, n)
		p.K, varying = int(in[step][0]), varying[:0]
		for j, column := range in[:step] {
			args[j] = column[0]
			if len(column) == n {
				varying = append(varying, j)
			}
		}
		for i := range n {
			for _, j := range varying {
				args[j] = in[j][i]
			}
			f(results, p)
			for j, y := range results {
				out[j][i] = y
				results[j] = unset
			}
		}
		return out
	}
}

// Reading declares that output i of f depends on reads[i] alone, which lets the engine
// do less. A true declaration changes no result; one that leaves out an input gives wrong answers.
func Reading(f Function, reads ...Inputs) Function {
	if plant.IsNil(f) {
		return Func(nil) // which [Problem.Validate] refuses
	}
	return declared{f, reads}
}

type declared struct {
	Function
	reads []Inputs
}

func (d declared) Reads(output int) Inputs {
	if output >= len(d.reads) {
		return AllInputs
	}
	return d.reads[output]
}
