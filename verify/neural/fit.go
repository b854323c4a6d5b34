package neural

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.org/costogo/internal/vec"
)

// A fitter moves a network's weights towards a target for each training state. The targets are at most 1 in size.
type fitter func(p *perceptron, targets []float64)

func meanSquare(a, b []float64) float64 {
	distance := floats.Distance(a, b, 2)
	return distance * distance / float64(len(a))
}

// gradientRule returns the paper's rules (71) and (73): for each state in turn, w ← w − α·e·∂V̂/∂w.
func gradientRule(blocks []block, rate float64, epochs int, random *rand.Rand) fitter {
	const goal = 1e-6 // the paper's training error
	return func(p *perceptron, targets []float64) {
		n, x, h := p.Inputs, make([]float64, p.Inputs), make([]float64, p.hidden())
		for epoch := 0; epoch < epochs && meanSquare(p.outputs(blocks), targets)/2 > goal; epoch++ {
			for _, i := range random.Perm(len(targets)) {
				for d, column := range blocks[i/vec.Batch].inputs {
					x[d] = column[i%vec.Batch]
				}
				e := *p.offset() - targets[i]
				for j, node := range p.nodes() {
					h[j] = math.Tanh(floats.Dot(node[:n], x) + node[n])
					e += node[n+1] * h[j]
				}
				for j, node := range p.nodes() {
					back := rate * e * node[n+1] * (1 - h[j]*h[j])
					floats.AddScaled(node[:n], -back, x)
					node[n] -= back
					node[n+1] -= rate * e * h[j]
				}
				*p.offset() -= rate * e
			}
		}
	}
}

// levenbergMarquardt returns a fitter that takes damped Gauss–Newton steps while they pay.
func levenbergMarquardt(blocks []block, epochs int) fitter {
	const (
		leastGain = 0.005 // fraction of the squared error
		patience  = 3     // steps in a row that gain less
	)
	return func(p *perceptron, targets []float64) {
		size, outputs := len(p.Weights), p.outputs(blocks)
		loss, damping, idle := meanSquare(outputs, targets), 1e-6, 0
		for epoch := 0; epoch < epochs && idle < patience && loss > 1e-14; epoch++ {
			gram, slope := mat.NewSymDense(size, nil), mat.NewVecDense(size, nil)
			floats.SubTo(outputs, targets, outputs)
			accumulate(blocks, p.jacobian, gram, slope, outputs)
			for before := loss; loss == before; damping *= 4 {
				if damping > 1e3 {
					return
				}
				trial := p.clone()
				var step mat.VecDense
				if factors, ok := damped(gram, damping*float64(len(targets))); !ok || factors.SolveVecTo(&step, slope) != nil {
					continue
				}
				floats.Add(trial.Weights, step.RawVector().Data)
				outputs = trial.outputs(blocks)
				if after := meanSquare(outputs, targets); after < loss {
					if idle++; after < (1-leastGain)*loss {
						idle = 0
					}
					p.Weights, loss, damping = trial.Weights, after, max(damping/32, 1e-14)
				}
			}
		}
	}
}

// withRestarts returns a fitter that now and then also trains a network from new weights, and keeps
// the better. A small network that only ever follows its targets stays in the local minimum where it began.
func withRestarts(fit fitter, blocks []block, random *rand.Rand) fitter {
	const (
		every = 23 // fits; a prime, so that each network's turn comes whatever N_i is
		fits  = 8  // that a new network is given
	)
	count := 0
	return func(p *perceptron, targets []float64) {
		fit(p, targets)
		if count++; count%every != 0 {
			return
		}
		rival := newPerceptron(p.Inputs, p.hidden(), 1, random)
		for range fits {
			fit(rival, targets)
		}
		if meanSquare(rival.outputs(blocks), targets) < meanSquare(p.outputs(blocks), targets) {
			p.Weights = rival.Weights
		}
	}
}

// leastSquares returns the fitter of the extreme learning machine (76), which keeps the random hidden layer
// of shared and solves for the output weights. A tiny ridge stands for the cut-off of the Moore–Penrose inverse.
func leastSquares(blocks []block, shared *perceptron) (fitter, error) {
	const ridge = 1e-13 // fraction of the Gram matrix's trace
	size := shared.hidden() + 1
	gram := mat.NewSymDense(size, nil)
	accumulate(blocks, shared.features, gram, nil, nil)
	factors, ok := damped(gram, ridge*gram.Trace())
	if !ok {
		return nil, errors.New("the hidden layer's outputs cannot be inverted")
	}
	return func(p *perceptron, targets []float64) {
		beta := mat.NewVecDense(size, nil)
		accumulate(blocks, shared.features, nil, beta, targets)
		_ = factors.SolveVecTo(beta, beta) // its one error is a warning of the condition, which the ridge bounds
		for j, node := range p.nodes() {
			node[p.Inputs+1] = beta.AtVec(j)
		}
		*p.offset() = beta.AtVec(size - 1)
	}, nil
}

func damped(gram *mat.SymDense, damping float64) (*mat.Cholesky, bool) {
	size := gram.SymmetricDim()
	sum := mat.NewSymDense(size, nil)
	sum.CopySym(gram)
	for i := range size {
		sum.SetSym(i, i, sum.At(i, i)+damping)
	}
	var factors mat.Cholesky
	return &factors, factors.Factorize(sum)
}

// accumulate adds J·Jᵀ to gram and J·y to product, either of which may be nil.
// J has a column for each point, and fill sets its rows for one block.
func accumulate(blocks []block, fill func(row func(int) []float64, b block, s *scratch), gram *mat.SymDense, product *mat.VecDense, y []float64) {
	var size int
	if gram != nil {
		size = gram.SymmetricDim()
	} else {
		size = product.Len()
	}
	j, s := blas64.General{Rows: size, Stride: vec.Batch, Data: make([]float64, size*vec.Batch)}, newScratch()
	for _, b := range blocks {
		j.Cols = b.count
		fill(func(i int) []float64 { return j.Data[i*vec.Batch:][:b.padded()] }, b, s)
		if gram != nil {
			blas64.Syrk(blas.NoTrans, 1, j, 1, gram.RawSymmetric())
		}
		if product != nil {
			blas64.Gemv(blas.NoTrans, 1, j, blas64.Vector{N: b.count, Inc: 1, Data: y[b.first:]}, 1, product.RawVector())
		}
	}
}

// features gives the derivatives of the output by W and c.
func (p *perceptron) features(row func(int) []float64, b block, s *scratch) {
	for j, node := range p.nodes() {
		s.activate(row(j), node, b)
	}
	vec.Fill(row(p.hidden()), 1)
}

// jacobian gives the derivatives of the output by every weight.
func (p *perceptron) jacobian(row func(int) []float64, b block, s *scratch) {
	n := p.Inputs
	for j, node := range p.nodes() {
		first := j * len(node)
		byThreshold, h := row(first+n), row(first+n+1)
		s.activate(h, node, b)
		vec.Mul(byThreshold, h, h)
		vec.Sub(byThreshold, vec.One, byThreshold)
		vec.Mul(byThreshold, byThreshold, s.uniform(node[n+1]))
		for d, column := range b.inputs {
			vec.Mul(row(first+d), byThreshold, column)
		}
	}
	vec.Fill(row(len(p.Weights)-1), 1)
}
