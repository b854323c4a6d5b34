package cpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.org/costogo/internal/formula"
	"example.org/costogo/internal/vec"
)

// A sample is a formula, and the same as a Go function.
type sample struct {
	text string
	f    func(in []float64) float64
}

// samples draws well-conditioned formulas that share their parts.
func samples(rng *rand.Rand, count int) []sample {
	var pool []sample
	for i, name := range names {
		pool = append(pool, sample{name, func(in []float64) float64 { return in[i] }})
	}
	forms := []struct {
		text string
		f    func(a, b float64) float64
	}{
		{"(%s + %s)", func(a, b float64) float64 { return a + b }},
		{"(%s - %s)", func(a, b float64) float64 { return a - b }},
		{"(%s*%s)", func(a, b float64) float64 { return a * b }},
		{"(0.3*%s - %s/7 + 1)", func(a, b float64) float64 { return 0.3*a - b/7 + 1 }},
		{"(-%s/(2 + %s^2))", func(a, b float64) float64 { return -a / (2 + b*b) }},
		{"(%s*sin(%s))", func(a, b float64) float64 { return a * math.Sin(b) }},
		{"(tanh(%s)*exp(-%s^2))", func(a, b float64) float64 { return math.Tanh(a) * math.Exp(-b*b) }},
		{"(max(%s, 0) - abs(%s))", func(a, b float64) float64 { return max(a, 0) - math.Abs(b) }},
		{"(%s + (1 + %s^2)^0.3)", func(a, b float64) float64 { return a + math.Pow(1+b*b, 0.3) }},
		{"where(%[1]s < %[2]s, %[1]s, %[2]s)", func(a, b float64) float64 { return min(a, b) }},
		{"(sheet(cos(%s), sin(%s))/4)", func(a, b float64) float64 {
			a, b = math.Cos(a), math.Sin(b)
			return (1 + 2*a + 3*b + a*b) / 4
		}},
	}
	for range count {
		a, b, form := pool[rng.IntN(len(pool))], pool[len(pool)-1-rng.IntN(3)], forms[rng.IntN(1+rng.IntN(len(forms)))]
		if rng.IntN(2) == 0 {
			a, b = b, a
		}
		pool = append(pool, sample{fmt.Sprintf(form.text, a.text, b.text), func(in []float64) float64 { return form.f(a.f(in), b.f(in)) }})
	}
	return pool
}

// The inputs of the tests: two states, two controls, a noise and the step number.
var (
	shape   = formula.Shape{States: 2, Controls: 2, Noises: 1}
	names   = []string{"x", "y", "u", "v", "w", "k"}
	lookups = map[string]*formula.Lookup{
		"line":  {Name: "line", Axes: [][]float64{{0, 0.1, 0.3}}, Values: []float64{1, 2, 0}},
		"sheet": {Name: "sheet", Axes: [][]float64{{-4, 1, 4}, {-4, 4}}, Values: []float64{-3, -11, -13, 19, -19, 37}}, // 1 + 2a + 3b + ab
	}
)

func compile(t testing.TB, texts ...string) *Function {
	g := formula.NewGraph(shape)
	var outputs []formula.Output
	for _, text := range texts {
		term, err := g.Parse(text, formula.Either, &formula.Scope{Names: names, Lookups: lookups, Resolve: func(name string) (formula.Term, bool) {
			i := slices.Index(names, name)
			return formula.Term{Expr: g.Input(max(i, 0))}, i >= 0
		}})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		outputs = append(outputs, formula.Output{Name: text, Expr: term.Expr})
	}
	return New(g.Compile(outputs...))
}

func at(f *Function, in ...float64) float64 {
	return f.Rows([][]float64{append(in, make([]float64, len(names))...)})[0]
}

func near(a, b, tolerance float64) bool {
	return a == b || math.IsNaN(a) && math.IsNaN(b) || !math.IsInf(b, 0) && math.Abs(a-b) <= tolerance*(1+math.Abs(b))
}

func TestKernelsAgreeWithTheScalarOperations(t *testing.T) {
	special := []float64{0, 1, -1, 0.3, -2.5, 700, 1e-300, math.Inf(1), math.Inf(-1), math.NaN()}
	for op, k := range kernels {
		unary, binary := op.Scalar()
		for _, a := range special {
			for _, b := range special {
				got, want := make([]float64, vec.Lanes), 0.0
				switch {
				case unary != nil:
					k.unary(got, vec.Uniform(a))
					want = unary(a)
				case binary != nil:
					k.binary(got, vec.Uniform(a), vec.Uniform(b))
					want = binary(a, b)
				}
				if !near(got[0], want, 1e-15) { // the transcendental kernels are good to an ulp or two
					t.Errorf("operation %d of %v and %v is %v, want %v", op, a, b, got[0], want)
				}
			}
		}
	}
}

