package bellman

import (
	"math"
	"slices"

	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A Minimum is the result of a search over the controls, in each lane.
type Minimum struct {
	Least   []float64   // Q, or Huge
	Control [][]float64 // that reaches it

	LeastRisk []float64 // see [Workspace.Risk]
	Safest    []float64 // the number of the control point that has that risk

	number []float64 // of the best control point
}

func newMinimum(p *plant.Plant) Minimum {
	return Minimum{vec.Column(), vec.Columns(len(p.Controls)), vec.Column(), vec.Column(), vec.Column()}
}

// A Search says how to minimise over the controls. The zero value tries every control point.
type Search struct {
	// Tolerance is how near the least Q a refined search must come.
	Tolerance float64
	// WithRisk finds the safest control too, and lets it use a [MixedCell].
	WithRisk bool

	// These are for a [Sweeper]. Candidate, if it is set, gives the lanes one more control to try.
	Candidate func(w *Workspace)
	Scope     Scope
}

// Minimize is the improvement: it finds the control arg min over u of Q(x, u) (11), and that least Q (13).
func (w *Workspace) Minimize(V *Value, s Search) {
	least, number := w.Least[:w.N], w.number[:w.N]
	refiner := w.refinerOrNil()
	vec.Fill(least, stencil.Finite)
	clear(number)
	if s.WithRisk {
		w.resetSafest()
	}
	w.ForControls(func(draw int) {
		w.Expect(draw, w.Cost, w.Weight, w.Ahead(V, AsInfinite))
		if s.WithRisk {
			w.raiseRisk(V, draw)
		}
	}, func(point int) {
		vec.Lower(least, number, w.q[:w.N], float64(point))
		if s.WithRisk {
			w.keepSafer(point)
		}
		if refiner != nil {
			copy(refiner.samples[point*vec.Batch:], w.q[:w.N])
		}
	})
	w.conclude()
	if refiner != nil {
		refiner.refine(V, s.Tolerance)
	}
	if s.WithRisk {
		w.considerSafest(V)
	}
}

// MinimizeRisk finds the safest control point. If target is given, one number for each stored node,
// it takes only those that may end the run or come to a node where target is positive.
func (w *Workspace) MinimizeRisk(V *Value, target []float64) {
	progress := w.q[:w.N]
	w.resetSafest()
	clear(progress)
	w.ForControls(func(draw int) {
		w.raiseRisk(V, draw)
		if target != nil {
			vec.Add(progress, progress, w.Linear(target))
			vec.Add(progress, progress, w.Ended)
		}
	}, func(point int) {
		if target != nil {
			vec.Select(w.risk[:w.N], progress, w.risk[:w.N], huge)
			clear(progress)
		}
		w.keepSafer(point)
	})
}

func (w *Workspace) resetSafest() {
	vec.Copy(w.LeastRisk[:w.N], huge)
	clear(w.Safest)
}

func (w *Workspace) keepSafer(point int) {
	vec.Lower(w.LeastRisk[:w.N], w.Safest[:w.N], w.risk[:w.N], float64(point))
}

// A Scope is a part of the control points: that of the present law, some listed ones, and from the best
// of them steps along each control that halve from a stride down to 1. The zero Scope stands for all points.
type Scope struct {
	listed []int
	stride int
}

// Nearby returns the scope of the law's point and its neighbours.
func Nearby() Scope { return Scope{stride: 1} }

// IsFull reports whether the scope has every control point.
func (s Scope) IsFull() bool { return s.stride == 0 }

// Thinned returns the scope that lists every so many points of each control, about the square root of their number.
func (T *Operator) Thinned() Scope {
	every, controls := 2, T.Mesh.Controls
	for 2*every*2*every <= int(math.Pow(float64(len(T.order)), 1/float64(len(controls)))) {
		every *= 2
	}
	return Scope{stride: every / 2, listed: slices.DeleteFunc(slices.Clone(T.order), func(number int) bool {
		for _, points := range slices.Backward(controls) {
			if i := number % len(points); i%every != 0 && i != len(points)-1 {
				return true
			}
			number /= len(points)
		}
		return false
	})}
}

// minimizeOver is a partial search, which only speeds up the improvements before the last.
func (w *Workspace) minimizeOver(V *Value, law *Law, scope Scope) {
	least, number, centre, trial, better := w.Least[:w.N], w.number[:w.N], w.Scratch[0][:w.N], w.Scratch[1][:w.N], w.tmp[:w.N]
	try := func() {
		decode(w.VaryControls(), w.T.points, trial)
		q := w.Q(V, AsInfinite)
		vec.Less(better, q, least)
		vec.Select(number, better, trial, number)
		vec.Min(least, least, q)
	}
	vec.Fill(least, stencil.Finite)
	copy(trial, gather(number, law.numbers, w.Nodes))
	try()
	w.forPoints(scope.listed,
		func(draw int) { w.Expect(draw, w.Cost, w.Weight, w.Ahead(V, AsInfinite)) },
		func(point int) { vec.Lower(least, number, w.q[:w.N], float64(point)) })
	for step := scope.stride; step > 0; step /= 2 {
		stride := len(w.T.order)
		for _, points := range w.T.Mesh.Controls {
			stride /= len(points)
			copy(centre, number)
			// Past an end, the number stands for some other point or is kept in bounds; either does no harm.
			for _, offset := range [...]int{-step * stride, step * stride} {
				vec.Add(trial, centre, w.uniform(float64(offset)))
				vec.Max(trial, trial, vec.Zero)
				vec.Min(trial, trial, w.uniform(float64(len(w.T.order)-1)))
				try()
			}
		}
	}
	w.conclude()
}

// conclude makes the least Q Huge where none was finite, and sets the control from its number.
func (w *Workspace) conclude() {
	w.capInfinite(w.Least[:w.N])
	vec.Resize(w.Control, w.N)
	decode(w.Control, w.T.points, w.number[:w.N])
}

// capInfinite sets to Huge each entry that stands for +Inf.
func (w *Workspace) capInfinite(values []float64) {
	vec.Less(w.tmp[:w.N], values, w.uniform(stencil.Finite))
	vec.Select(values, w.tmp[:w.N], values, huge)
}

// considerSafest tries each lane's safest control, where its risk is acceptable. It also takes it where nothing is finite.
func (w *Workspace) considerSafest(V *Value) {
	decode(w.VaryControls(), w.T.points, w.Safest[:w.N])
	for lane, q := range w.Q(V, AsFiniteMean) {
		better := w.LeastRisk[lane] <= 0 && q < min(w.Least[lane], stencil.Finite)
		if better {
			w.Least[lane] = q
		}
		if better || w.Least[lane] > stencil.Finite {
			w.number[lane] = w.Safest[lane]
			w.takeControl(lane)
		}
	}
}

// Consider takes the controls from [Workspace.VaryControls] into the [Minimum], where they are better.
func (w *Workspace) Consider(V *Value) {
	for lane, q := range w.Q(V, AsInfinite) {
		if q < min(w.Least[lane], stencil.Finite) {
			w.Least[lane] = q
			w.takeControl(lane)
		}
	}
}

func (w *Workspace) takeControl(lane int) {
	for j, u := range w.Control {
		u[lane] = w.lanes[len(w.X)+j][lane]
	}
}
