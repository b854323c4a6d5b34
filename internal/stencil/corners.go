package stencil

import (
	"iter"
	"math"

	"example.org/costogo/grid"
)

// Corners yields the stored nodes that have a positive multilinear weight at
// position s[·][i], with that weight.
func (l *Layout) Corners(s [][]float64, i int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) { l.corners(s, i, 0, 0, 1, yield) }
}

func (l *Layout) corners(s [][]float64, i, d, node int, weight float64, yield func(int, float64) bool) bool {
	for ; d < len(l.axes); d++ {
		cell := int(s[d][i])
		node += cell * l.strides[d]
		if t := s[d][i] - float64(cell); t > 0 {
			if !l.corners(s, i, d+1, node+l.strides[d], weight*t, yield) {
				return false
			}
			weight *= 1 - t
		}
	}
	return yield(node, weight)
}

// FiniteMean returns the multilinear mean of the finite corners around position
// s[·][i], or [Huge] if there is none.
func (l *Layout) FiniteMean(stored []float64, s [][]float64, i int) float64 {
	var sum, weight float64
	for node, w := range l.Corners(s, i) {
		if v := stored[node]; v < Finite {
			sum, weight = sum+w*v, weight+w
		}
	}
	if weight == 0 {
		return Huge
	}
	return sum / weight
}

// Rise returns what [Layout.FiniteMean] misses where the values rise towards the
// infinite corners: their slope, times the way from the finite corners' centroid
// to the position. It is never negative.
func (l *Layout) Rise(stored []float64, s [][]float64, i int) float64 {
	rise := 0.0
	for d := range l.axes {
		ends, stride := l.axes[d].ends, l.strides[d]
		cell := int(s[d][i])
		t := s[d][i] - float64(cell)
		if t == 0 {
			continue
		}
		var weight, centroid, sloped, slope float64
		for node, w := range l.Corners(s, i) {
			if stored[node] > Finite {
				continue
			}
			at := node / stride % len(ends)
			weight, centroid = weight+w, centroid+w*ends[at]
			lo, hi := 0, 0
			if at > 0 && stored[node-stride] < Finite {
				lo = -1
			}
			if at+1 < len(ends) && stored[node+stride] < Finite {
				hi = 1
			}
			if lo < hi {
				sloped += w
				slope += w * (stored[node+hi*stride] - stored[node+lo*stride]) / (ends[at+hi] - ends[at+lo])
			}
		}
		if sloped > 0 {
			rise += slope / sloped * ((1-t)*ends[cell] + t*ends[cell+1] - centroid/weight)
		}
	}
	return math.Max(rise, 0)
}

// Remainder estimates the error of interpolation itself at position s[·][i]. Along
// each axis it is the next term of Newton's formula, on the nearest line of nodes.
func (l *Layout) Remainder(stored []float64, s [][]float64, i int, rough grid.Set) (sum float64) {
	nearest, cellNode, count := 0, 0, 2
	for d, stride := range l.strides {
		nearest += int(s[d][i]+0.5) * stride
		cellNode += int(min(s[d][i], l.last[d])) * stride
	}
	if l.Method == Cubic && !rough.Contains(uint32(cellNode)) {
		count = 4
	}
	for d, stride := range l.strides {
		ends, cell := l.axes[d].ends, int(s[d][i])
		t := s[d][i] - float64(cell)
		if t == 0 {
			continue
		}
		used := min(count, len(ends)-1)
		first := min(max(cell+1-used/2, 0), len(ends)-used)
		x, spread, highest := (1-t)*ends[cell]+t*ends[cell+1], 1.0, 0.0
		for _, node := range ends[first : first+used] {
			spread *= x - node
		}
		// The one more node may lie on either side.
		for start := max(first-1, 0); start <= first && start+used < len(ends); start++ {
			var weights [5]float64
			divided(weights[:], ends[start:start+used+1], spread)
			term := 0.0
			for k, w := range weights[:used+1] {
				term += w * stored[nearest+(start+k-int(s[d][i]+0.5))*stride]
			}
			if term = math.Abs(term); term > highest && term < Finite {
				highest = term
			}
		}
		sum += highest
	}
	return sum
}
