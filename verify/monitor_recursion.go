package verify

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.org/costogo/grid"
	"example.org/costogo/internal/riccati"
	"example.org/costogo/solver"
)

// newRecursionModel returns the model of a problem whose iterates stay quadratic. For any other it skips t.
func newRecursionModel(p *solver.Problem, t *claimTest) *model {
	m, err := newModel(p)
	switch {
	case err != nil:
		skip(sentence(err), t)
	case !m.Exact:
		skip("The problem is not linear-quadratic, so its iterates are not quadratic.", t)
	case hasShortcuts(p):
		skip("A clamp or a wrap makes the plant nonlinear, so its iterates are not quadratic.", t)
	case !riccati.IsSemidefinite(m.Weight()):
		skip("With an indefinite cost the region where the limits are inactive is unknown.", t)
	default:
		return m
	}
	return nil
}

// A recursion runs (6)–(14) on matrices, beside a run on the grid: V_{i,j} is x'Px + constant and v_i is −Kx.
type recursion struct {
	*model
	claimTest *claimTest

	p, k     *mat.Dense // p is nil if the start is not quadratic
	constant float64
	// No limit has been active in the sublevel set x'Px < level. Costs are not negative, so one step from this set leads
	// into the sublevel set of the iterate before.
	level   float64
	blocked []bool // for each node of the box, whether a step under K meets a limit
	// gridError is the sum of the errors that the sweeps so far can have made.
	gridError float64
	// lawError is the largest difference of each control from −Kx. It adds a second-order error to the improvement, and a
	// first-order error to the sweeps after it.
	lawError []float64
}

func (r *recursion) observe(it *Iterate, tolerance float64) error {
	switch {
	case it.I == 0 && it.J == 0:
		r.begin(it.Table)
		return nil
	case it.I == 0 && r.k == nil:
		r.p = nil
	}
	if r.p == nil {
		return nil
	}
	s := it.Solution
	r.gridError = r.Discount*r.gridError + 2*interpolationError(it.Previous, s.Scheme)
	if it.I > 0 && it.J == 0 {
		r.gridError += r.controlError(r.p, controlSpacing(s))
		r.p, r.k = r.Improve(r.p)
		r.blocked = nil
		r.lawError = make([]float64, len(r.Control))
	} else {
		r.gridError += r.sweepError(s.Box)
		r.p = r.Evaluate(r.p, r.k)
	}
	r.constant = r.RestCost + r.Discount*r.constant
	if err := r.lowerLevel(s); err != nil {
		return err
	}
	for first, states := range blocks(it.Table.Grid) {
		for i, x := range states {
			quadratic := r.quadratic(r.p, x)
			if quadratic >= r.level {
				continue
			}
			excess := math.Abs(plantOf(r.problem).Sign()*it.Table.Value[first+i] - quadratic - r.constant)
			r.claimTest.atNode(it.Table.Grid, first+i, measurement{excess, max(tolerance, defaultTolerance*quadratic), r.gridError})
			if it.J == 0 {
				for j, u := range r.control(r.k, x) {
					r.lawError[j] = max(r.lawError[j], math.Abs(it.Table.Policy[j][first+i]-u))
				}
			}
		}
	}
	return nil
}

// sweepError bounds what the law's error adds to one sweep of x'Px, over the box.
func (r *recursion) sweepError(box grid.Grid) float64 {
	var slope mat.Dense
	_, greedy := r.Improve(r.p)
	greedy.Sub(greedy, r.k)
	slope.Mul(r.hessian(r.p), greedy)
	sum := 4 * r.controlError(r.p, r.lawError)
	for j, off := range r.lawError {
		for d, axis := range box {
			sum += 2 * off * math.Abs(slope.At(j, d)) * max(axis.Max()-r.State[d], r.State[d]-axis.Min())
		}
	}
	return sum
}

