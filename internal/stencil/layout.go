// Package stencil stores the values of a grid, and interpolates them a batch of points at a time.
package stencil

import (
	"math"
	"sort"

	"example.org/costogo/grid"
	"example.org/costogo/internal/vec"
)

// Huge stands for +Inf in stored values, so that a weight of 0 hides it where
// 0·Inf would be NaN. Any other weight leaves the result above [Finite].
const (
	Huge   = 1e300
	Finite = 1e200
)

// A Method is a way to interpolate, numbered as in package interp.
type Method uint8

// The methods.
const (
	Multilinear Method = iota
	Cubic
)

// A Layout is how the values of a grid are stored for interpolation. It follows
// the grid's order, but a wrapped axis repeats nodes beyond its seam, so that no
// stencil has to wrap. It is immutable.
type Layout struct {
	Grid    grid.Grid
	Method  Method
	axes    []axis
	strides []int     // in storage
	last    []float64 // the position of each axis's last cell
	size    int
	repeats bool
	slack   int // room after the end for the stencils of axes with fewer than four nodes
}

type axis struct {
	grid.Axis
	ruler   vec.Ruler
	nodes   []int     // the grid's node for each stored one
	ends    []float64 // the coordinate of each stored node, going on across the seam
	buckets []int32   // on an uneven axis, the cell in which each of many equal parts begins
}

// NewLayout returns the layout of a grid.
func NewLayout(g grid.Grid, m Method) *Layout {
	l := &Layout{Grid: g, Method: m, axes: make([]axis, len(g)), strides: make([]int, len(g)), last: make([]float64, len(g)), size: 1}
	for d := len(g) - 1; d >= 0; d-- {
		a := newAxis(g[d], m)
		l.axes[d], l.strides[d], l.last[d] = a, l.size, a.ruler.Lead+a.ruler.Cells-1
		if m == Cubic {
			l.slack += max(4-len(a.nodes), 0) * l.size
		}
		l.size, l.repeats = l.size*len(a.nodes), l.repeats || a.ruler.Wrap
	}
	return l
}

func newAxis(g grid.Axis, m Method) axis {
	wrap, cells, lead := g.Edge() == grid.Wrap, g.Cells(), 0
	if wrap && m == Cubic {
		lead = 1
	}
	a := axis{Axis: g}
	for i := -lead; i <= cells+lead; i++ {
		a.nodes, a.ends = append(a.nodes, (i+g.Len())%g.Len()), append(a.ends, g.At(i))
	}
	width := g.Max() - g.Min()
	a.ruler = vec.Ruler{Lo: g.Min(), Scale: float64(cells) / width, Cells: float64(cells), Lead: float64(lead), Snap: grid.Snap, Wrap: wrap}
	if !g.IsEven() {
		a.buckets = make([]int32, bucketsPerCell*cells+2)
		for b := range a.buckets {
			x := g.Min() + float64(b)/(bucketsPerCell*a.ruler.Scale)
			a.buckets[b] = int32(min(max(sort.SearchFloat64s(g.Nodes(), x)-1, 0), cells-1) + lead)
		}
	}
	return a
}

const bucketsPerCell = 4

// Len returns the number of stored nodes.
func (l *Layout) Len() int { return l.size }

// Strides returns, for each axis, the distance in storage between neighbours along it.
// The caller must not change them.
func (l *Layout) Strides() []int { return l.strides }

// Cap returns the length of storage, which has room past [Layout.Len] for whole vectors and stencils.
func (l *Layout) Cap() int { return vec.Pad(l.size + l.slack) }

// New returns zeroed storage.
func (l *Layout) New() []float64 { return vec.New(l.Cap()) }

// Node returns the grid's number for stored node i.
func (l *Layout) Node(i int) int {
	if !l.repeats {
		return i
	}
	node := 0
	for d := range l.axes {
		a := &l.axes[d]
		node = node*a.Len() + a.nodes[i/l.strides[d]]
		i %= l.strides[d]
	}
	return node
}

// Slot returns where a node of the grid is stored, its repeats aside.
func (l *Layout) Slot(node int) int {
	i := 0
	for d := len(l.axes) - 1; d >= 0; d-- {
		a := &l.axes[d]
		i += (node%a.Len() + int(a.ruler.Lead)) * l.strides[d]
		node /= a.Len()
	}
	return i
}

// Coordinates sets x[d][j] to coordinate d of stored node nodes[j]. It is fastest
// on runs of consecutive nodes.
func (l *Layout) Coordinates(x [][]float64, nodes []uint32) {
	last := len(l.axes) - 1
	row := &l.axes[last]
	for j := 0; j < len(nodes); {
		rest := nodes[j]
		along := int(rest % uint32(len(row.nodes)))
		end := j + 1
		for end < len(nodes) && nodes[end] == nodes[end-1]+1 && along+end-j < len(row.nodes) {
			end++
		}
		column, points := x[last][j:end], row.Nodes()
		for i, node := range row.nodes[along:][:len(column)] {
			column[i] = points[node]
		}
		for d := range last {
			stride := uint32(l.strides[d])
			at := l.axes[d].Nodes()[l.axes[d].nodes[rest/stride]]
			rest %= stride
			for i := range x[d][j:end] {
				x[d][j+i] = at
			}
		}
		j = end
	}
}

