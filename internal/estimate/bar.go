package estimate

import (
	"cmp"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/stencil"
)

// A Bar is solver.ErrorBar, which documents it.
type Bar struct {
	Total, StateGrid, ControlGrid, Box, Noise, Iteration, Between, Order float64
	Advice                                                               string
}

// Merge returns the bar of a horizon with one more step. The order is that of the last one merged.
func (b Bar) Merge(step Bar) Bar {
	return Bar{
		max(b.Total, step.Total), max(b.StateGrid, step.StateGrid), max(b.ControlGrid, step.ControlGrid), max(b.Box, step.Box),
		max(b.Noise, step.Noise), max(b.Iteration, step.Iteration), max(b.Between, step.Between), step.Order, cmp.Or(step.Advice, b.Advice),
	}
}

// Advise returns why there is no estimate, or else which source dominates and what to change.
func (b Bar) Advise(T *bellman.Operator, largest float64) string {
	const roundoff, smoothOrder = 1e-12, 1.5
	switch most := max(b.StateGrid, b.ControlGrid, b.Box, b.Noise, b.Iteration); {
	case b.Advice != "":
		return b.Advice
	case most == 0 && T.Mesh.Lattice:
		return "every successor is a node, so the table is exact at its nodes"
	case b.Total <= roundoff*largest:
		return "the error is at the level of rounding"
	case most == b.Iteration:
		return "the iteration dominates: lower the tolerance, or raise max_iterations"
	case most == b.Box:
		return "the edge of the working box dominates: widen the range, or clamp or wall the open axes"
	case most == b.Noise:
		return "the quadrature of the noise dominates: give the noise more points"
	case most == b.ControlGrid:
		return "the control grid dominates: use more control points, or refine = true"
	case T.Scheme.Method == stencil.Multilinear && b.Order > smoothOrder:
		return `the state grid dominates: use more points, or interpolation = "cubic" with refine = true`
	}
	return "the state grid dominates: use more points"
}
