package neural

import (
	"iter"
	"math/rand/v2"
	"slices"

	"example.org/costogo/internal/vec"
)

// A perceptron is the three-layer network (69) with one output: Wᵀσ(YᵀX + b) + c, where σ is tanh.
//
// Its weights are, for each hidden node in turn, its column of Y, its b and its W; and last c.
type perceptron struct {
	Inputs  int       `json:"inputs"`
	Weights []float64 `json:"weights"`
}

// newPerceptron draws Y and b evenly from ±spread. Its output is 0.
func newPerceptron(inputs, hidden int, spread float64, random *rand.Rand) *perceptron {
	p := &perceptron{inputs, make([]float64, hidden*(inputs+2)+1)}
	for _, node := range p.nodes() {
		for i := range inputs + 1 {
			node[i] = spread * (2*random.Float64() - 1)
		}
	}
	return p
}

func (p *perceptron) clone() *perceptron { return &perceptron{p.Inputs, slices.Clone(p.Weights)} }

func (p *perceptron) hidden() int { return len(p.Weights) / (p.Inputs + 2) }

// nodes yields the weights of each hidden node.
func (p *perceptron) nodes() iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		for j, size := 0, p.Inputs+2; j < p.hidden() && yield(j, p.Weights[j*size:(j+1)*size]); {
			j++
		}
	}
}

func (p *perceptron) offset() *float64 { return &p.Weights[len(p.Weights)-1] }

// scale multiplies the output by a factor.
func (p *perceptron) scale(factor float64) {
	for _, node := range p.nodes() {
		node[p.Inputs+1] *= factor
	}
	*p.offset() *= factor
}

// A block holds the inputs of up to [vec.Batch] points, a column for each input, padded for the kernels.
type block struct {
	first, count int
	inputs       [][]float64
}

func (b block) padded() int { return len(b.inputs[0]) }

var minusTwo, saturated = vec.Uniform(-2), vec.Uniform(700)

// A scratch is the working memory of one goroutine.
type scratch struct{ weight, sum, activation []float64 }

func newScratch() *scratch {
	return &scratch{make([]float64, vec.Lanes), make([]float64, vec.Batch), make([]float64, vec.Batch)}
}

func (s *scratch) uniform(x float64) []float64 {
	vec.Fill(s.weight, x)
	return s.weight
}

// activate sets h to a hidden node's σ(z) = 1 − 2/(e²ᶻ + 1).
func (s *scratch) activate(h, node []float64, b block) {
	vec.Fill(h, 2*node[len(b.inputs)])
	for i, column := range b.inputs {
		vec.MulAdd(h, s.uniform(2*node[i]), column, h)
	}
	vec.Min(h, h, saturated)
	vec.Exp(h, h)
	vec.Add(h, h, vec.One)
	vec.Div(h, minusTwo, h)
	vec.Add(h, h, vec.One)
}

// outputs returns the network's output at each point of the blocks.
func (p *perceptron) outputs(blocks []block) []float64 {
	var out []float64
	s := newScratch()
	for _, b := range blocks {
		sum, h := s.sum[:b.padded()], s.activation[:b.padded()]
		vec.Fill(sum, *p.offset())
		for _, node := range p.nodes() {
			s.activate(h, node, b)
			vec.MulAdd(sum, s.uniform(node[p.Inputs+1]), h, sum)
		}
		out = append(out, sum[:b.count]...)
	}
	return out
}