// State returns the coordinates of stored node i.
func (l *Layout) State(i int) []float64 { return l.Grid.Node(l.Node(i)) }

// Nearest returns the stored node nearest to x.
func (l *Layout) Nearest(x []float64) uint32 {
	node := 0
	for d, a := range l.Grid {
		i := min(max(math.Round(a.Position(a.Confine(x[d]))), 0), float64(a.Cells()))
		node = node*a.Len() + int(i)%a.Len()
	}
	return uint32(l.Slot(node))
}

// Wrap rearranges, in place, storage from [Layout.New] that begins with one value per node of the grid.
func (l *Layout) Wrap(stored []float64) {
	nodes, last := l.Grid.Len(), &l.axes[len(l.axes)-1]
	for i, v := range stored[:nodes] {
		if v > Huge {
			stored[i] = Huge
		}
	}
	if !l.repeats {
		return
	}
	for i := nodes - last.Len(); i >= 0; i -= last.Len() {
		copy(stored[l.Slot(i):], stored[i:i+last.Len()])
	}
	for i := 0; i < l.size; i += len(last.nodes) {
		from := stored[l.Slot(l.Node(i)-last.nodes[0]):]
		for j, node := range last.nodes {
			stored[i+j] = from[node]
		}
	}
}

// Extract returns the entries of stored data at the nodes of w, in the grid's order.
// If inPlace is set, w is the whole grid, and the result takes over the data's storage.
func Extract[T float64 | uint32](l *Layout, data []T, w grid.Window, inPlace bool) []T {
	if data == nil || inPlace && !l.repeats {
		return data[:min(len(data), w.Len())]
	}
	part := data[:w.Len()]
	if !inPlace {
		part = make([]T, w.Len())
	}
	for to, node := range l.Grid.Rows(w) {
		copy(part[to:][:w.Shape[len(l.axes)-1]], data[l.Slot(node):])
	}
	return part
}

// Locate sets s to the positions of the coordinates y on axis d, clamped or
// wrapped onto it. It reports whether any had to be clamped, and whether any was
// NaN. The length of s is a multiple of 8, and at most 256.
func (l *Layout) Locate(d int, s, y []float64) (outside, nan bool) {
	a := &l.axes[d]
	if a.buckets == nil {
		return a.ruler.Locate(s, y)
	}
	lo, hi := a.Min(), a.Max()
	for i, x := range y[:len(s)] {
		if x >= lo && x < hi {
			s[i] = a.position(x)
			continue
		}
		if a.ruler.Wrap {
			x = a.Confine(x)
		}
		if math.IsNaN(x) {
			s[i], nan = a.ruler.Lead, true
			continue
		}
		s[i] = a.position(min(max(x, lo), hi))
		outside = outside || !a.ruler.Wrap && (x < lo-grid.Snap*(a.ends[1]-lo) || x > hi+grid.Snap*(hi-a.ends[len(a.ends)-2]))
	}
	return outside, nan
}

// position is [grid.Axis.Position] in storage, for x on the axis, with the search narrowed by the buckets.
func (a *axis) position(x float64) float64 {
	b := int((x - a.ruler.Lo) * a.ruler.Scale * bucketsPerCell)
	cell, last := int(a.buckets[b]), int(a.buckets[b+1])
	for cell+1 < last {
		if middle := (cell + last + 1) / 2; a.ends[middle] <= x {
			cell = middle
		} else {
			last = middle - 1
		}
	}
	if a.ends[last] <= x { // the usual case, which compiles without a branch
		cell = last
	}
	t := (x - a.ends[cell]) / (a.ends[cell+1] - a.ends[cell])
	switch {
	case t < grid.Snap:
		t = 0
	case t > 1-grid.Snap:
		t = 1
	}
	return float64(cell) + t
}

// Snap moves onto its node each y that lies within rounding of one, given their positions s on axis d.
func (l *Layout) Snap(d int, y, s []float64) {
	a := &l.axes[d]
	nodes := a.Nodes()
	for i, p := range s {
		if node := int(p); float64(node) == p {
			cell, at := min(node, len(a.ends)-2), nodes[a.nodes[node]]
			// A position is also whole where y was clamped, or is no number.
			if a.ruler.Wrap && math.Abs(y[i]) < Huge || math.Abs(y[i]-at) <= 2*grid.Snap*(a.ends[cell+1]-a.ends[cell]) {
				y[i] = at
			}
		}
	}
}

// Unbounded turns [Huge] into +Inf.
func Unbounded(x float64) float64 {
	if x > Finite {
		return math.Inf(1)
	}
	return x
}
