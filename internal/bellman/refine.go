package bellman

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A refiner moves the best control between the control points. Q need not be convex,
// so it descends from every local minimum of the samples that could hold the global one.
type refiner struct {
	w       *Workspace
	V       *Value
	samples []float64 // Q at each control point, a column for each
	free    []freeControl
	minima  [vec.Batch][rivals]localMinimum
	regions [vec.Batch]trustRegion
}

const (
	rivals    = 3 // local minima that are tried besides the one with the least sample
	maxRounds = 100
)

// A freeControl is a continuous one.
type freeControl struct {
	index  int // among the controls
	points []float64
	stride int // in the numbering of control points
	lo, hi float64
}

type localMinimum struct {
	number int
	bound  float64 // how low Q may go near it
}

// refinerOrNil returns nil if there is nothing to refine.
func (w *Workspace) refinerOrNil() *refiner {
	T := w.T
	if !T.Scheme.Refine || !T.Plant.HasContinuousControl() {
		return nil
	}
	if w.refiner == nil {
		w.refiner = &refiner{w: w, samples: make([]float64, len(T.order)*vec.Batch)}
		stride := len(T.order)
		for j, points := range T.Mesh.Controls {
			stride /= len(points)
			if T.Plant.Controls[j].IsContinuous() {
				w.refiner.free = append(w.refiner.free, freeControl{j, points, stride, points[0], points[len(points)-1]})
			}
		}
	}
	return w.refiner
}

func (r *refiner) refine(V *Value, tolerance float64) {
	r.V = V
	r.rankMinima()
	r.descend(tolerance, func(lane int) localMinimum { return localMinimum{int(r.w.number[lane]), -stencil.Huge} })
	for rank := range rivals {
		r.descend(tolerance, func(lane int) localMinimum { return r.minima[lane][rank] })
	}
	r.V = nil
}

// rankMinima ranks the local minima of each lane's samples, other than the least.
func (r *refiner) rankMinima() {
	w := r.w
	for lane := range w.N {
		for rank := range rivals {
			r.minima[lane][rank].bound = stencil.Huge
		}
	}
	samples := func(number int) []float64 { return r.samples[number*vec.Batch:][:w.N] }
	var neighbours [][2][]float64
	for number := range len(w.T.order) {
		neighbours = neighbours[:0]
		for _, f := range r.free {
			before, after := number-f.stride, number+f.stride
			switch number / f.stride % len(f.points) {
			case 0:
				before = after
			case len(f.points) - 1:
				after = before
			}
			neighbours = append(neighbours, [2][]float64{samples(before), samples(after)})
		}
		// Most samples are a local minimum in no lane, which vectors can tell.
		depth := w.tmp[:w.N]
		vec.Min(depth, neighbours[0][0], neighbours[0][1])
		vec.Sub(depth, depth, samples(number))
		if vec.Greatest(depth) < 0 {
			continue
		}
		for lane, q := range samples(number) {
			if depth[lane] >= 0 && q < stencil.Finite && float64(number) != w.number[lane] {
				r.rank(lane, localMinimum{number, lowerBound(q, neighbours, lane)})
			}
		}
	}
}

// lowerBound returns how low Q may go beside a sample if it is convex there, or Huge if the sample is no local minimum.
func lowerBound(q float64, neighbours [][2][]float64, lane int) float64 {
	least := q
	for _, pair := range neighbours {
		low, high := min(pair[0][lane], pair[1][lane]), max(pair[0][lane], pair[1][lane])
		switch {
		case low < q:
			return stencil.Huge
		case high < stencil.Finite:
			least -= high - q
		case low < stencil.Finite:
			least -= low - q
		default:
			least -= math.Abs(q)
		}
	}
	return least
}

func (r *refiner) rank(lane int, m localMinimum) {
	for rank, other := range r.minima[lane] {
		if m.bound < other.bound {
			m, r.minima[lane][rank] = other, m
		}
	}
}

