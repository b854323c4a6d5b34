package grid_test

import (
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.org/costogo/grid"
)

func Example() {
	angle, err := grid.Even(0, 360, 4, grid.Wrap)
	if err != nil {
		log.Fatal(err)
	}
	speed, err := grid.Uneven([]float64{0, 1, 10}, grid.Clamp)
	if err != nil {
		log.Fatal(err)
	}
	g := grid.Grid{angle, speed}
	fmt.Println(g.Len(), "nodes; number 5 is", g.Node(5))
	fmt.Println(angle.Confine(-45), speed.Confine(12), speed.Position(5.5))
	// Output:
	// 12 nodes; number 5 is [90 10]
	// 315 10 1.5
}

var edges = []grid.Edge{grid.Open, grid.Clamp, grid.Wrap, grid.Wall}

var axes = rapid.Custom(func(t *rapid.T) grid.Axis {
	edge := rapid.SampledFrom(edges).Draw(t, "edge")
	ends := []float64{rapid.Float64Range(-100, 100).Draw(t, "first")}
	for i, width := range rapid.SliceOfN(rapid.Float64Range(0.01, 10), 2, 6).Draw(t, "widths") {
		ends = append(ends, ends[i]+width)
	}
	n := len(ends) - 1
	a, err := grid.Even(ends[0], ends[n], n, edge)
	if rapid.Bool().Draw(t, "uneven") {
		if a, err = grid.Uneven(ends, edge); edge == grid.Wrap {
			a, err = grid.Periodic(ends[:n], ends[n]-ends[0])
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return a
})

func TestPositionInvertsAt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := axes.Draw(t, "axis")
		cell, part := rapid.IntRange(0, a.Cells()-1).Draw(t, "cell"), rapid.Float64Range(0, 1).Draw(t, "part")
		if got := a.Position(a.At(cell)); got != float64(cell) {
			t.Fatalf("node %d is at %v", cell, got)
		}
		x := a.At(cell) + part*(a.At(cell+1)-a.At(cell))
		if got := a.Position(x); math.Abs(got-float64(cell)-part) > 2*grid.Snap || !a.Contains(x) {
			t.Fatalf("%v is at %v, and contained: %v", x, got, a.Contains(x))
		}
	})
}

func TestEdges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, x := axes.Draw(t, "axis"), rapid.Float64Range(-1000, 1000).Draw(t, "x")
		y, lo, hi := a.Confine(x), a.Min(), a.Max()
		right := y == x
		switch turns := (x - y) / (hi - lo); a.Edge() {
		case grid.Clamp:
			right = y == math.Max(lo, math.Min(x, hi))
		case grid.Wrap:
			right = lo <= y && y < hi && math.Abs(turns-math.Round(turns)) < 1e-9
		}
		if !right || a.Confine(y) != y {
			t.Fatalf("%v is confined to %v, and then to %v", x, y, a.Confine(y))
		}
		if beyond := x < lo-1e-6 || x > hi+1e-6; beyond && a.Contains(x) != (a.Edge() == grid.Wrap) {
			t.Fatalf("Contains(%v) is %v", x, a.Contains(x))
		}
		if a.Contains(math.NaN()) || a.Contains(math.Inf(1)) {
			t.Fatal("it contains what is not finite")
		}
	})
}

func TestWindowsHoldTheirNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := grid.Grid(rapid.SliceOfN(axes, 1, 4).Draw(t, "grid"))
		w, numbers := g.Whole(), make([]float64, g.Len())
		for i := range numbers {
			numbers[i] = float64(i)
		}
		for d, a := range g {
			if a.Edge() != grid.Wrap {
				w.Start[d] = rapid.IntRange(0, a.Len()-2).Draw(t, "start")
				w.Shape[d] = rapid.IntRange(2, a.Len()-w.Start[d]).Draw(t, "count")
			}
		}
		part, kept := g.Crop(w), grid.Extract(g, w, numbers)
		if !slices.Equal(part.Shape(), w.Shape) || len(kept) != part.Len() {
			t.Fatalf("the shape is %v, with %d entries", part.Shape(), len(kept))
		}
		for i, number := range kept {
			x, sum := part.Node(i), 0.0
			for d, stride := range g.Strides() {
				sum += float64(stride) * g[d].Position(x[d])
			}
			if sum != number || !slices.Equal(x, g.Node(int(number))) || !part.Contains(x) {
				t.Fatalf("node %d of the window is %v, number %v; its entry is that of number %v", i, x, sum, number)
			}
		}
	})
}

