package report

import (
	"math"
	"slices"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

type oneTable struct{ *solver.Table }

func (t oneTable) Read(_ int, w grid.Window) (*solver.Table, error) { return t.Crop(w), nil }

// ramp has the value x + 10y + 100θ, and is infeasible where x < 0.
func ramp() *solver.Solution {
	x, _ := grid.Even(-1, 1, 1001, grid.Wall)
	y, _ := grid.Uneven([]float64{1, 2, 4}, grid.Clamp)
	θ, _ := grid.Even(0, 8, 8, grid.Wrap)
	g := grid.Grid{x, y, θ}
	table := &solver.Table{Grid: g, Value: make([]float64, g.Len()), Error: make([]float64, g.Len()), Status: make([]solver.Status, g.Len())}
	for i := range table.Value {
		at := g.Node(i)
		if table.Value[i] = at[0] + 10*at[1] + 100*at[2]; at[0] < 0 {
			table.Value[i], table.Status[i] = math.Inf(1), solver.Infeasible
		}
	}
	p := solver.Problem{States: []solver.State{{Name: "x"}, {Name: "y"}, {Name: "θ"}}}
	return &solver.Solution{Problem: p, Box: g, Range: g.Whole(), Tables: oneTable{table}}
}

func TestAMapShowsTheValuesOfItsSlice(t *testing.T) {
	view, err := NewView(ramp(), 0, map[string]float64{"θ": -1.2})
	if err != nil {
		t.Fatal(err)
	}
	section, err := view.Maps(nil)
	if err != nil {
		t.Fatal(err)
	}
	pictures := section.Pictures
	value, bar := pictures[0].Panel, pictures[1].Panel
	if value.Title != "Value at θ = 7" || value.XLabel != "x" || len(value.Heat.X) != resolution || value.Heat.X[resolution-1] != 1 {
		t.Fatalf("%q over %q with %d nodes", value.Title, value.XLabel, len(value.Heat.X))
	}
	for i, x := range value.Heat.X {
		for j, y := range value.Heat.Y {
			z, e := value.Heat.Z[3*i+j], bar.Heat.Z[3*i+j]
			if x >= 0 && (z != x+10*y+700 || e != 0) || x < 0 && (isFinite(z) || isFinite(e)) {
				t.Fatalf("at (%g, %g) the value is %g and the bar %g", x, y, z, e)
			}
		}
	}
	starts, err := view.Starts()
	if err != nil || len(starts) != 6 || slices.ContainsFunc(starts, func(x []float64) bool { return x[0] < 0 || x[2] != 7 }) {
		t.Errorf("starts %v, %v: want six that are feasible and in the slice", starts, err)
	}
}

func TestAPathBreaksAtTheSeam(t *testing.T) {
	view, _ := NewView(ramp(), 0, nil)
	line := view.trace(Path{Rollout: verify.Rollout{States: [][]float64{{0, 1, 7}, {1, 4, 7.9}, {0, 1, 0.2}}}}, 1, 2)
	if len(line.X) != 4 || !math.IsNaN(line.X[2]) || line.Y[3] != 0.2 {
		t.Errorf("%v, %v", line.X, line.Y)
	}
}

func TestOneBadNodeShowsOnEveryMapOfTrouble(t *testing.T) {
	g := ramp().Box
	const bad, sizeless = (501*3+1)*8 + 5, (900*3 + 2) * 8 // at (0.002, 2, 5) and (0.8, 4, 0)
	values := slices.Repeat([]float64{0.1}, g.Len())
	values[bad], values[sizeless], values[0] = -3, math.Inf(1), math.NaN()
	trouble := Trouble{States: []string{"x", "y", "θ"}, Values: values, Coordinate: OnGrid(g), Kind: TwoSided}
	pictures := trouble.Pictures()
	if len(pictures) != 2 {
		t.Fatalf("%d pictures", len(pictures))
	}
	for n, picture := range pictures {
		h, marks := picture.Panel.Heat, picture.Panel.Lines[0]
		at := slices.Index(h.Z, -3)
		if want := g.Node(bad); at < 0 || math.Abs(h.X[at/len(h.Y)]-want[n]) > 0.02 || h.Y[at%len(h.Y)] != want[n+1] {
			t.Errorf("picture %d has the bad node at %d", n, at)
		}
		if len(marks.Y) != 1 || marks.Y[0] != g.Node(sizeless)[n+1] {
			t.Errorf("picture %d marks %v, %v", n, marks.X, marks.Y)
		}
	}
	if trouble.Kind = Margin; slices.Contains(trouble.Pictures()[0].Panel.Heat.Z, -3) {
		t.Error("a wide margin hid a narrow one")
	}
}
