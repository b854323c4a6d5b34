package solver

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"

	"example.org/costogo/grid"
	"example.org/costogo/internal/team"
	"example.org/costogo/internal/vec"
	"example.org/costogo/interp"
)

// A query is a solution's operator, made ready for one call of one of its methods.
type query struct {
	crew
	stage *stage // that the critic came from
}

// A queryCache keeps what a run of queries, such as a rollout, would otherwise make anew at every step.
type queryCache struct {
	sync.Mutex
	operator *operator // on the whole box
	stages   []*stage  // the last two used
	windows  int       // how many calls have asked for a window
	idle     sync.Pool // of *query
}

// A lookup says which table a query at step k needs.
type lookup int

const (
	ownTable  lookup = iota // that of step k
	nextTable               // that on the right side of step k's Bellman equation
	noTable
)

func (s *Solution) wholeOperator() *operator {
	s.cache.Lock()
	defer s.cache.Unlock()
	if s.cache.operator == nil {
		s.cache.operator = newOperator(&s.Problem, s.Box, s.Scheme, newQuadrature(s.Problem.Noises))
	}
	return s.cache.operator
}

// newQuery returns a query for step k that looks up values within w.
func (s *Solution) newQuery(k int, w grid.Window, need lookup) (*query, error) {
	if err := s.checkStep(k); err != nil {
		return nil, err
	}
	o, whole := *s.wholeOperator(), w.Len() == s.Box.Len()
	o.k, o.precision = k, 1e-15*s.Largest
	q := &query{crew: crew{operator: new(operator)}}
	if !whole {
		o.layout = interp.NewLayout(s.Box.Crop(w), s.Scheme.Interpolation)
	} else if idle, ok := s.cache.idle.Get().(*query); ok {
		q = idle
	}
	if need == nextTable && s.Problem.Horizon > 0 {
		k++
	}
	if need != noTable && k < s.Steps() {
		st, err := s.stage(k, w, o.layout)
		if err != nil {
			return nil, err
		}
		o.critic, q.stage = st.critic, st
	}
	o.Beyond.Fatal = o.Beyond.Fatal && need != noTable // the true plant knows no box
	*q.operator = o
	return q, nil
}

// stage returns the part in w of the table for step k.
func (s *Solution) stage(k int, w grid.Window, layout *interp.Layout) (*stage, error) {
	if w.Len() < s.Box.Len() {
		return s.readStage(k, w, layout)
	}
	s.cache.Lock()
	defer s.cache.Unlock()
	if i := slices.IndexFunc(s.cache.stages, func(st *stage) bool { return st.k == k }); i >= 0 {
		return s.cache.stages[i], nil
	}
	s.cache.stages = slices.Delete(s.cache.stages, 0, max(len(s.cache.stages)-1, 0))
	st, err := s.readStage(k, w, layout)
	if err == nil {
		s.cache.stages = append(s.cache.stages, st)
	}
	return st, err
}

// ask runs task on batches of states, in parallel if there are many.
func (s *Solution) ask(k int, w grid.Window, need lookup, states [][]float64, task func(q *query, w *worker, first, end int)) error {
	if err := checkRows("state", states, len(states), len(s.Box)); err != nil {
		return err
	}
	q, err := s.newQuery(k, w, need)
	if err != nil {
		return err
	}
	q.team = team.New(min(runtime.GOMAXPROCS(0), 1+len(states)/(4*vec.Batch)))
	defer q.team.Close()
	for len(q.workers) < q.team.Size() {
		q.workers = append(q.workers, nil)
	}
	err = q.eachBatch(context.Background(), len(states), func(w *worker, first, end int) {
		toColumns(w.begin(end-first), states[first:end])
		task(q, w, first, end)
	})
	if w.Len() == s.Box.Len() {
		s.cache.idle.Put(q)
	}
	return err
}

func checkRows(what string, rows [][]float64, count, width int) error {
	if len(rows) != count {
		return problemErrorf("", "there are %d states but %d %ss", count, len(rows), what)
	}
	for _, row := range rows {
		if len(row) != width {
			return problemErrorf("", "the %s %v has %d numbers, and needs %d", what, row, len(row), width)
		}
	}
	return nil
}

// windowFor returns the part of a large box that a few states and their successors touch.
func (s *Solution) windowFor(k int, states [][]float64) (grid.Window, error) {
	window := s.Box.Whole()
	s.cache.Lock()
	cached := len(s.cache.stages) > 0 || s.cache.windows >= 4 // a caller who keeps asking is better served by the whole
	s.cache.windows++
	s.cache.Unlock()
	if cached || len(states) == 0 || len(states) > vec.Batch || window.Len() < 1<<17 {
		return window, nil
	}
	seen := slices.Repeat([]interval{{math.Inf(1), math.Inf(-1)}}, len(s.Box))
	note := func(s [][]float64) {
		for d, column := range s {
			seen[d] = seen[d].hull(interval{slices.Min(column), slices.Max(column)})
		}
	}
	err := s.ask(k, window, noTable, states, func(_ *query, w *worker, _, _ int) {
		w.valuesAt()
		note(w.s)
		for i := 0; i < len(w.order) && w.Next != nil; i++ {
			w.shareControl(w.order[i])
			w.eachDraw(func(int) { note(w.s) })
		}
	})
	window = s.Box.Whole()
	for d, a := range s.Box {
		// The room is for cubic stencils, and for controls between points.
		if room := 4 + seen[d].width()/4; a.Edge() != grid.Wrap && err == nil {
			window.Start[d] = max(int(seen[d].lo-room), 0)
			window.Shape[d] = min(int(seen[d].hi+room)+1, a.Len()) - window.Start[d]
		}
	}
	return window, err
}

// result turns a cost into the problem's own sign, with a true infinity.
func (p *Problem) result(cost float64) float64 {
	return p.sign()*unbounded(cost) + 0 // adding zero turns −0 into 0
}

// unbounded turns Huge into +Inf.
func unbounded(x float64) float64 {
	if x > interp.Finite {
		return math.Inf(1)
	}
	return x
}