func TestRoundingDoesNotShow(t *testing.T) {
	if got, want := grid.Span(-0.3, 0.3, 7), []float64{-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3}; !slices.Equal(got, want) || math.Signbit(got[3]) {
		t.Errorf("Span gives %v", got)
	}
	a, err := grid.Even(0, 0.3, 4, grid.Wall)
	if err != nil {
		t.Fatal(err)
	}
	if sum := a.At(1) + a.At(2); !a.IsEven() || sum <= 0.3 || a.Position(sum) != 3 || a.Contains(0.300001) {
		t.Errorf("%v is at %v on %v", sum, a.Position(sum), a)
	}
}

func TestBadAxesAreRefused(t *testing.T) {
	fault := func(_ grid.Axis, err error) error { return err }
	for _, c := range []struct {
		err  error
		want string
	}{
		{fault(grid.Even(0, 1, 1, grid.Open)), "at least 2"},
		{fault(grid.Even(1, 0, 3, grid.Open)), "increase"},
		{fault(grid.Even(0, math.Inf(1), 3, grid.Open)), "finite"},
		{fault(grid.Uneven(nil, grid.Open)), "at least 2"},
		{fault(grid.Uneven([]float64{0, 1, 1}, grid.Open)), "increase"},
		{fault(grid.Uneven([]float64{0, math.NaN()}, grid.Open)), "finite"},
		{fault(grid.Uneven([]float64{0, 1}, grid.Wrap)), "period"},
		{fault(grid.Periodic([]float64{0}, 1)), "at least 2"},
		{fault(grid.Periodic([]float64{0, 1}, 1)), "increase"},
		{new(grid.Edge).UnmarshalText([]byte("bounce")), `"bounce"`},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("the error is %v, want one that mentions %s", c.err, c.want)
		}
	}
}

func TestEdgeNames(t *testing.T) {
	for i, name := range []string{"open", "clamp", "wrap", "wall"} {
		var e grid.Edge
		err := e.UnmarshalText([]byte(name))
		if text, _ := e.MarshalText(); err != nil || e != edges[i] || string(text) != name {
			t.Errorf("%s reads as %d and writes as %s: %v", name, e, text, err)
		}
	}
}

func TestBlocksCoverAWindowInOrder(t *testing.T) {
	var g grid.Grid
	for _, n := range []int{5, 4, 6} {
		axis, _ := grid.Even(0, 1, n, grid.Open)
		g = append(g, axis)
	}
	numbers := grid.Span(0, 119, 120)
	for _, w := range []grid.Window{g.Whole(), {Start: []int{1, 2, 0}, Shape: []int{3, 2, 5}}} {
		for size := 1; size < 130; size++ {
			var got []float64
			for first, block := range w.Blocks(size) {
				if first != len(got) || block.Len() > size {
					t.Fatalf("size %d: %v at %d, after %d nodes", size, block, first, len(got))
				}
				got = append(got, grid.Extract(g, block, numbers)...)
			}
			if want := grid.Extract(g, w, numbers); !slices.Equal(got, want) {
				t.Fatalf("size %d: got %v, want %v", size, got, want)
			}
		}
	}
}

func TestPickedNodesAreThoseOfThePickedGrid(t *testing.T) {
	first, _ := grid.Even(0, 8, 9, grid.Open)
	second, _ := grid.Even(0, 4, 5, grid.Open)
	g, picks := grid.Grid{first, second}, [][]int{grid.Spread(9, 3), grid.Spread(5, 9)}
	part, w := g.Pick(picks), grid.Window{Start: []int{2, 1}, Shape: []int{7, 3}}
	if !slices.Equal(part[0].Nodes(), []float64{0, 4, 8}) || part[1].Len() != 5 {
		t.Fatalf("the axes are %v and %v", part[0].Nodes(), part[1].Nodes())
	}
	count := 0
	for within, among := range w.Picked(picks) {
		if got, want := part.Node(among), g.Crop(w).Node(within); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		count++
	}
	if count != 2*3 {
		t.Errorf("%d nodes", count)
	}
}
