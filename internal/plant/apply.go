package plant

import (
	"math"
	"reflect"
	"slices"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/vec"
)

// A Point holds the inputs of a step: state, control, noise and step number.
type Point struct {
	X, U, W []float64
	K       int
}

// Inputs returns the point as one number per input.
func (at Point) Inputs() []float64 { return slices.Concat(at.X, at.U, at.W, []float64{float64(at.K)}) }

// IsNil reports whether f is nil, or is a nil Go function.
func IsNil(f formula.Function) bool {
	v := reflect.ValueOf(f)
	return f == nil || v.Kind() == reflect.Func && v.IsNil()
}

// Apply returns a row of f's outputs for each point. A nil U or W stands for zeros.
// An input that a point lacks is NaN, and so is an output that f lacks.
func (p *Plant) Apply(f formula.Function, outputs int, points []Point) [][]float64 {
	rows := vec.Rows(len(points), max(outputs, 0))
	for _, row := range rows {
		Fill(row, math.NaN())
	}
	if IsNil(f) || outputs <= 0 {
		return rows
	}
	n, m := len(p.States), len(p.Controls)
	evaluate, in := f.Bind(p.Shape(outputs)), append(vec.Columns(p.Inputs()), vec.Uniform(0))
	for first := 0; first < len(points); {
		end := first + 1
		for end < min(len(points), first+vec.Batch) && points[end].K == points[first].K {
			end++
		}
		lanes := vec.Pad(end - first)
		vec.Resize(in[:p.Inputs()], lanes)
		vec.Fill(in[p.Inputs()], float64(points[first].K))
		for lane := range lanes {
			at := &points[min(first+lane, end-1)]
			setLane(in[:n], lane, at.X, false)
			setLane(in[n:n+m], lane, at.U, at.U == nil)
			setLane(in[n+m:p.Inputs()], lane, at.W, at.W == nil)
		}
		results := evaluate(in, formula.AllInputs, lanes)
		vec.ToRows(rows[first:end], results[:min(len(results), outputs)])
		first = end
	}
	return rows
}

func setLane(columns [][]float64, lane int, given []float64, isZero bool) {
	for j, column := range columns {
		switch {
		case j < len(given):
			column[lane] = given[j]
		case isZero:
			column[lane] = 0
		default:
			column[lane] = math.NaN()
		}
	}
}

// Scalars is [Plant.Apply] for a function with one output.
func (p *Plant) Scalars(f formula.Function, points ...Point) []float64 {
	return slices.Concat(p.Apply(f, 1, points)...)
}

// Fill sets every entry of a row to x.
func Fill(row []float64, x float64) {
	for i := range row {
		row[i] = x
	}
}
