package bellman

import (
	"slices"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/formula/cpu"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A Workspace applies an operator to a batch of states, one in each lane. Controls and draws
// are set one after another, and only what depends on them is redone. It serves one goroutine.
type Workspace struct {
	T     *Operator
	N     int         // lanes in use: the batch, padded to whole vectors with its last state
	X     [][]float64 // the states
	Nodes []uint32    // if they are stored nodes
	// Idle marks the lanes whose result is not wanted, and whose NaNs are no error.
	Idle [vec.Batch]bool

	// Scratch is for the caller between searches.
	Scratch [][]float64

	Transition
	Minimum

	count   int
	in      [][]float64    // the plant's inputs: views of lanes or of shared
	lanes   [][]float64    // a column for each input
	shared  [][]float64    // a uniform operand for each input
	atRest  [][]float64    // the inputs of a function of the state
	changed formula.Inputs // since the last step
	err     error

	reader    *stencil.Reader
	machines  [programCount]*cpu.Machine
	functions map[*formula.Function]formula.Evaluator
	refiner   *refiner
	cached    [][]float64 // views of cached positions
	q, v, tmp []float64
	risk      []float64
	constant  [vec.Lanes]float64
}

func (T *Operator) newWorkspace() *Workspace {
	p := T.Plant
	w := &Workspace{
		Nodes: make([]uint32, vec.Batch), Transition: newTransition(p), Minimum: newMinimum(p),
		Scratch: vec.Columns(2), lanes: vec.Columns(p.Inputs()), reader: T.Layout.NewReader(), functions: map[*formula.Function]formula.Evaluator{},
		cached: make([][]float64, len(p.States)), q: vec.Column(), v: vec.Column(), tmp: vec.Column(), risk: vec.Column(),
	}
	for _, x := range p.Rest().Inputs() {
		w.shared, w.atRest = append(w.shared, vec.Uniform(x)), append(w.atRest, vec.Uniform(x))
	}
	w.in = slices.Clone(w.shared)
	return w
}

// begin starts a batch of count states, which the caller writes to X.
func (w *Workspace) begin(count int) {
	w.count, w.N, w.changed = count, vec.Pad(count), formula.AllInputs
	clear(w.Idle[:])
	vec.Resize(w.lanes, w.N)
	copy(w.in, w.shared)
	vec.Fill(w.shared[len(w.lanes)], float64(w.T.K))
	w.X = w.vary(0, len(w.T.Plant.States))
}

func (w *Workspace) beginNodes(l *stencil.Layout, count int, node func(lane int) uint32) {
	w.begin(count)
	w.Nodes = w.Nodes[:w.N]
	for lane := range w.Nodes {
		w.Nodes[lane] = node(min(lane, count-1))
	}
	l.Coordinates(w.X, w.Nodes)
}

// vary returns the columns of count inputs, for the caller to give each lane its own value.
func (w *Workspace) vary(first, count int) [][]float64 {
	copy(w.in[first:first+count], w.lanes[first:])
	w.changed |= (1<<count - 1) << first
	return w.lanes[first : first+count]
}

// VaryControls returns the columns of the controls, for the caller to give each lane its own.
func (w *Workspace) VaryControls() [][]float64 { return w.vary(len(w.X), len(w.T.Plant.Controls)) }

// share gives an input one value in every lane.
func (w *Workspace) share(input int, x float64) {
	if shared := w.shared[input]; &w.in[input][0] != &shared[0] || shared[0] != x {
		vec.Fill(shared, x)
		w.in[input] = shared
		w.changed |= 1 << input
	}
}

// SetPoints gives each of the batch's nodes the control point whose number is listed for it.
func (w *Workspace) SetPoints(numbers []uint32) {
	decode(w.VaryControls(), w.T.points, gather(w.tmp, numbers, w.Nodes))
}

// decode sets u to the control points with the given numbers.
func decode[T float64 | uint32](u, points [][]float64, numbers []T) {
	for j, own := range points {
		column := u[j][:len(numbers)]
		for i, number := range numbers {
			column[i] = own[int(number)]
		}
	}
}

func gather[T float64 | uint32](dst []float64, from []T, nodes []uint32) []float64 {
	for i, node := range nodes {
		dst[i] = float64(from[node])
	}
	return dst[:len(nodes)]
}

// ForControls is the loop over control points and draws. It shows term the [Transition] under each
// draw, and then calls reduce, if that is not nil, with the number of the point.
func (w *Workspace) ForControls(term func(draw int), reduce func(number int)) {
	w.forPoints(w.T.order, term, reduce)
}

func (w *Workspace) forPoints(numbers []int, term func(draw int), reduce func(number int)) {
	for _, number := range numbers {
		for j, points := range w.T.points {
			w.share(len(w.X)+j, points[number])
		}
		w.ForDraws(term)
		if reduce != nil {
			reduce(number)
		}
	}
}

// ForDraws shows term the [Transition] under the present controls and each draw of the noise.
func (w *Workspace) ForDraws(term func(draw int)) {
	first := len(w.X) + len(w.T.points)
	for i, draw := range w.T.Mesh.Quadrature.Draws {
		for j, x := range draw {
			w.share(first+j, x)
		}
		w.step()
		term(i)
	}
}

// Point returns the present inputs of one lane.
func (w *Workspace) Point(lane int) plant.Point {
	in, n, m := make([]float64, len(w.lanes)), len(w.X), len(w.T.Plant.Controls)
	for j := range in {
		in[j] = w.in[j][lane&vec.Mask(w.in[j])]
	}
	return plant.Point{X: in[:n:n], U: in[n : n+m], W: in[n+m:], K: w.T.K}
}

// Check makes the first error of a batch that of the whole loop, if the operator is strict. It calls find only if it must.
func (w *Workspace) Check(find func() error) {
	if w.T.strict && w.err == nil {
		w.err = find()
	}
}

// uniform returns x as an operand, which lasts until the next call.
func (w *Workspace) uniform(x float64) []float64 {
	vec.Fill(w.constant[:], x)
	return w.constant[:]
}

var huge = vec.Uniform(stencil.Huge)
