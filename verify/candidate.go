package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.org/costogo/solver"
)

// A Candidate is another solver's answer to a problem, in the problem's own sign and units.
// It is graded at the states of Listed or of List or, without either, at [Points].
type Candidate struct {
	Listed *Answers
	// List replaces Listed where the answers are too many to hold in memory.
	List *List
	// Value and Law, if set, can be evaluated at any state.
	Value func(k int, states [][]float64) ([]float64, error)
	Law   Law
	// Notes say how the candidate was read. They join those of the [Comparison].
	Notes []string
	// Unread names unused numeric columns that may hold the missing values or controls. If there are any, the candidate
	// can pass only against explicit thresholds.
	Unread []string
}

// Answers are a solver's values, controls or both at some states.
type Answers struct {
	States   [][]float64
	Steps    []int       // nil stands for [Grading.Step] at every state
	Values   []float64   // nil if it has no critic
	Controls [][]float64 // nil if it has no actor
}

// A List gives answers a part at a time.
type List struct {
	Len int
	// Rows returns the answers in those rows. Values must be set in every call or in none, and likewise Controls and
	// Steps.
	Rows func(rows []int) (*Answers, error)
	// Step returns the step of a row, where the answers have steps. It lets each table be read only once.
	Step func(row int) int
}

// Functions makes a candidate of a critic and an actor, either of which may be nil.
func Functions(critic func(x []float64) float64, actor func(x []float64) []float64) Candidate {
	var c Candidate
	if critic != nil {
		c.Value = onEach(critic)
	}
	if actor != nil {
		c.Law = onEach(func(x []float64) []float64 { return slices.Clone(actor(x)) })
	}
	return c
}

func onEach[T float64 | []float64](f func(x []float64) T) func(int, [][]float64) ([]T, error) {
	return func(_ int, states [][]float64) ([]T, error) {
		results := make([]T, len(states))
		for i, x := range states {
			results[i] = f(slices.Clone(x))
		}
		return results, nil
	}
}

// ask returns the answers of a candidate's functions.
func (c Candidate) ask(k int, states [][]float64) (a *Answers, err error) {
	a = &Answers{States: states, Steps: slices.Repeat([]int{k}, len(states))}
	if c.Value != nil {
		a.Values, err = c.Value(k, states)
	}
	if c.Law != nil && err == nil {
		a.Controls, err = c.Law(k, states)
	}
	return a, err
}

// take appends state i of another list, as x.
func (a *Answers) take(from *Answers, i int, x []float64) {
	a.States = append(a.States, x)
	if from.Values != nil {
		a.Values = append(a.Values, from.Values[i])
	}
	if from.Controls != nil {
		a.Controls = append(a.Controls, from.Controls[i])
	}
}

// check returns an error unless a holds that many answers to p.
func (a *Answers) check(p *solver.Problem, n int) error {
	switch {
	case a == nil, !hasShape(a.States, n, len(p.States)), a.Controls != nil && !hasShape(a.Controls, n, len(p.Controls)),
		a.Values != nil && len(a.Values) != n, a.Steps != nil && len(a.Steps) != n:
		return fmt.Errorf("the candidate's lists do not fit %d rows of %d states and %d controls", n, len(p.States), len(p.Controls))
	case n > 0 && a.Values == nil && a.Controls == nil:
		return errors.New("the candidate has neither values nor controls")
	}
	return nil
}

func hasShape(rows [][]float64, count, width int) bool {
	return len(rows) == count && !slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != width })
}

func (a *Answers) asList() *List {
	l := &List{Len: len(a.States), Rows: func(rows []int) (*Answers, error) {
		part := &Answers{}
		for _, i := range rows {
			part.take(a, i, a.States[i])
			if a.Steps != nil {
				part.Steps = append(part.Steps, a.Steps[i])
			}
		}
		return part, nil
	}}
	if a.Steps != nil {
		l.Step = func(row int) int { return a.Steps[row] }
	}
	return l
}

// each calls visit on all answers, a part at a time, in the order of their steps.
func (l *List) each(p *solver.Problem, visit func(*Answers) error) error {
	order := l.orderOfSteps()
	for first := 0; first < l.Len; first += partRows {
		rows := make([]int, min(partRows, l.Len-first))
		for i := range rows {
			rows[i] = first + i
			if order != nil {
				rows[i] = int(order[first+i])
			}
		}
		a, err := l.Rows(rows)
		if err == nil {
			err = a.check(p, len(rows))
		}
		if err == nil {
			err = visit(a)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// orderOfSteps returns nil if the rows are in that order already.
func (l *List) orderOfSteps() []uint32 {
	sorted := true
	for row := 1; l.Step != nil && sorted && row < l.Len; row++ {
		sorted = l.Step(row-1) <= l.Step(row)
	}
	if sorted {
		return nil
	}
	order := make([]uint32, l.Len)
	for row := range order {
		order[row] = uint32(row)
	}
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Or(l.Step(int(a))-l.Step(int(b)), cmp.Compare(a, b)) })
	return order
}

// checked returns the candidate with any list as a List, and with functions that refuse an answer of the wrong size.
func (c Candidate) checked(p *solver.Problem) (Candidate, error) {
	switch {
	case c.Listed != nil:
		if err := c.Listed.check(p, len(c.Listed.States)); err != nil {
			return c, err
		}
		c.List = c.Listed.asList()
	case c.List != nil && c.List.Rows == nil:
		return c, errors.New("the candidate's list has no Rows function")
	}
	value, law := c.Value, c.Law
	if value != nil {
		c.Value = func(k int, states [][]float64) ([]float64, error) {
			values, err := value(k, states)
			if err == nil && len(values) != len(states) {
				return nil, fmt.Errorf("the candidate gave %d values for %d states", len(values), len(states))
			}
			return values, err
		}
	}
	if law != nil {
		c.Law = func(k int, states [][]float64) ([][]float64, error) {
			controls, err := law(k, states)
			if err == nil && !hasShape(controls, len(states), len(p.Controls)) {
				return nil, fmt.Errorf("the candidate did not answer %d states with %d controls each", len(states), len(p.Controls))
			}
			return controls, err
		}
	}
	return c, nil
}