// counted is the opaque function 2·x, which counts its runs.
type counted struct{ runs *int }

func (counted) Reads(int) formula.Inputs { return 1 }

func (c counted) Bind(formula.Shape) formula.Evaluator {
	return func(in [][]float64, _ formula.Inputs, n int) [][]float64 {
		*c.runs++
		out := make([]float64, n)
		vec.Add(out, in[0], in[0])
		return [][]float64{out}
	}
}

func TestGroupsRunOnDemandAndOnlyWhatChanged(t *testing.T) {
	g, runs := formula.NewGraph(shape), 0
	x, u := g.Input(0), g.Input(2)
	twice := g.Call(counted{&runs}, formula.Shape{States: 1, Controls: 1, Outputs: 1}, []formula.Expr{x, u})[0]
	m := Compile(g, []formula.Expr{g.Add(x, u)}, []formula.Expr{g.Mul(twice, u)}, []formula.Expr{twice}).NewMachine()
	for _, c := range []struct {
		x, u    float64
		changed formula.Inputs
		group   int
		want    float64
		runs    int
	}{
		{1, 10, formula.AllInputs, 0, 11, 0}, {1, 10, 0, 1, 20, 1}, {1, 30, 1 << 2, 1, 60, 1},
		{4, 30, 1, 0, 34, 1}, {4, 5, 1 << 2, 1, 40, 2},
	} {
		m.Set([][]float64{vec.Uniform(c.x), nil, vec.Uniform(c.u)}, c.changed, 16)
		if got := m.Run(c.group)[0]; len(got) != 16 || got[15] != c.want || runs != c.runs {
			t.Errorf("%+v: got %v after %d runs", c, got, runs)
		}
	}
	if got := m.Run(2)[0][0]; got != 8 || runs != 2 {
		t.Errorf("a group that shares the call gives %v after %d runs", got, runs)
	}
}

func ExampleParse() {
	f, _ := Parse("cos(θ) + ω^2/2", []string{"θ", "ω"})
	fmt.Println(f.Rows([][]float64{{0, 1}, {0, 2}}))
	// Output: [1.5 3]
}

// trials returns how many random cases to draw: fewer in a short run.
func trials(count int) int {
	if testing.Short() {
		return count / 10
	}
	return count
}

func column(rng *rand.Rand, n int) []float64 {
	if rng.IntN(2) == 0 {
		return vec.Uniform(2*rng.Float64() - 1)
	}
	xs := make([]float64, n)
	for i := range xs {
		xs[i] = 2*rng.Float64() - 1
	}
	return xs
}

// Whatever was changed and whatever is uniform, each lane has the same bits as
// when it is computed afresh, and agrees with Go's own arithmetic.
func TestBatchesAgreeWithGo(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range trials(400) {
		pool := samples(rng, 12)
		chosen := []sample{pool[len(pool)-1], pool[rng.IntN(len(pool))], pool[rng.IntN(len(pool))], {"2", func([]float64) float64 { return 2 }}}
		f := compile(t, chosen[0].text, chosen[1].text, chosen[2].text, chosen[3].text)
		evaluate, in, n := f.Bind(shape), make([][]float64, len(names)), 0
		for call := range 12 {
			changed := formula.Inputs(1<<rng.IntN(len(in)) | 1<<rng.IntN(len(in)+4))
			if call%6 == 0 {
				changed, n = formula.AllInputs, []int{8, 16, 40, vec.Batch}[rng.IntN(4)]
			}
			lane, point, alone := rng.IntN(n), make([]float64, len(in)), make([][]float64, len(in))
			for i := range in {
				if changed>>i&1 != 0 {
					in[i] = column(rng, n)
				}
				point[i] = in[i][lane%len(in[i])]
				alone[i] = vec.Uniform(point[i])
			}
			afresh := f.Bind(shape)(alone, formula.AllInputs, vec.Lanes)
			for j, got := range evaluate(in, changed, n) {
				// Twelve products deep, rounding grows to some hundreds of units in the last place.
				if want := chosen[j].f(point); len(got) != n || got[lane] != afresh[j][0] || !near(got[lane], want, 1e-12) {
					t.Fatalf("%s at %v: %v in the batch, %v alone, want %v", chosen[j].text, point, got[lane], afresh[j][0], want)
				}
			}
		}
	}
}

func TestResultsOutliveTheInputs(t *testing.T) {
	x := slices.Repeat([]float64{1}, 16)
	out := compile(t, "x").Bind(shape)([][]float64{x}, formula.AllInputs, len(x))
	if clear(x); out[0][9] != 1 {
		t.Error("the result is the caller's own column")
	}
}

