package stencil

import (
	"math"
	"slices"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/internal/vec"
)

func axisOf(t *testing.T, lo, hi float64, n int, edge grid.Edge) grid.Axis {
	t.Helper()
	a, err := grid.Even(lo, hi, n, edge)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func stored(l *Layout, f func(x []float64) float64) []float64 {
	values := l.New()
	for node := range l.Grid.Len() {
		values[node] = f(l.Grid.Node(node))
	}
	l.Wrap(values)
	return values
}

func positions(l *Layout, x ...float64) (s [][]float64) {
	for d := range x {
		s = append(s, make([]float64, vec.Lanes))
		l.Locate(d, s[d], vec.Uniform(x[d]))
	}
	return s
}

func TestAWrappedLayoutRepeatsItsSeamAndGivesItsNodesBack(t *testing.T) {
	g := grid.Grid{axisOf(t, 0, 4, 4, grid.Wrap), axisOf(t, 0, 3, 3, grid.Wrap)}
	for method, size := range map[Method]int{Multilinear: 5 * 4, Cubic: 7 * 6} {
		l := NewLayout(g, method)
		values := stored(l, func(x []float64) float64 { return 10*x[0] + x[1] })
		for i := range l.Len() {
			if x := l.State(i); values[i] != 10*x[0]+x[1] {
				t.Errorf("stored node %d, at %v, holds %v", i, x, values[i])
			}
		}
		if got := values[l.Nearest([]float64{3.6, -1.2})]; l.Len() != size || got != 2 {
			t.Errorf("of %d stored nodes, the nearest holds %v", l.Len(), got)
		}
		if got := Extract(l, values, grid.Window{Start: []int{2, 1}, Shape: []int{2, 2}}, false); !slices.Equal(got, []float64{21, 22, 31, 32}) {
			t.Errorf("the window holds %v", got)
		}
		if got := Extract(l, values, g.Whole(), true); !slices.Equal(got, []float64{0, 1, 2, 10, 11, 12, 20, 21, 22, 30, 31, 32}) {
			t.Errorf("the grid holds %v", got)
		}
	}
}

func TestTheRemainderIsTheErrorOnAParabola(t *testing.T) {
	l := NewLayout(grid.Grid{axisOf(t, 0, 8, 9, grid.Open)}, Multilinear)
	values, s, got := stored(l, func(x []float64) float64 { return x[0] * x[0] }), positions(l, 2.25), make([]float64, vec.Lanes)
	l.NewReader().Linear(got, values, s)
	if miss := got[0] - 2.25*2.25; miss != 0.25*0.75 || l.Remainder(values, s, 0, nil) != miss {
		t.Errorf("the interpolant is off by %v, and the remainder is %v", miss, l.Remainder(values, s, 0, nil))
	}
}

func TestBesideAnInfiniteNode(t *testing.T) {
	l := NewLayout(grid.Grid{axisOf(t, 0, 4, 5, grid.Open)}, Multilinear)
	values, s := stored(l, func(x []float64) float64 { return []float64{0, 2, 4, 6, math.Inf(1)}[int(x[0])] }), positions(l, 3.25)
	if mean, rise := l.FiniteMean(values, s, 0), l.Rise(values, s, 0); mean != 6 || mean+rise != 2*3.25 {
		t.Errorf("the finite corners give %v, and their slope %v more", mean, rise)
	}
}

func TestKinksAreFoundOnlyAtAKink(t *testing.T) {
	g := grid.Grid{axisOf(t, -1, 1, 41, grid.Open)}
	for want, f := range map[int]func(float64) float64{0: math.Cos, 3: math.Abs} {
		kinks := Kinks(g, stored(NewLayout(g, Cubic), func(x []float64) float64 { return f(x[0]) })[:41])
		if kinks.Count() != want || want > 0 && !kinks.Contains(20) {
			t.Errorf("there are %d kinks, want %d about the middle", kinks.Count(), want)
		}
	}
}
