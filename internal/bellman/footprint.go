package bellman

import (
	"context"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/plant"
)

// Footprint returns a part of the box that holds what T looks up for at most a batch of states.
func (T *Operator) Footprint(states [][]float64) grid.Window {
	const stencilRoom = 4 // nodes; a quarter of the width more is for controls between the points
	seen := slices.Repeat([]plant.Interval{plant.Between(math.Inf(1), math.Inf(-1))}, len(T.Mesh.Box))
	_ = T.ForStates(context.Background(), states, func(w *Workspace, _, _ int) { // only a strict operator fails
		note := func(int) {
			for d, position := range w.Position {
				seen[d] = seen[d].Hull(slices.Min(position), slices.Max(position))
			}
		}
		w.Values(nil)
		note(0)
		if T.Plant.Next != nil {
			w.ForControls(note, nil)
		}
	})
	window := T.Mesh.Box.Whole()
	for d, a := range T.Mesh.Box {
		if room := stencilRoom + seen[d].Width()/4; a.Edge() != grid.Wrap {
			window.Start[d] = max(int(seen[d].Lo-room), 0)
			window.Shape[d] = min(int(seen[d].Hi+room)+1, a.Len()) - window.Start[d]
		}
	}
	return window
}
