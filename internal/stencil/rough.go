package stencil

import (
	"math"

	"example.org/costogo/grid"
)

const (
	leastKink = 20   // in typical second differences
	kinkRatio = 0.45 // of the fourth difference to the second; a kink has 1 or more, a smooth function O(h²)
)

// Kinks returns the nodes at which values, one per node of g, are not smooth.
//
// Across a kink or a jump the fourth difference is as large as the second, and for
// smooth data it is smaller by the square of the spacing. Slight kinks are left
// out: cubic interpolation does no worse there than multilinear, whose own error
// would make new kinks around it.
func Kinks(g grid.Grid, values []float64) grid.Set {
	second, fourth := make([]float32, len(values)), make([]float32, len(values))
	var size float64
	for _, v := range values {
		if v = math.Abs(v); v < Finite && v > size {
			size = v
		}
	}
	for d, stride := range g.Strides() {
		if g[d].Len() >= 5 && size > 0 {
			differences(g[d], stride, values, 1/size, second, fourth)
		}
	}
	var sum, count float64
	for i, v := range values {
		if v < Finite {
			sum, count = sum+math.Sqrt(float64(second[i])), count+1
		}
	}
	// The square of the mean root is a typical second difference, which the kinks themselves hardly sway.
	const rounding = 1e-12
	floor := float32(max(leastKink*(sum/count)*(sum/count), rounding))
	var kinks grid.Set
	for i, x := range fourth {
		if x > floor && x > kinkRatio*second[i] {
			kinks.Set(uint32(i))
		}
	}
	return kinks
}

// differences raises second and fourth to the size of the scaled differences along one axis.
func differences(a grid.Axis, stride int, values []float64, scale float64, second, fourth []float32) {
	n := a.Len()
	for at := range n {
		if a.Edge() != grid.Wrap && (at < 2 || at >= n-2) {
			continue
		}
		var x [5]float64
		var offset [5]int
		for k := range x {
			x[k], offset[k] = a.At(at+k-2), ((at+k-2+n)%n-at)*stride
		}
		h := (x[4] - x[0]) / 4
		var bend [3][3]float64 // the weights of the second differences centred on nodes 1, 2 and 3
		for k := range bend {
			divided(bend[k][:], x[k:k+3], 2*h*h*scale)
		}
		var twist [5]float64
		divided(twist[:], x[:], 24*h*h*h*h*scale)
		for block := at * stride; block < len(values); block += n * stride {
			for i := block; i < block+stride; i++ {
				v0, v1, v2, v3, v4 := values[i+offset[0]], values[i+offset[1]], values[i], values[i+offset[3]], values[i+offset[4]]
				if v0+v1+v2+v3+v4 > Finite {
					continue
				}
				raise(&second[i], bend[0][0]*v0+bend[0][1]*v1+bend[0][2]*v2)
				raise(&second[i], bend[1][0]*v1+bend[1][1]*v2+bend[1][2]*v3)
				raise(&second[i], bend[2][0]*v2+bend[2][1]*v3+bend[2][2]*v4)
				raise(&fourth[i], twist[0]*v0+twist[1]*v1+twist[2]*v2+twist[3]*v3+twist[4]*v4)
			}
		}
	}
}

func raise(to *float32, x float64) {
	if size := float32(math.Abs(x)); size > *to {
		*to = size
	}
}

// divided sets the weights of the divided difference over the nodes x, times scale.
func divided(weights, x []float64, scale float64) {
	for k := range x {
		product := 1.0
		for j := range x {
			if j != k {
				product *= x[k] - x[j]
			}
		}
		weights[k] = scale / product
	}
}

// RoughCells returns the cells, numbered by their first stored node, whose cubic
// stencil holds an infinite value or one of the given nodes of the grid.
func (l *Layout) RoughCells(stored []float64, kinks grid.Set) grid.Set {
	if l.Method != Cubic {
		return nil
	}
	bad, found := make([]bool, l.size), false
	for i := range bad {
		bad[i] = stored[i] > Finite || len(kinks) > 0 && kinks.Contains(uint32(l.Node(i)))
		found = found || bad[i]
	}
	if !found {
		return nil
	}
	wider := make([]bool, l.size)
	for d, stride := range l.strides {
		a := &l.axes[d]
		for at := range a.ends {
			first, count := a.stencil(at)
			for block := at * stride; block < l.size; block += len(a.ends) * stride {
				for i := block; i < block+stride; i++ {
					wider[i] = false
					for k := range count {
						wider[i] = wider[i] || bad[i+(first+k-at)*stride]
					}
				}
			}
		}
		bad, wider = wider, bad
	}
	var cells grid.Set
	for i, is := range bad {
		if is {
			cells.Set(uint32(i))
		}
	}
	return cells
}
