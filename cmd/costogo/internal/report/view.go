package report

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.org/costogo/grid"
	"example.org/costogo/internal/plant"
	"example.org/costogo/solver"
)

// resolution is the most nodes that a picture takes from an axis.
const resolution = 301

// A View is one step of a solution, and the node through which it is sliced.
type View struct {
	solution *solver.Solution
	step     int
	grid     grid.Grid // of the range
	through  []int     // the node's number on each axis
	free     []int     // the axes that are drawn
}

// NewView holds the states that are named at the nodes nearest to their values, and draws the others.
// Those that one picture cannot show are held at the equilibrium or, if it is out of range, in the middle.
func NewView(s *solver.Solution, step int, held map[string]float64) (*View, error) {
	if step < 0 || step >= s.Steps() {
		return nil, fmt.Errorf("there is no step %d: the table has steps 0 to %d", step, s.Steps()-1)
	}
	v := &View{solution: s, step: step, grid: s.Grid()}
	var names []string
	for d, axis := range v.grid {
		name := s.Problem.States[d].Name
		names = append(names, name)
		x, isHeld := held[name]
		if !isHeld {
			v.free = append(v.free, d)
			x = (*plant.Plant)(&s.Problem).RestState(d)
		}
		if !axis.Contains(x) {
			if isHeld {
				return nil, fmt.Errorf("%s = %g is outside the table's range, [%g, %g]", name, x, axis.Min(), axis.Max())
			}
			x = (axis.Min() + axis.Max()) / 2
		}
		v.through = append(v.through, int(math.Round(axis.Position(axis.Confine(x))))%axis.Len())
	}
	for name := range held {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no state %q; the states are %s", name, strings.Join(names, ", "))
		}
	}
	if len(v.free) == 0 {
		return nil, errors.New("every state is held, so there is nothing to draw: leave out one or two")
	}
	return v, nil
}

// A slice is the nodes that one picture shows: those along one axis or two.
type slice struct {
	axes   []int
	coords [][]float64 // along each of them
	picks  [][]int     // their numbers along every axis of the range
	place  string      // where the other states are held
	suffix string      // for the picture's name
}

// slices returns one for each pair of free axes, or for the only one.
func (v *View) slices() []slice {
	if len(v.free) == 1 {
		return []slice{v.slice(v.free[0])}
	}
	var all []slice
	for i, a := range v.free {
		for _, b := range v.free[i+1:] {
			all = append(all, v.slice(a, b))
		}
	}
	return all
}

func (v *View) slice(axes ...int) slice {
	s := slice{axes: axes}
	var held []string
	for d, axis := range v.grid {
		if !slices.Contains(axes, d) {
			s.picks = append(s.picks, []int{v.through[d]})
			held = append(held, fmt.Sprintf("%s = %.4g", v.name(d), axis.At(v.through[d])))
			continue
		}
		s.picks = append(s.picks, grid.Spread(axis.Len(), resolution))
		if len(v.free) > 2 {
			s.suffix += "-" + v.name(d)
		}
	}
	picked := v.grid.Pick(s.picks)
	for _, d := range axes {
		s.coords = append(s.coords, picked[d].Nodes())
	}
	s.place = strings.Join(held, ", ")
	return s
}

// read returns the table for step k at some nodes of the range, and holds no more of it than a block at a time.
func (v *View) read(k int, picks [][]int) (*solver.Table, error) {
	s := v.solution
	around := v.grid.Whole()
	inBox := make([][]int, len(picks))
	for d, along := range picks {
		for _, i := range along {
			inBox[d] = append(inBox[d], s.Range.Start[d]+i)
		}
		around.Start[d] = inBox[d][0]
		around.Shape[d] = along[len(along)-1] - along[0] + 1
	}
	picked := &solver.Table{Grid: v.grid.Pick(picks), Policy: make([][]float64, len(s.Problem.Controls))}
	return picked, s.Scan(k, around, func(_ int, block grid.Window, t *solver.Table) error {
		for i := range block.Picked(inBox) {
			picked.Value = append(picked.Value, t.Value[i])
			picked.Error = append(picked.Error, t.Error[i])
			picked.Status = append(picked.Status, t.Status[i])
			for j, u := range t.Policy {
				picked.Policy[j] = append(picked.Policy[j], u[i])
			}
		}
		return nil
	})
}

func (v *View) name(d int) string { return v.solution.Problem.States[d].Name }

func width(axis grid.Axis) float64 { return axis.Max() - axis.Min() }

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