// descend refines one local minimum in each lane where it could beat the best so far. The other lanes are idle meanwhile.
func (r *refiner) descend(tolerance float64, from func(lane int) localMinimum) {
	const roundoff = 1e-15
	w, idle := r.w, r.w.Idle
	for lane := range w.N {
		t, m := &r.regions[lane], from(lane)
		if !(m.bound < w.Least[lane]-tolerance && w.Least[lane] < stencil.Finite) || idle[lane] {
			w.Idle[lane] = true
			m.number = int(w.number[lane])
		}
		t.q = r.samples[m.number*vec.Batch+lane]
		for j, points := range w.T.points {
			t.u[j] = points[m.number]
		}
		for k, f := range r.free {
			at := m.number / f.stride % len(f.points)
			t.radius[k] = max(f.points[min(at+1, len(f.points)-1)]-f.points[at], f.points[at]-f.points[max(at-1, 0)]) / 2
		}
		t.next, t.nextQ = t.u, t.q
	}
	for round := 0; round < maxRounds && slices.Contains(w.Idle[:w.N], false); round++ {
		r.fitAndStep()
		r.poll(round)
		for lane, t := range r.active {
			if t.nextQ < w.Least[lane] {
				w.Least[lane] = t.nextQ
				for j, u := range w.Control {
					u[lane] = t.next[j]
				}
			}
			w.Idle[lane] = !t.advance(r.free, round, max(tolerance, roundoff*math.Abs(t.q)))
		}
	}
	w.Idle = idle
}

// active yields the lanes that are still descending.
func (r *refiner) active(yield func(int, *trustRegion) bool) {
	for lane, idle := range r.w.Idle[:r.w.N] {
		if !idle && !yield(lane, &r.regions[lane]) {
			return
		}
	}
}

// fitAndStep fits a quadratic to Q at steps of about the radius, and tries its minimum.
func (r *refiner) fitAndStep() {
	for k, f := range r.free {
		for _, t := range r.active {
			t.chooseSteps(k, f)
		}
		r.try(func(t *trustRegion) { t.step[k] = t.down[k] }, func(t *trustRegion, rise float64) { t.below[k] = rise })
		r.try(func(t *trustRegion) { t.step[k] = t.up[k] }, func(t *trustRegion, rise float64) { t.above[k] = rise })
		for l := range k {
			r.try(func(t *trustRegion) { t.step[k], t.step[l] = t.up[k], t.up[l] }, func(t *trustRegion, rise float64) {
				t.hessian[k][l] = (rise - t.above[k] - t.above[l]) / (t.up[k] * t.up[l])
				t.hessian[l][k] = t.hessian[k][l]
			})
		}
	}
	r.try(func(t *trustRegion) { t.minimise(r.free) }, func(t *trustRegion, rise float64) { t.misfit = math.Abs(rise - t.predicted) })
}

// poll tries oblique steps where the quadratic fits badly. Steps along the axes alone would stall on a slanted constraint or kink.
func (r *refiner) poll(round int) {
	const directionsPerControl = 3
	needed := false
	for _, t := range r.active {
		needed = needed || len(r.free) > 1 && t.isNonsmooth(r.free)
	}
	if !needed {
		return
	}
	random := rand.New(rand.NewPCG(uint64(round), 3))
	for range directionsPerControl * len(r.free) {
		var direction [plant.MaxControls]float64
		for k := range r.free {
			direction[k] = random.NormFloat64()
		}
		for _, sign := range [...]float64{-1, 1} {
			r.try(func(t *trustRegion) {
				for k := 0; k < len(r.free) && t.isNonsmooth(r.free); k++ {
					t.step[k] = sign * direction[k] * t.radius[k]
				}
			}, func(*trustRegion, float64) {})
		}
	}
}

// try evaluates Q at the step that aim sets in each active lane, and tells note how much it rose.
func (r *refiner) try(aim func(*trustRegion), note func(t *trustRegion, rise float64)) {
	u := r.w.VaryControls()
	for j, column := range u {
		for lane := range column {
			column[lane] = r.regions[lane].u[j]
		}
	}
	for lane, t := range r.active {
		t.step = [plant.MaxControls]float64{}
		aim(t)
		for k := range r.free {
			f := &r.free[k]
			if x := t.u[f.index] + t.step[k]; x >= f.lo && x <= f.hi {
				u[f.index][lane] = x
			} else if t.step[k] < 0 {
				u[f.index][lane] = f.lo
			} else {
				u[f.index][lane] = f.hi
			}
		}
	}
	q := r.w.Q(r.V, AsInfinite)
	for lane, t := range r.active {
		note(t, q[lane]-t.q)
		if q[lane] < t.nextQ {
			t.nextQ = q[lane]
			for j := range u {
				t.next[j] = u[j][lane]
			}
		}
	}
}
