package verify

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.org/costogo/internal/plant"
	"example.org/costogo/solver"
)

// samples is the number of random points, or lines, on which the plant and the cost are tested.
const samples = 512

// A domain is the box of states and controls from which test points are drawn.
type domain struct {
	problem *solver.Problem
	lo, hi  []float64
	values  [][]float64 // for each input, the only values allowed, or nil
	random  *rand.Rand
}

// newDomain takes the range of an unbounded control from the points that the solver searched, if it ran.
func newDomain(p *solver.Problem, s *solver.Solution) *domain {
	d := &domain{problem: p, random: rand.New(rand.NewPCG(1, 1))}
	add := func(lo, hi float64, values []float64) {
		d.lo = append(d.lo, lo)
		d.hi = append(d.hi, hi)
		d.values = append(d.values, values)
	}
	for _, state := range p.States {
		lo, hi := state.Range()
		add(lo, hi, nil)
	}
	_, u := equilibrium(p)
	for j, c := range p.Controls {
		switch lo, hi := c.Limits(); {
		case len(c.Values) > 0:
			add(slices.Min(c.Values), slices.Max(c.Values), c.Values)
		case s != nil:
			add(slices.Min(s.Scheme.Controls[j]), slices.Max(s.Scheme.Controls[j]), nil)
		default:
			add(max(lo, u[j]-1), min(hi, u[j]+1), nil)
		}
	}
	return d
}

func (d *domain) draw() []float64 {
	z := make([]float64, len(d.lo))
	for i, values := range d.values {
		z[i] = d.lo[i] + d.random.Float64()*(d.hi[i]-d.lo[i])
		if values != nil {
			z[i] = values[d.random.IntN(len(values))]
		}
	}
	return z
}

func (d *domain) holds(z []float64) bool {
	for i, values := range d.values {
		if !(z[i] >= d.lo[i] && z[i] <= d.hi[i]) || values != nil && !slices.Contains(values, z[i]) {
			return false
		}
	}
	return true
}

func (d *domain) apply(f solver.Function, outputs int, inputs ...[]float64) [][]float64 {
	points := make([]solver.Point, len(inputs))
	for i, z := range inputs {
		points[i] = pointAt(d.problem, z)
	}
	return d.problem.Apply(f, outputs, points)
}

// where returns the state in z = (x, u), and z as text.
func (d *domain) where(z []float64) (state []float64, words string) {
	n := len(d.problem.States)
	return z[:n:n], "the state " + stateText(z[:n]) + " and control " + stateText(z[n:])
}

// checkPlant tests Assumption 1. The proofs use controllability only to make J* finite, which is read from the table.
func (d *domain) checkPlant(t *claimTest, table *solver.Table) {
	p := d.problem
	n := len(d.problem.States)
	difference := func(output int, a, b float64) float64 { return plantOf(p).Offset(output, a, b) }
	for range samples {
		z := d.draw()
		jacobian := mat.NewDense(n, n, nil)
		for i := range n {
			moved := slices.Clone(z)
			moved[i] += 1e-6 * ((d.lo[i]+d.hi[i])/2 - z[i]) // inwards
			next := d.apply(p.Next, n, z, moved)
			for o := range n {
				jacobian.Set(o, i, difference(o, next[1][o], next[0][o])/(moved[i]-z[i]))
			}
		}
		var svd mat.SVD
		if plant.AllFinite(jacobian.RawMatrix().Data...) && svd.Factorize(jacobian, mat.SVDNone) {
			t.at(z[:n:n], measurement{excess: svd.Values(nil)[0], tolerance: math.Inf(1)})
		}
	}
	t.Allowed = math.NaN()
	if z := d.findDiscontinuity(p.Next, n, n, 30, difference); z != nil {
		x, words := d.where(z)
		t.at(x, measurement{excess: math.Inf(1)})
		t.notef("F jumps, or its slope has no bound, at %s.", words)
	}
	if table == nil {
		t.notef("Controllability was not tested.")
		return
	}
	lost := 0
	nearest := math.Inf(1)
	for node, v := range table.Value {
		if isFinite(v) || table.Status[node]&solver.Undecided != 0 {
			continue
		}
		x := table.Grid.Node(node)
		lost++
		if cellsFromEquilibrium(p, table.Grid, x) < nearest {
			nearest = cellsFromEquilibrium(p, table.Grid, x)
			t.Status = Violated
			t.At = x
		}
	}
	if lost > 0 {
		t.notef("The Lipschitz constant is about %.3g.", t.Worst)
		t.Measure = "J*"
		t.Worst = math.Inf(1)
		t.notef("No control brings %d of %d nodes to rest at a finite cost; the nearest is %s. The other checks leave them out.",
			lost, len(table.Value), stateText(t.At))
	}
}

