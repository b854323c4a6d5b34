// Package estimate turns solved meshes into an error bar, and changes none of them. docs/accuracy.md has the method.
package estimate

import (
	"context"
	"math"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/iterate"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// Levels are the solutions that an error bar is made from. Any but the answer may have failed, and then has only its operator.
type Levels struct {
	Hierarchy []*iterate.Solution // the answer, and then each at about twice the spacing of the one before
	Halvings  int                 // how many of those steps halve every axis, up to 2
	Probes    [Sources]Probe

	Boundary  *bellman.Value // from [BoundaryError], or nil
	Escape    float64        // from [Paths.Misjudged]
	Distance  float64        // to the fixed point, at which the iterations stopped, as a fraction of the largest value
	CostScale float64
}

// An Estimate is the error bar of one table.
type Estimate struct {
	Bar                 Bar
	Field               []float64 // for each stored node
	Undecided, NearEdge grid.Set
	Note                string
	// NeedsRefine says that more control points make many more nodes finite. Nothing else is then valid.
	NeedsRefine bool
}

// Safety multiplies every measured difference, for what two grids have in common and so do not show.
const Safety = 2

// An Estimator estimates the tables of one solve, which for a horizon come last to first.
type Estimator struct {
	loss float64 // that every value has; see commonLoss
}

// An estimation is one call of [Estimator.Estimate].
type estimation struct {
	Levels
	Estimate
	loss         *float64
	answer       *iterate.Solution
	largest      float64
	controlsPart float64 // the fraction of the field that is due to the control points
}

// Estimate measures the error of the answer.
func (from *Estimator) Estimate(ctx context.Context, levels Levels) (*Estimate, error) {
	answer := levels.Hierarchy[0]
	e := &estimation{Levels: levels, loss: &from.loss, answer: answer, largest: answer.Largest()}
	bar := &e.Bar
	bar.Order, bar.Iteration = math.NaN(), iterationError(answer)
	for _, measure := range []func(context.Context) error{e.updateLoss, e.addSpacing, e.addReference, e.addCommonErrors} {
		if err := measure(ctx); err != nil {
			return nil, err
		}
	}
	onGrid := e.largestBar()
	bar.StateGrid, bar.ControlGrid = onGrid*(1-e.controlsPart), onGrid*e.controlsPart
	for source, part := range [...]*float64{WiderBox: &bar.Box, DenserNoise: &bar.Noise, DenserControls: &bar.ControlGrid} {
		most, err := e.addProbe(ctx, Source(source))
		if err != nil || e.NeedsRefine {
			return &e.Estimate, err
		}
		*part += most
	}
	escape := Safety * e.Escape
	vec.Add(e.Field, e.Field, vec.Uniform(bar.Iteration+escape))
	bar.Total = e.largestBar()
	bar.Box += escape
	switch {
	case math.IsInf(bar.Iteration, 1):
		bar.Advice = "the iteration is too far from its fixed point for an estimate: raise max_iterations"
	case escape > stencil.Finite:
		bar.Advice = "paths leave the working box for good and meet a constraint beyond it: widen the range, or wall the open axes"
	}
	if bar.Advice != "" {
		bar.Total = math.Inf(1)
		vec.Fill(e.Field, bar.Total)
	}
	return &e.Estimate, nil
}

// largestBar returns the largest entry of the field at the finite, decided nodes of the range.
func (e *estimation) largestBar() (most float64) {
	for first, end := range e.answer.Rows {
		for i := first; i < end; i++ {
			if e.Field[i] > most && e.answer.V.IsFinite(i) && !e.Undecided.Contains(uint32(i)) {
				most = e.Field[i]
			}
		}
	}
	return most
}

// iterationError bounds the distance to the mesh's own fixed point.
func iterationError(s *iterate.Solution) float64 {
	const (
		// A law that may wait at no cost has no bound on its steps. If the residual is noise all the same, this many stand in.
		waitingSteps, stillNoise = 1000, 64
		exact                    = 1e-11 // of the largest value: less is only rounding, on a lattice
	)
	largest := s.Largest()
	steps, noise := max(s.Steps, float64(s.T.Plant.Horizon-s.T.K)), iterate.Roundoff*largest
	if math.IsInf(steps, 1) && s.IsConverged() && s.Residual <= stillNoise*noise {
		steps = waitingSteps
	}
	if s.T.Mesh.Lattice && s.Residual*steps <= exact*largest {
		return 0
	}
	return (s.Residual + noise) * steps
}
