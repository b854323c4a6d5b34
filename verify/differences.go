package verify

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.org/costogo/solver"
)

// differentiate is [expand] by central differences. Long steps are exact for a polynomial of low
// degree, and lose least to rounding, so it tries those first.
func differentiate(p *solver.Problem, f solver.Function, outputs, degree int) []expansion {
	x, u := equilibrium(p)
	centre := slices.Concat(x, u)
	sizes := inputSizes(p)
	at := func(offset []float64) []float64 {
		return p.Apply(f, outputs, []solver.Point{pointAt(p, floats.AddTo(offset, offset, centre))})[0]
	}
	series := differences(at, sizes, 1)
	coarse, fine := differences(at, sizes, 0x1p-9), differences(at, sizes, 0x1p-10)
	for i := range series {
		if degree == 1 {
			clear(series[i].hessian)
		}
		series[i].exact = series[i].matches(func(offset []float64) float64 { return at(offset)[i] }, sizes)
		if !series[i].exact {
			series[i] = extrapolate(coarse[i], fine[i], sizes, degree)
		}
	}
	return series
}

// differences takes central differences of every output, with steps of that fraction of the sizes.
func differences(at func(offset []float64) []float64, sizes []float64, fraction float64) []expansion {
	n := len(sizes)
	moved := func(i, j int, alongI, alongJ float64) []float64 {
		offset := make([]float64, n)
		offset[i] += alongI * fraction * sizes[i]
		offset[j] += alongJ * fraction * sizes[j]
		return at(offset)
	}
	var series []expansion
	for _, value := range at(make([]float64, n)) {
		series = append(series, expansion{value: value, gradient: make([]float64, n), hessian: make([]float64, n*n)})
	}
	for i := range n {
		for j := range i + 1 {
			both, first, second, neither := moved(i, j, 1, 1), moved(i, j, 1, -1), moved(i, j, -1, 1), moved(i, j, -1, -1)
			for o, e := range series {
				e.hessian[i*n+j] = (both[o] - first[o] - second[o] + neither[o]) / (4 * fraction * fraction * sizes[i] * sizes[j])
				e.hessian[j*n+i] = e.hessian[i*n+j]
				if i == j {
					e.gradient[i] = (both[o] - neither[o]) / (4 * fraction * sizes[i])
				}
			}
		}
	}
	return series
}

// matches reports whether the series equals f, to rounding, at random offsets of up to four sizes.
func (e expansion) matches(f func(offset []float64) float64, sizes []float64) bool {
	random := rand.New(rand.NewPCG(1, 1))
	n := len(sizes)
	for trial := range 256 {
		offset := make([]float64, n)
		for i := range offset {
			offset[i] = math.Ldexp(sizes[i], 2-trial%8) * (2*random.Float64() - 1)
		}
		sum := e.value
		terms := math.Abs(e.value)
		for i, y := range offset {
			term := y * (e.gradient[i] + floats.Dot(e.hessian[i*n:(i+1)*n], offset)/2)
			sum, terms = sum+term, terms+math.Abs(term)
		}
		if !(math.Abs(f(offset)-sum) <= 1e-11*terms) {
			return false
		}
	}
	return true
}

// extrapolate is Richardson extrapolation of two series whose steps differ by a factor of two. At a kink the second
// difference doubles when the step is halved; the gradient is then set to NaN.
func extrapolate(coarse, fine expansion, sizes []float64, degree int) expansion {
	n := len(sizes)
	for i, size := range sizes {
		before, after := coarse.hessian[i*n+i], fine.hessian[i*n+i]
		noise := 1e-6 * (math.Abs(fine.value)/(size*size) + math.Abs(fine.gradient[i])/size)
		if math.Abs(after) > 1.3*math.Abs(before)+noise && (degree == 2 || math.Abs(after)*size > math.Abs(fine.gradient[i])) {
			fine.gradient[i] = math.NaN()
		}
		fine.gradient[i] += (fine.gradient[i] - coarse.gradient[i]) / 3
	}
	for i := range fine.hessian {
		fine.hessian[i] += (fine.hessian[i] - coarse.hessian[i]) / 3
	}
	return fine
}