func TestEqualProductsCancel(t *testing.T) {
	for _, text := range []string{
		"x*u - x*u", "x*x - y*y", "u*u - v*v", "x*u - y*v", "x*x - x*u", "x*u - u*u", "-x*u + y*v", "0.3*x - 0.3*y",
		"0.3*x + -0.3*y", "0.3*(x - u)", "3*sin(x*u) - 3*sin(y*v)", "3*x*u - 3*y*v",
	} {
		for _, a := range []float64{0.1, 0.7, 1.0 / 3} {
			if got := at(compile(t, text), a, a, a, a); got != 0 {
				t.Errorf("%s = %v where all are %v", text, got, a)
			}
		}
	}
}

func TestBrittleOperandsKeepTheirRounding(t *testing.T) {
	f := compile(t, "floor((x + u)/0.1) + 100*floor(0.1*y*v + 0.3) + (x/10 + u <= 0.3 ? 0.5 : 0)")
	for i := range 400 {
		x, y, u, v := float64(i%20)/10, float64(i%20), float64(i/20)/10, float64(i/20)
		want := math.Floor((x+u)/0.1) + 100*math.Floor(float64(0.1*y*v)+0.3)
		if x/10+u <= 0.3 {
			want += 0.5
		}
		if got := at(f, x, y, u, v); got != want {
			t.Fatalf("at %v: %v, want %v", []float64{x, y, u, v}, got, want)
		}
	}
}

func TestReadsAreExact(t *testing.T) {
	for text, want := range map[string]formula.Inputs{
		"2": 0, "y*v + k": 0b101010, "x + 0*u": 1, "x + u - u": 1, "1 > 2 ? u : w": 0b10000, "0*sqrt(u)": 0b100,
	} {
		if got := compile(t, text).Reads(0); got != want {
			t.Errorf("%s reads %b, want %b", text, got, want)
		}
	}
}

// cartPole is affine in the force u, with x the angle and y its rate.
var cartPole = func() []string {
	push := "((u + 0.05*y^2*sin(x))/1.1)"
	spin := "((9.8*sin(x) - cos(x)*" + push + ")/(0.5*(4/3 - 0.1*cos(x)^2/1.1)))"
	return []string{"x + 0.05*y", "y + 0.05*" + spin, "k + 0.05*(" + push + " - 0.05*" + spin + "*cos(x)/1.1)"}
}()

func TestWorkLeftForEachPair(t *testing.T) {
	for _, c := range []struct {
		texts []string
		want  int
	}{
		{[]string{"x^2 + u^2 + y^2 + v^2"}, 1},
		{[]string{"u + 0.98*y - 0.49*sin(x) + 3"}, 1},
		{[]string{"x + 0.1*v*cos(y)"}, 1},
		{[]string{"x + 0.2*(0.02*(x - x^2/1000) - u)"}, 1},
		{[]string{"x*u*y*v/3"}, 1},
		{[]string{"(x + u)^2 + y"}, 2},
		{cartPole, 2},
	} {
		f, got := compile(t, c.texts...), 0
		for _, s := range f.program.stages {
			if slow := ^formula.Inputs(0b11100); s.class&slow != 0 && s.class != slow {
				got += len(s.instructions)
			}
		}
		if got != c.want {
			t.Errorf("%v leaves %d operations, want %d", c.texts, got, c.want)
		}
	}
}

// sweeper returns a function that runs f for one more control over a full batch of states.
func sweeper(f *Function) func(formula.Inputs) {
	in := make([][]float64, len(names))
	for i := range in {
		in[i] = vec.Uniform(0.5)
	}
	in[0], in[1] = make([]float64, vec.Batch), slices.Repeat([]float64{0.3}, vec.Batch)
	for i := range in[0] {
		in[0][i] = float64(i+1) / vec.Batch
	}
	evaluate := f.Bind(shape)
	return func(changed formula.Inputs) { evaluate(in, changed, vec.Batch) }
}

func TestEvaluationDoesNotAllocate(t *testing.T) {
	sweep := sweeper(compile(t, append(cartPole, "sheet(x, u) + tanh(u) + mod(x, u)", "v")...))
	if allocations := testing.AllocsPerRun(10, func() { sweep(formula.AllInputs); sweep(1 << 2) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkPair(b *testing.B) {
	for name, texts := range map[string][]string{
		"pendulum": {"x + 0.1*y", "-0.49*sin(x) + 0.98*y + 0.1*u"},
		"cartpole": cartPole,
		"power":    {"((1 - u)*x)^0.4*exp(0.1*w)"},
		"lookup 1": {"line(0.3*x*u)"},
		"lookup 2": {"sheet(x, u)"},
		"mod":      {"mod(x + u, 0.7)"},
		"tanh":     {"tanh(x + u)"},
	} {
		b.Run(name, func(b *testing.B) {
			sweep := sweeper(compile(b, texts...))
			for b.Loop() {
				sweep(1 << 2)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*vec.Batch), "ns/pair")
		})
	}
}
