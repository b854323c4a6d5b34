package vec

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var special = []float64{0, 1, -1, 0.5, 2, math.NaN(), math.Inf(1), math.Inf(-1), 1e-300, 700, -700, math.Pi}

func draw(r *rand.Rand, n int, uniform bool) []float64 {
	x := make([]float64, n)
	for i := range x {
		if x[i] = r.NormFloat64() * math.Pow(10, 5*r.Float64()-3); r.IntN(4) == 0 {
			x[i] = special[r.IntN(len(special))]
		}
	}
	if uniform {
		return Uniform(x[0])
	}
	return x
}

func agree(t *testing.T, what string, got, want []float64, ulps float64) {
	t.Helper()
	for i, w := range want {
		g := got[i]
		if g != w && !(math.IsNaN(g) && math.IsNaN(w)) && !(math.Abs(g-w) <= ulps*0x1p-52*math.Abs(w)) {
			t.Fatalf("%s: element %d of %d is %v, want %v", what, i, len(want), g, w)
		}
	}
}

// eachLength runs test on every assembly set, at every length up to a batch.
func eachLength(t *testing.T, test func(t *testing.T, k *kernels, r *rand.Rand, n int)) {
	for _, k := range assembly() {
		t.Run(k.name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(1, 2))
			for n := Lanes; n <= Batch; n += Lanes {
				test(t, &k, r, n)
			}
		})
	}
}

func TestArithmeticMatchesPlainGo(t *testing.T) {
	run := func(k *kernels, a, b, c []float64, n int) (results [][]float64) {
		next := func() []float64 {
			results = append(results, make([]float64, n))
			return results[len(results)-1]
		}
		for _, f := range []func(_, _ []float64){k.copy, k.neg, k.abs, k.floor, k.sqrt} {
			f(next(), a)
		}
		for _, f := range []func(_, _, _ []float64){k.add, k.sub, k.mul, k.div, k.min, k.max, k.less, k.lessEq, k.equal} {
			f(next(), a, b)
		}
		k.mulAdd(next(), a, b, c)
		k.choose(next(), a, b, c)
		k.lower(next(), next(), results[0], 7)
		next()[0] = k.greatest(a)
		return results
	}
	eachLength(t, func(t *testing.T, k *kernels, r *rand.Rand, n int) {
		for uniform := range 8 {
			a, b, c := draw(r, n, uniform&1 != 0), draw(r, n, uniform&2 != 0), draw(r, n, uniform&4 != 0)
			got := run(k, a, b, c, n)
			for i, want := range run(&plain, a, b, c, n) {
				agree(t, fmt.Sprint("kernel ", i), got[i], want, 0)
			}
		}
	})
}

// Each side may be 2 ulps off. math.Sin loses its relative accuracy near its
// zeros, so the sines are compared after adding 2.
func (k *kernels) sine(dst, a []float64)   { trigonometric(dst, a, k.sin, math.Sin) }
func (k *kernels) cosine(dst, a []float64) { trigonometric(dst, a, k.cos, math.Cos) }

func TestSinesOfAnglesOfEverySize(t *testing.T) {
	eachLength(t, func(t *testing.T, k *kernels, r *rand.Rand, n int) {
		x := make([]float64, n)
		for i := range x {
			x[i] = r.NormFloat64() * math.Pow(10, 20*r.Float64())
		}
		sines, cosines := slices.Clone(x), slices.Clone(x)
		k.sine(sines, sines)
		k.cosine(cosines, cosines)
		for i := range x { // four units in the last place of 1
			if !(math.Abs(sines[i]-math.Sin(x[i])) <= 0x1p-50 && math.Abs(cosines[i]-math.Cos(x[i])) <= 0x1p-50) {
				t.Fatalf("the sine and cosine of %v are %v and %v", x[i], sines[i], cosines[i])
			}
		}
	})
}

func TestTranscendentalsMatchMath(t *testing.T) {
	eachLength(t, func(t *testing.T, k *kernels, r *rand.Rand, n int) {
		for name, f := range map[string][2]func(_, _ []float64){
			"sin": {k.sine, plain.sine}, "cos": {k.cosine, plain.cosine}, "exp": {k.exp, plain.exp}, "log": {k.log, plain.log},
		} {
			x, got, want := draw(r, n, false), make([]float64, n), make([]float64, n)
			f[0](got, x)
			f[1](want, x)
			if name == "sin" || name == "cos" {
				Add(got, got, Uniform(2))
				Add(want, want, Uniform(2))
			}
			agree(t, name, got, want, 4)
		}
	})
}

