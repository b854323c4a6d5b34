package verify

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.org/costogo/solver"
)

// explain looks for a simple change that would remove most of the error in the value or in a control.
func (g *grader) explain() error {
	p := &g.table.Problem
	b := g.sample.some(500, g.Seed)
	if g.exceedsBar(LargestError) {
		if err := g.hint("value", b.States, b.Values, func(states [][]float64) ([]solver.Estimate, error) {
			return g.table.Values(b.k, states)
		}, func(e solver.Estimate) float64 { return e.Value }); err != nil {
			return err
		}
	}
	if !g.exceedsBar(Regret) {
		return nil
	}
	for j, c := range p.Controls {
		given := make([]float64, len(b.States))
		for i, u := range b.Controls {
			given[i] = u[j]
		}
		if err := g.hint("control "+c.Name, b.States, given, func(states [][]float64) ([]solver.Estimate, error) {
			return g.table.Eval(b.k, states)
		}, func(e solver.Estimate) float64 { return e.Control[j] }); err != nil {
			return err
		}
	}
	return nil
}

// exceedsBar reports whether some error is larger than the table's error bar can explain.
func (g *grader) exceedsBar(m Measure) bool {
	return g.sum(m).low.largest > 1e-9*g.result.Scale
}

// A mistake is a simple transformation of the true answer, with the RMS error that remains once it is undone.
type mistake struct {
	text     string
	residual float64
}

func (g *grader) hint(what string, states [][]float64, given []float64,
	ask func([][]float64) ([]solver.Estimate, error), part func(solver.Estimate) float64,
) error {
	// pairs returns the given numbers and the table's at other states, where both are finite.
	pairs := func(others [][]float64) (got, want []float64, err error) {
		estimates, err := ask(others)
		for i, e := range estimates {
			if sum := given[i] + part(e); !math.IsNaN(sum) && !math.IsInf(sum, 0) {
				got, want = append(got, given[i]), append(want, part(e))
			}
		}
		return got, want, err
	}
	got, want, err := pairs(states)
	if err != nil || len(got) < 5 {
		return err
	}
	mistakes := scalings(got, want)
	for _, order := range reorderings(&g.table.Problem) {
		swappedGot, swappedWant, err := pairs(g.reordered(states, order.axes))
		if err != nil {
			return err
		}
		if 2*len(swappedGot) > len(got) {
			mistakes = append(mistakes, mistake{order.text, rmsResidual(swappedGot, swappedWant, 1, 0)})
		}
	}
	// Take the simplest that does about as well as the best.
	whole := rmsResidual(got, want, 1, 0)
	best := math.Inf(1)
	for _, m := range mistakes {
		if m.residual < best {
			best = m.residual
		}
	}
	for _, m := range mistakes {
		if m.residual < whole/4 && m.residual <= max(2*best, whole/100) {
			g.result.Hints = append(g.result.Hints, fmt.Sprintf("The %s %s: that explains %.0f%% of its error.", what, m.text, math.Floor(100.1-100*m.residual/whole)))
			break
		}
	}
	return nil
}

// rmsResidual returns the RMS of (got − offset)/factor − want.
func rmsResidual(got, want []float64, factor, offset float64) float64 {
	residual := make([]float64, len(got))
	for i := range got {
		residual[i] = (got[i]-offset)/factor - want[i]
	}
	return floats.Norm(residual, 2) / math.Sqrt(float64(len(residual)))
}

func scalings(got, want []float64) []mistake {
	factor := floats.Dot(got, want) / floats.Dot(want, want)
	offset := stat.Mean(got, nil) - stat.Mean(want, nil)
	intercept, slope := stat.LinearRegression(want, got, nil, false)
	cause := ""
	switch size := math.Abs(factor); {
	case math.Abs(math.Abs(math.Log2(size))-1) < 0.05:
		cause = ", as from a factor of 1/2 in one of the costs"
	case size < 0.3 || size > 3:
		cause = ", as from a time step in one of the costs, or from other units"
	}
	return []mistake{
		{"has the opposite sign", rmsResidual(got, want, -1, 0)},
		{fmt.Sprintf("is off by a constant factor of %.4g%s", factor, cause), rmsResidual(got, want, factor, 0)},
		{fmt.Sprintf("is off by a constant offset of %+.4g", offset), rmsResidual(got, want, 1, offset)},
		{fmt.Sprintf("is off by a factor of %.4g and an offset of %+.4g", slope, intercept), rmsResidual(got, want, slope, intercept)},
	}
}

type reordering struct {
	text string
	axes []int
}

// reorderings returns each swap of two axes, and the reversal of all.
func reorderings(p *solver.Problem) (all []reordering) {
	inOrder := make([]int, len(p.States))
	for d := range inOrder {
		inOrder[d] = d
	}
	for a := range inOrder {
		for b := range a {
			axes := slices.Clone(inOrder)
			axes[a], axes[b] = b, a
			all = append(all, reordering{fmt.Sprintf("has the axes %s and %s transposed", p.States[b].Name, p.States[a].Name), axes})
		}
	}
	slices.Reverse(inOrder)
	if len(inOrder) > 3 {
		all = append(all, reordering{"has all its axes transposed, as between C and Fortran order", inOrder})
	}
	return all
}

// reordered moves each state to where a transposed array would have it.
func (g *grader) reordered(states [][]float64, axes []int) [][]float64 {
	nodes := g.table.Grid()
	moved := make([][]float64, len(states))
	for i, x := range states {
		for d, from := range axes {
			to := nodes[d]
			cells := nodes[from].Position(x[from]) * float64(to.Len()-1) / float64(nodes[from].Len()-1)
			cell := min(int(cells), to.Cells()-1)
			moved[i] = append(moved[i], min(to.At(cell)+(cells-float64(cell))*(to.At(cell+1)-to.At(cell)), to.Max()))
		}
	}
	return moved
}
