package estimate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/stencil"
)

const (
	leastOrder = 0.5  // the slowest convergence allowed for: that of a jump smeared by interpolation
	jumpRatio  = 20   // a difference of this many typical ones marks a jump,
	leastJump  = 1e-3 // if it is also this fraction of the largest value
)

// NominalOrder returns the order in the spacing at which a method converges on smooth values.
func NominalOrder(m stencil.Method) float64 {
	if m == stencil.Cubic {
		return 4
	}
	return 2
}

// trustedOrder returns the fastest convergence that the estimate relies on. The boundary of a goal
// or of the feasible set is placed only to first order, which may not show until the grid is finer.
func (e *estimation) trustedOrder() float64 {
	if s := e.answer; s.T.Plant.Goal != nil || s.V.LevelSet != nil && slices.Max(s.V.LevelSet) > 0 {
		return 1
	}
	return NominalOrder(e.answer.T.Scheme.Method)
}

// addSpacing sets the field to the error due to the spacing of states and controls.
func (e *estimation) addSpacing(ctx context.Context) error {
	fine := e.answer
	if e.Halvings == 0 || !e.Hierarchy[1].IsConverged() {
		e.Field = fine.T.Layout.New()
		switch {
		case e.Halvings > 0:
			e.Bar.Advice = "the grid of twice the spacing did not converge, so there is nothing to compare with: use more points"
		case slices.Contains(fine.T.Mesh.Exact, false):
			e.Bar.Advice = fmt.Sprintf("an axis has too few nodes to compare with a coarser one: use at least %d points", mesh.Fewest)
		}
		return nil
	}
	middle := e.Hierarchy[1]
	extrapolated, err := e.richardson(ctx)
	if err != nil {
		return err
	}
	// At the answer's own nodes the difference holds the coarser grid's interpolation error too.
	// That says nothing of the nodes, unless it stands out as that of a jump does.
	own, err := Compare(ctx, fine, middle)
	if err != nil {
		return err
	}
	e.Field, e.Undecided = own.field, own.undecided
	err = prolong(ctx, extrapolated, middle.T, fine.T, func(first int, bars []float64) {
		for i, bar := range bars {
			if difference := e.Field[first+i]; fine.V.IsCubic(first+i) || difference < jumpRatio*own.Typical || difference < bar {
				e.Field[first+i] = bar
			}
		}
	})
	if err != nil || own.Most <= max(jumpRatio*own.Typical, leastJump*e.largest) {
		e.Bar.Between = Safety * own.Most / math.Exp2(NominalOrder(fine.T.Scheme.Method))
		return err
	}
	e.Bar.Between = own.Most / 2
	return e.addClosedLoop(ctx)
}

// richardson returns the answer's error at the nodes of the second level:
// if differences shrink by a ratio r from level to level, what remains is the last over r − 1.
func (e *estimation) richardson(ctx context.Context) ([]float64, error) {
	const (
		aboveNoise = 4    // times the iterations' errors, for a difference to show the order
		farWeight  = 1.25 // by which the coarser difference counts for less than the finer
	)
	fine, middle := e.answer, e.Hierarchy[1]
	near, err := Compare(ctx, middle, fine)
	if err != nil {
		return nil, err
	}
	step := spacingRatio(fine.T, middle.T)
	ratio := step // with only two levels, the order is taken to be 1
	coarse, far, last := middle, Difference{field: middle.T.Layout.New()}, near
	if e.Halvings == 2 && e.Hierarchy[2].IsConverged() {
		coarse = e.Hierarchy[2]
		far, err = Compare(ctx, coarse, middle)
		if err != nil {
			return nil, err
		}
		last = far
		if near.Typical > aboveNoise*(e.Bar.Iteration+min(iterationError(middle), e.Distance*e.largest)) {
			e.Bar.Order = max(math.Log(far.Typical/near.Typical)/math.Log(spacingRatio(middle.T, coarse.T)), 0)
			ratio = math.Pow(step, min(max(e.Bar.Order, leastOrder), e.trustedOrder()))
		} else if far.Typical > 0 {
			ratio = math.Pow(step, e.trustedOrder())
		}
	}
	e.checkConvergence(near)
	if p := e.Probes[FinerControls]; p.Solution.IsConverged() && p.Base.IsConverged() && last.Typical > 0 {
		controls, err := Compare(ctx, p.Base, p.Solution)
		if err != nil {
			return nil, err
		}
		e.controlsPart = min(controls.Typical/last.Typical, 1)
	}

	// A difference can cross zero where the error does not, so each node takes the largest around it.
	dilate(middle.T, near.field)
	dilate(coarse.T, far.field)
	lo, hi := fine.BoxExtremes()
	slowest := math.Pow(step, leastOrder)
	return near.field, prolong(ctx, far.field, coarse.T, middle.T, func(first int, before []float64) {
		for i, far := range before {
			now, local := near.field[first+i], ratio
			if far > 0 && far < now*ratio/2 { // a kink converges more slowly than the table as a whole
				local = max(2*far/now, slowest)
			}
			// Beside a jump the rule overshoots: no value is further off than they all are apart.
			near.field[first+i] = min(Safety*max(now, far/ratio/farWeight, near.Typical)/(local-1), max(hi-lo, Safety*now))
		}
	})
}

// checkConvergence gives up the estimate where the grids differ much, and hardly converge.
func (e *estimation) checkConvergence(near Difference) {
	const much = 0.05 // of the largest value
	switch {
	case !(e.Bar.Order < leastOrder/2 && near.Typical > much*e.largest):
	case e.answer.T.K > 0: // earlier steps of a horizon inherit the doubt, and may show none of their own
		*e.loss = max(*e.loss, near.Typical)
	default:
		e.Bar.Advice = fmt.Sprintf("three grids differ by %.0f%% of the largest value and do not converge: use more points", 100*near.Typical/e.largest)
	}
}

// spacingRatio returns by how much a coarser mesh's spacing is wider, on the axis where that is least.
func spacingRatio(fine, coarse *bellman.Operator) float64 {
	const least = 1.25 // so that r − 1 is not small
	ratio := 2.0
	for d, a := range fine.Mesh.Box {
		if !fine.Mesh.Exact[d] && (a.Edge() != grid.Open || !a.IsEven()) {
			ratio = min(ratio, float64(a.Cells())/float64(coarse.Mesh.Box[d].Cells()))
		}
	}
	return max(ratio, least)
}

// Roughness returns for each axis the sum of the fourth differences along it, over the range.
func Roughness(s *iterate.Solution) []float64 {
	m := s.T.Mesh
	sums, strides := make([]float64, len(m.Box)), s.T.Layout.Strides()
	value := func(node int) float64 {
		if s.Nodes.Ghosts.Contains(uint32(node)) {
			return stencil.Huge
		}
		return s.V.At(node)
	}
	for d, step := range m.Box.Crop(m.Range).Strides() {
		for place, first := range m.Box.Rows(m.Range) {
			for j, i, h := 0, s.T.Layout.Slot(first), strides[d]; j < m.Range.Shape[len(m.Box)-1]; j, i = j+1, i+1 {
				if at := (place + j) / step % m.Range.Shape[d]; at < 2 || at >= m.Range.Shape[d]-2 {
					continue
				}
				v := [...]float64{value(i - 2*h), value(i - h), value(i), value(i + h), value(i + 2*h)}
				if slices.Max(v[:]) < stencil.Finite {
					sums[d] += math.Abs(v[0] - 4*v[1] + 6*v[2] - 4*v[3] + v[4])
				}
			}
		}
	}
	return sums
}