func TestTranscendentalsAtKnownPoints(t *testing.T) {
	for _, k := range assembly() {
		for i, c := range []struct {
			f          func(_, _ []float64)
			x, y, ulps float64
		}{
			{k.cosine, 0, 1, 0}, {k.sine, 0, 0, 0}, {k.exp, 0, 1, 0}, {k.log, 1, 0, 0}, {k.cosine, math.Pi, -1, 0},
			{k.sine, math.Pi, 1.2246467991473532e-16, 1}, {k.sine, 1e-200, 1e-200, 0}, {k.sine, 1e9, 0.5458434494486996, 2},
			{k.sine, 1e16, 0.7796880066069788, 2}, {k.cosine, 1e22, 0.523214785395139, 2}, {k.sine, math.Inf(1), math.NaN(), 0},
			{k.log, 0x1p-1070, -1070 * math.Ln2, 1}, {k.exp, -1074 * math.Ln2, 0x1p-1074, 0}, {k.exp, 710, math.Inf(1), 0},
		} {
			got := make([]float64, Lanes)
			c.f(got, Uniform(c.x))
			agree(t, fmt.Sprint(k.name, " case ", i), got, Uniform(c.y), c.ulps)
		}
	}
}

func TestLocateAndScatterMatchPlainGo(t *testing.T) {
	eachLength(t, func(t *testing.T, k *kernels, r *rand.Rand, n int) {
		y := draw(r, n, false)
		for _, f := range [][2]func(_, _ []float64, _, _, _, _, _ float64) (bool, bool){
			{k.locate, plain.locate}, {k.locateWrapped, plain.locateWrapped},
		} {
			got, want := make([]float64, n), make([]float64, n)
			outside, nan := f[0](got, y, -0.3, 10, 23, 1, 1e-9)
			if o, isNaN := f[1](want, y, -0.3, 10, 23, 1, 1e-9); o != outside || isNaN != nan {
				t.Fatalf("outside %v and NaN %v, want %v and %v", outside, nan, o, isNaN)
			}
			agree(t, "locate", got, want, 0)
		}
		var runs []uint32
		for _, run := range r.Perm(n / Lanes) {
			runs = append(runs, uint32(run))
		}
		got, src := noise(r, n, 1), noise(r, n, 1)
		want := slices.Clone(got)
		agree(t, "change", []float64{k.scatter(got, runs, src)}, []float64{plain.scatter(want, runs, src)}, 0)
		agree(t, "scatter", got, want, 0)
	})
}

func noise(r *rand.Rand, n int, scale float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = scale * r.Float64()
	}
	return x
}

// stencilCase is a table of side⁴ nodes, and positions in it.
type stencilCase struct {
	table, last []float64
	s           [][]float64
	strides     []int
}

func newStencilCase(r *rand.Rand, side, n int) stencilCase {
	c := stencilCase{table: noise(r, side*side*side*side, 1), strides: []int{side * side * side, side * side, side, 1}}
	for range LinearAxes {
		s := noise(r, n, float64(side-1))
		s[0], s[1] = 0, float64(side-1)
		c.s, c.last = append(c.s, s), append(c.last, float64(side-2))
	}
	return c
}

func (c stencilCase) linear(k *kernels, axes int, dst, first []float64) {
	k.linear[axes-1](dst, c.table, first, c.s[:axes], c.last, c.strides[LinearAxes-axes:])
}

func (c stencilCase) cubic(k *kernels, axes int, dst, first, weights []float64) {
	clear(first)
	strides := c.strides[LinearAxes-axes:]
	for d, stride := range strides {
		k.cubicWeights(weights[4*d*Batch:], first, c.s[d], c.last[d]-2, float64(stride))
	}
	k.cubic[axes-1](dst, c.table, first, weights, strides)
}

func TestStencilsMatchPlainGo(t *testing.T) {
	eachLength(t, func(t *testing.T, k *kernels, r *rand.Rand, n int) {
		c := newStencilCase(r, 7, n)
		got, want, weights := make([]float64, n), make([]float64, n), make([]float64, 4*CubicAxes*Batch)
		for axes := 1; axes <= LinearAxes; axes++ {
			c.linear(k, axes, got, make([]float64, n))
			c.linear(&plain, axes, want, make([]float64, n))
			agree(t, fmt.Sprint("linear ", axes), got, want, 0)
		}
		for axes := 1; axes <= CubicAxes; axes++ {
			c.cubic(k, axes, got, make([]float64, n), weights)
			c.cubic(&plain, axes, want, make([]float64, n), weights)
			agree(t, fmt.Sprint("cubic ", axes), got, want, 0)
		}
	})
}

func BenchmarkKernels(b *testing.B) {
	c := newStencilCase(rand.New(rand.NewPCG(1, 2)), 7, Batch)
	dst, first, zero, weights := make([]float64, Batch), make([]float64, Batch), make([]float64, Batch), make([]float64, 4*CubicAxes*Batch)
	for _, k := range supported {
		run := func(name string, f func()) {
			b.Run(k.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					f()
				}
			})
		}
		run("add", func() { k.add(dst, c.s[0], c.s[1]) })
		run("sin", func() { k.sin(dst, c.s[0]) })
		run("locate", func() { k.locate(dst, c.s[0], 0, 1, 6, 0, 1e-9) })
		run("lower", func() { k.lower(dst, first, c.s[0], 1) })
		run("linear2", func() { c.linear(&k, 2, dst, zero) })
		run("linear4", func() { c.linear(&k, 4, dst, zero) })
		run("cubic2", func() { c.cubic(&k, 2, dst, first, weights) })
	}
}
