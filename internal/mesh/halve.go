package mesh

import (
	"math"
	"slices"

	"example.org/costogo/grid"
)

// halveAxis keeps those of the given coordinates that are nodes.
func halveAxis(a grid.Axis, kept []float64) (grid.Axis, error) {
	var anchors []int
	for _, x := range kept {
		if s := a.Position(a.Confine(x)); s == math.Floor(s) && s > 0 && s < float64(a.Len()) {
			anchors = append(anchors, int(s))
		}
	}
	anchor, nodes := append(anchors, 0)[0], a.Nodes()
	switch {
	case a.Edge() == grid.Wrap:
		half := make([]float64, (a.Len()+1)/2)
		step := float64(a.Len()) / float64(len(half))
		before := math.Floor(float64(anchor) / step)
		for i := range half {
			half[i] = between(a.At, float64(anchor)+(float64(i)-before)*step)
		}
		return grid.Periodic(half, a.Max()-a.Min())
	case a.Edge() == grid.Open && a.IsEven() && len(kept) == 1:
		// Stepping one cell further out keeps the axis even.
		h := (a.Max() - a.Min()) / float64(a.Cells())
		before, after := (anchor+1)/2, (a.Len()-anchor)/2
		half := grid.Span(nodes[anchor]-float64(2*before)*h, nodes[anchor]+float64(2*after)*h, before+after+1)
		half[before] = nodes[anchor]
		return grid.Uneven(half, grid.Open)
	}
	return grid.Uneven(halve(nodes, anchors...), a.Edge())
}

// doubleAxis returns the axis with a node in the middle of each cell, if floating point has room for them.
func doubleAxis(a grid.Axis) grid.Axis {
	nodes := make([]float64, a.Len()+a.Cells())
	for i := range nodes {
		nodes[i] = between(a.At, float64(i)/2)
	}
	double, err := grid.Uneven(nodes, a.Edge())
	if a.Edge() == grid.Wrap {
		double, err = grid.Periodic(nodes, a.Max()-a.Min())
	}
	if err != nil {
		return a
	}
	return double
}

// halveAbout halves the points of a control, and keeps the rest control if it is one of them.
func halveAbout(points []float64, rest float64) []float64 {
	return halve(points, max(slices.Index(points, rest), 0))
}

// halve resamples each stretch between anchors with half as many cells, rounded up.
func halve(points []float64, anchors ...int) []float64 {
	at := func(i int) float64 { return points[i] }
	half, from := []float64{points[0]}, 0
	for _, to := range append(slices.Sorted(slices.Values(anchors)), len(points)-1) {
		cells := to - from
		for i, fewer := 1, (cells+1)/2; i <= fewer; i++ {
			half = append(half, between(at, float64(from)+float64(i*cells)/float64(fewer)))
		}
		from = to
	}
	return half
}

// between returns the coordinate at position s.
func between(at func(int) float64, s float64) float64 {
	i := int(math.Floor(s))
	if s == float64(i) {
		return at(i)
	}
	return at(i) + (s-float64(i))*(at(i+1)-at(i))
}
