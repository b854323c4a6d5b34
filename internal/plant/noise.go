package plant

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/combin"
)

// A Noise is a random input, drawn anew at each step after the control is chosen.
// It takes Values with probabilities Weights or, where there are none, is normal.
type Noise struct {
	Name            string
	Values, Weights []float64
	Mean, SD        float64
	Points          int // of Gauss–Hermite quadrature, for a normal noise; 0 stands for 5
}

const (
	defaultQuadrature = 5
	maxQuadrature     = 64 // beyond it the weights underflow
)

func (w Noise) isNormal() bool { return w.Values == nil && w.SD > 0 }

func (w Noise) count() int {
	if w.isNormal() {
		return cmp.Or(w.Points, defaultQuadrature)
	}
	return max(len(w.Values), 1)
}

// rule returns the values of the noise, and weights in proportion to their probabilities.
func (w Noise) rule() (values, weights []float64) {
	if w.Values != nil {
		return w.Values, w.Weights
	}
	values, weights = make([]float64, w.count()), make([]float64, w.count())
	quad.Hermite{}.FixedLocations(values, weights, math.Inf(-1), math.Inf(1))
	for i, z := range values {
		values[i] = w.Mean + math.Sqrt2*w.SD*z
	}
	return values, weights
}

func (w Noise) mean() float64 {
	if w.Values == nil {
		return w.Mean
	}
	return floats.Dot(w.Values, w.Weights)
}

// A Quadrature is every combination of noise values, with its probability. Without noise that is one empty draw.
type Quadrature struct {
	Draws   [][]float64
	Weights []float64
}

// Quadrature returns the rule by which expectations are taken.
func (p *Plant) Quadrature() (q Quadrature) {
	counts := []int{1} // so that the product of no noises has one member
	values, weights := make([][]float64, len(p.Noises)), make([][]float64, len(p.Noises))
	for i, w := range p.Noises {
		values[i], weights[i] = w.rule()
		counts = append(counts, w.count())
	}
	for _, picks := range combin.Cartesian(counts) {
		draw, weight := make([]float64, len(p.Noises)), 1.0
		for i, pick := range picks[1:] {
			draw[i] = values[i][pick]
			weight *= weights[i][pick]
		}
		if weight > 0 {
			q.Draws, q.Weights = append(q.Draws, draw), append(q.Weights, weight)
		}
	}
	floats.Scale(1/floats.Sum(q.Weights), q.Weights)
	return q
}

// Sample returns one of the draws, by its probability.
func (q Quadrature) Sample(random *rand.Rand) []float64 { return q.Draws[pick(q.Weights, random)] }

// SampleNoise draws from the noises themselves, and not from their quadrature.
func (p *Plant) SampleNoise(random *rand.Rand) []float64 {
	draw := make([]float64, len(p.Noises))
	for i, w := range p.Noises {
		if w.Values == nil {
			draw[i] = w.Mean + w.SD*random.NormFloat64()
		} else {
			draw[i] = w.Values[pick(w.Weights, random)]
		}
	}
	return draw
}

func pick(weights []float64, random *rand.Rand) int {
	left := random.Float64()
	for i, weight := range weights {
		if left < weight {
			return i
		}
		left -= weight
	}
	return len(weights) - 1
}

// HasNormalNoise reports whether some expectation is only approximated by the quadrature.
func (p *Plant) HasNormalNoise() bool { return slices.ContainsFunc(p.Noises, Noise.isNormal) }

// WithDenserNoise returns the plant with about twice the quadrature points for each normal noise. That may be too many to be valid.
func (p Plant) WithDenserNoise() *Plant {
	p.Noises = slices.Clone(p.Noises)
	for i, w := range p.Noises {
		if w.isNormal() {
			p.Noises[i].Points = min(2*w.count()+1, maxQuadrature+1)
		}
	}
	return &p
}