// findDiscontinuity returns a point at which f jumps or has an unbounded slope, or nil. It bisects random segments along the
// first inputs, keeping the half with the larger second difference, and reports a point if the mean slope grows by
// more than the factor growth while the segment shrinks by 2²⁰.
func (d *domain) findDiscontinuity(f solver.Function, outputs, inputs int, growth float64, difference func(output int, a, b float64) float64) []float64 {
	const wide, narrow = 16, 36 // halvings
	lines := make([][2][]float64, samples)
	along := func(line [2][]float64, fraction float64) []float64 {
		z := floats.SubTo(make([]float64, len(line[0])), line[1], line[0])
		return floats.AddScaledTo(z, line[0], fraction, z)
	}
	for i := range lines {
		lines[i] = [2][]float64{d.draw(), d.draw()}
		for j, values := range d.values {
			if j >= inputs || values != nil {
				lines[i][1][j] = lines[i][0][j]
			}
		}
	}
	before := make([]float64, samples)
	for halvings := 0; ; halvings++ {
		var points [][]float64
		for _, line := range lines {
			points = append(points, line[0], along(line, 0.25), along(line, 0.5), along(line, 0.75), line[1])
		}
		all := d.apply(f, outputs, points...)
		for i := range lines {
			y := all[5*i : 5*i+5]
			var left, right, rise, size float64
			for o := range outputs {
				step := func(j int) float64 { return difference(o, y[j+1][o], y[j][o]) }
				left, right = left+math.Abs(step(1)-step(0)), right+math.Abs(step(3)-step(2))
				rise += math.Abs(step(0)) + math.Abs(step(1)) + math.Abs(step(2)) + math.Abs(step(3))
				size += math.Abs(y[0][o])
			}
			switch {
			case halvings == wide:
				before[i] = rise
			case halvings == narrow && rise > math.Ldexp(growth, wide-narrow)*before[i]+1e-11*size:
				return points[5*i+2]
			}
			lines[i] = [2][]float64{points[5*i], points[5*i+2]}
			if right > left {
				lines[i] = [2][]float64{points[5*i+2], points[5*i+4]}
			}
		}
		if halvings == narrow {
			return nil
		}
	}
}

// checkEquilibrium tests Assumption 2.
func (d *domain) checkEquilibrium(t *claimTest) {
	x, u := equilibrium(d.problem)
	for i, next := range d.apply(d.problem.Next, len(x), slices.Concat(x, u))[0] {
		t.at(x, measurement{excess: math.Abs(plantOf(d.problem).Offset(i, next, x[i])), tolerance: plant.MaxDrift * (d.hi[i] - d.lo[i])})
	}
}

// checkCost tests Assumption 4. Random points would miss a line on which the cost
// vanishes, so it also follows each axis, and each principal direction of the cost's curvature.
func (d *domain) checkCost(t *claimTest) {
	p := d.problem
	centre := slices.Concat(equilibrium(p))
	points := [][]float64{centre}
	for range samples {
		points = append(points, d.draw())
	}
	for _, direction := range d.directions() {
		for _, length := range []float64{-2, -1, -0.5, -0.25, -0.1, 0.1, 0.25, 0.5, 1, 2} {
			if z := floats.AddScaledTo(make([]float64, len(centre)), centre, length, direction); d.holds(z) {
				points = append(points, z)
			}
		}
	}
	costs := slices.Concat(d.apply(p.Cost, 1, points...)...)
	largest := 0.0
	for _, cost := range costs {
		if isFinite(cost) {
			largest = max(largest, math.Abs(cost))
		}
	}
	zero := 1e-15 * largest
	worst := centre
	sizes := inputSizes(p)
	for i, z := range points {
		away := false
		for j := range z {
			if j < len(p.States) {
				away = away || relativeOffset(p, j, z[j]) > 0.01
			} else {
				away = away || math.Abs(z[j]-centre[j]) > 0.01*sizes[j]
			}
		}
		if x, _ := d.where(z); away && t.at(x, measurement{excess: -plantOf(p).Sign() * costs[i], tolerance: -zero - math.SmallestNonzeroFloat64}) {
			worst = z
		}
	}
	if _, words := d.where(worst); t.Status == Violated {
		t.notef("The cost is %.3g at %s.", -t.Worst+0, words)
	}
	if x, _ := d.where(centre); math.Abs(costs[0]) > 1e3*zero {
		t.at(x, measurement{excess: math.Abs(costs[0])})
		t.notef("The cost at the equilibrium is %.3g, not 0.", costs[0])
	}
	// Across a jump the mean slope doubles with each bisection, so it grows by 2²⁰.
	if z := d.findDiscontinuity(p.Cost, 1, len(centre), 1<<19, func(_ int, a, b float64) float64 { return a - b }); z != nil {
		x, words := d.where(z)
		t.at(x, measurement{excess: math.Inf(1)})
		t.notef("The cost jumps at %s.", words)
	}
}

// directions returns the axes and the eigenvectors of the cost's Hessian, with lengths that suit the range.
func (d *domain) directions() (all [][]float64) {
	sizes := inputSizes(d.problem)
	hessian := expand(d.problem, d.problem.Cost, 1, 2)[0].hessian
	n := len(sizes)
	for i, size := range sizes {
		all = append(all, make([]float64, n))
		all[i][i] = size
		for j := range n {
			hessian[i*n+j] *= size * sizes[j]
		}
	}
	var eigen mat.EigenSym
	if plant.AllFinite(hessian...) && eigen.Factorize(mat.NewSymDense(n, hessian), true) {
		var vectors mat.Dense
		eigen.VectorsTo(&vectors)
		for j := range n {
			all = append(all, floats.MulTo(make([]float64, n), mat.Col(nil, j, &vectors), sizes))
		}
	}
	return all
}