// begin fits P and K to the start, if it is quadratic and its law linear.
func (r *recursion) begin(start *solver.Table) {
	nodes := pickStarts(start, 256)
	states := statesAt(start.Grid, nodes)
	values := make([]float64, len(nodes))
	if node := equilibriumNode(r.problem, start.Grid); node >= 0 {
		r.constant = plantOf(r.problem).Sign() * start.Value[node]
	}
	n, m := len(r.State), len(r.Control)
	if len(nodes) <= n*(n+1)/2 {
		return
	}
	offsets := mat.NewDense(len(nodes), n, nil)
	controls := mat.NewDense(len(nodes), m, nil)
	for i, node := range nodes {
		values[i] = plantOf(r.problem).Sign()*start.Value[node] - r.constant
		offsets.SetRow(i, r.offset(states[i]))
		for j, u := range start.Policy {
			controls.Set(i, j, r.Control[j]-u[node])
		}
	}
	fit := r.newFit()
	for i, x := range states {
		fit.add(x, values[i])
	}
	p := fit.solve()
	largest := start.Largest()
	for i, x := range states {
		if p == nil || math.Abs(r.quadratic(p, x)-values[i]) > 1e-11*largest {
			return
		}
	}
	r.p = p
	r.level = math.Inf(1)
	var gain, misfit mat.Dense
	if gain.Solve(offsets, controls) == nil {
		misfit.Mul(offsets, &gain)
		misfit.Sub(&misfit, controls)
		if misfit.Norm(2) <= 1e-11*controls.Norm(2) {
			r.k = mat.DenseCopyOf(gain.T())
		}
	}
}

// lowerLevel keeps the level below the value of every node at which this sweep meets a limit. The ends of the
// controls that were searched count as limits, and so does the edge of the box if there are limits beyond it.
func (r *recursion) lowerLevel(s *solver.Solution) error {
	fresh := r.blocked == nil
	limited := hasLimits(r.problem)
	r.level *= r.Discount
	if fresh {
		r.blocked = make([]bool, s.Box.Len())
	}
	for first, states := range blocks(s.Box) {
		if fresh {
			controls := make([][]float64, len(states))
			for i, x := range states {
				controls[i] = r.control(r.k, x)
			}
			transitions, err := s.Step(0, states, controls, nil)
			if err != nil {
				return err
			}
			for i, t := range transitions {
				r.blocked[first+i] = !t.Feasible || limited && isOnEdge(s.Box, states[i]) || !isSearched(s.Scheme, controls[i])
			}
		}
		for i, x := range states {
			if r.blocked[first+i] {
				r.level = min(r.level, r.quadratic(r.p, x))
			}
		}
	}
	return nil
}

func isSearched(s solver.Scheme, u []float64) bool {
	for j, points := range s.Controls {
		if u[j] < points[0] || u[j] > points[len(points)-1] {
			return false
		}
	}
	return true
}

func isOnEdge(g grid.Grid, x []float64) bool {
	for d, axis := range g {
		if x[d] == axis.Min() || x[d] == axis.Max() {
			return true
		}
	}
	return false
}

// runFromQuadratic compares a short run from three times J* with the matrix recursion.
func (m *model) runFromQuadratic(ctx context.Context, settings solver.Settings, optimum *solver.Solution, t *claimTest) error {
	const improvements = 6
	errEnough := errors.New("enough")
	r := &recursion{model: m, claimTest: t}
	it := Iterate{Sweeps: []int{2, 3, 3, 0, 1}}
	settings.Sweeps = it.Sweeps
	settings.StartPolicy = nil
	settings.MaxIterations = 0
	settings.StartValue = solver.Func(func(p *solver.Point) float64 {
		return plantOf(m.problem).Sign() * (3*m.quadratic(m.optimum.P, p.X) + m.equilibriumValue())
	})
	settings.Observe = func(next solver.Iterate) (err error) {
		if next.I > improvements {
			return errEnough
		}
		it.Iterate = next
		it.Previous = it.Table
		t.iterate = &Index{it.Sweeps, next.I, next.J}
		it.Table, err = next.Solution.Table(0)
		if err != nil {
			return err
		}
		return r.observe(&it, defaultTolerance*optimum.Largest)
	}
	if _, err := solver.Solve(ctx, *m.problem, settings); err != nil && !errors.Is(err, errEnough) {
		return err
	}
	if t.Status != NotApplicable {
		t.notef("The start is not quadratic, so this is a run of its own from Ψ = 3x'P*x.")
	}
	return nil
}
