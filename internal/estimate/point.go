package estimate

import (
	"math"

	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/stencil"
)

// Between returns what interpolation adds to the error at a lane's position, beyond the largest bar of the cell's
// corners. It is +Inf where only some of those are finite.
func Between(w *bellman.Workspace, V *bellman.Value, lane int) (bar float64) {
	least, most := math.Inf(1), math.Inf(-1)
	for node := range w.T.Layout.Corners(w.Position, lane) {
		least, most = min(least, V.At(node)), max(most, V.At(node))
	}
	if most > stencil.Finite && least < stencil.Finite {
		return math.Inf(1)
	}
	// No coarser grid has measured what lies between the nodes of an exact axis.
	for d, exact := range w.T.Mesh.Exact {
		if s := w.Position[d][lane]; exact && s != math.Floor(s) {
			bar = most - least
		}
	}
	if most < stencil.Finite {
		bar += Safety * V.Remainder(w.Position, lane)
	}
	return bar
}
