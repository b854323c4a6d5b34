package formula

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// The inputs of the tests: two states, two controls, a noise and the step number.
var (
	shape = Shape{States: 2, Controls: 2, Noises: 1}
	names = []string{"x", "y", "u", "v", "w", "k"}
	nan   = math.NaN()
	inf   = math.Inf(1)

	lookups = map[string]*Lookup{
		"line": {"line", [][]float64{{0, 0.1, 0.3}}, []float64{1, 2, 0}},
		// abc
		"block": {"block", [][]float64{{-4, 4}, {-2, 0, 1}, {0, 1}}, []float64{0, 8, 0, 0, 0, -4, 0, -8, 0, 0, 0, 4}},
		// 1 + 2a + 3b + ab, which is multilinear
		"sheet": {"sheet", [][]float64{{-4, 1, 4}, {-4, 4}}, []float64{-3, -11, -13, 19, -19, 37}},
	}
)

func parse(text string, want Kind) (*Graph, Expr, error) {
	g := NewGraph(shape)
	term, err := g.Parse(text, want, &Scope{Names: names, Lookups: lookups, Resolve: func(name string) (Term, bool) {
		i := slices.Index(names, name)
		return Term{Expr: g.Input(max(i, 0))}, i >= 0
	}})
	return g, term.Expr, err
}

func mustParse(t testing.TB, text string, want Kind) (*Graph, Expr) {
	t.Helper()
	g, e, err := parse(text, want)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return g, e
}

func compile(t testing.TB, text string) *Formula {
	t.Helper()
	g, e := mustParse(t, text, Either)
	return g.Compile(Output{"it", e})
}

// at evaluates the regrouped f at the first inputs, with the rest 0.
func at(f *Formula, in ...float64) float64 {
	return f.regrouped.evaluate(f.roots[0], append(in, make([]float64, len(names))...))[f.roots[0]]
}

func near(a, b, tolerance float64) bool {
	return a == b || math.IsNaN(a) && math.IsNaN(b) || !math.IsInf(b, 0) && math.Abs(a-b) <= tolerance*(1+math.Abs(b))
}

func TestMeaning(t *testing.T) {
	const x, y, u = 3.0, -2.0, 0.5
	for text, want := range map[string]float64{
		"-x^2": -9, "2^-1": 0.5, "2^3^2": 512, "2**3**2": 512, "2^-1*4": 2, "-2^-2": -0.25, "x - -y": 1, "+x": 3,
		"1/2": 0.5, "7/2*2": 7, "x/y/u": -3, "x-y-u": 4.5, "010": 10, "1.e2 + .5 + 2.": 102.5, "1e−1": 0.1,
		"100000000000000000000": 1e20, "2.^x": 8, "1./y": -0.5, "x\n\t+ y": 1, "−x × y ÷ 4 – 1": 0.5, "π - pi": 0,
		"y^3": -8, "y^-2": 0.25, "y^0": 1, "x^0.5": math.Sqrt(3), "x^0.4": math.Pow(3, 0.4), "y^x": -8, "y^100": 0x1p100,
		"(x - 3)^0.4": 0, "(x - 3)^-0.4": inf, "(x - 3)^(y + 2)": 1, "(1 - u)/(x - 3)": inf, "-inf": -inf,

		"mod(y, x)": 1, "mod(x, y)": -1, "mod(-x, x)": 0, "mod(x/3, 0.1)": math.Mod(1, 0.1), "mod(1e22*u, x)": 2,
		"floor(y/x)": -1, "floor(x*49/49)": 3, "sign(y)": -1, "sign(x - 3)": 0, "abs(y)": 2, "cbrt(4*y)": -2,
		"min(x, y, u)": -2, "max(y, u)": 0.5, "clip(x, -1, 1)": 1, "clip(y, -1, 1)": -1, "atan2(y, x)": math.Atan2(y, x),
		"sin(x) + cos(y) + tan(u)":     math.Sin(x) + math.Cos(y) + math.Tan(u),
		"asin(u) + 2*acos(u)+atan(x)":  math.Asin(u) + 2*math.Acos(u) + math.Atan(x),
		"sinh(x) + cosh(y) + tanh(u)":  math.Sinh(x) + math.Cosh(y) + math.Tanh(u),
		"exp(y) + log(x) + sqrt(u)":    math.Exp(y) + math.Log(x) + math.Sqrt(u),
		"sheet(x, y)":                  1 + 2*x + 3*y + x*y,
		"block(x, y/4, u)":             -0.75,
		"sheet(y, u)":                  1 + 2*y + 3*u + y*u,
		"line(u/10) + line(0.2)":       2.5,
		"line(0.2 + x/30) + line(-0)":  1,
		"line(0.2 + 0.1) + line(u-.5)": 1,

		"y < u < x": 1, "y < x < u": 0, "x > u >= 0.5": 1, "x == 3": 1, "x != 3": 0, "x ≥ 3 && y ≤ 0 || u ≠ u": 1,
		"not x < y": 1, "not not x < y": 0, "not x > y and y > x": 0, "not (x > y) or x > y": 1, "!(x < y)": 1,
		"x > 0 or y > 0 and u < 0": 1, "where(not x < y, 1, 2)": 1, "not y < x ? 1 : 2": 2,
		"x < 0 ? 1 : y < 0 ? 2 : 3": 2, "x > 0?.5:1": 0.5, "(x > 0 ? y > 0 : u > 0) ? 1 : 2": 2,

		"sqrt(y)": nan, "y^0.4": nan, "0*sqrt(y)": nan, "log(y) - log(y)": nan, "sqrt(y)^0": nan, "1^sqrt(y)": nan,
		"sqrt(y) < 1": nan, "sqrt(y) != 1": nan, "not sqrt(y) == 1": nan, "sqrt(y) < 1 ? 1 : 1": nan, "mod(x, 0)": nan,
		"min(sqrt(y), 1)": nan, "max(1, sqrt(y))": nan, "clip(sqrt(y), 0, 1)": nan, "sign(sqrt(y))": nan, "sqrt(-1) + u": nan,
		"line(x)": nan, "line(0.3001)": nan, "sheet(x, sqrt(y))": nan, "y < 0 and sqrt(y) < 1": nan,
		"y > 0 ? sqrt(y) : 7": 7, "where(y < 0, 7, log(y))": 7, "1 > 0 ? 7 : sqrt(-1)": 7,
		"y > 0 and sqrt(y) < 1": 0, "y < 0 or sqrt(y) < 1": 1,
	} {
		// Vector kernels and exp(b·log a) are good to a few units in the last place.
		if got := at(compile(t, text), x, y, u); !near(got, want, 2e-15) {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestAnyNameWillDo(t *testing.T) {
	for _, name := range []string{"θ", "Δω_1", "x₁", "ẋ", "in", "let", "if", "nil", "true", "len", "sum", "count", "max", "e", "π", "nothing", "matches", "b"} {
		if err := CheckName(name); err != nil {
			t.Error(err)
		}
		f, err := New(fmt.Sprintf("not %[1]s < 0 ? max(%[1]s, 1)*2 : %[1]s", name), []string{name})
		if err != nil || at(f, 4) != 8 {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, name := range []string{"", "2x", "a b", "a-b", "a/b", "x²", "x'", "and", "not", "pi", "inf", strings.Repeat("a", MaxName+1)} {
		if CheckName(name) == nil {
			t.Errorf("%q passed as a name", name)
		}
	}
}

var faults = []struct{ text, culprit, fix string }{
	{"", "", "empty"},
	{"x // 2 + u", "//", "floor(a/b)"},
	{"x /* y */", "/*", "comment"},
	{"x.^2", ".^", "write ^"},
	{"x .* y", ".*", "write *"},
	{"x ~= y ? 1 : 0", "~=", "!="},
	{"x = y", "=", "=="},
	{"x % 2", "%", "mod(a, b)"},
	{"x²", "²", "^2"},
	{"x[1]", "[", "x1"},
	{"x(1)", "x", "no index"},
	{"z(1)", "z", "no indices"},
	{"x'*y", "'", "[linear]"},
	{"np.sin(x)", ".", "package"},
	{"1 + 2x", "2x", "2*x"},
	{"2(x + y)", "2(", "2*("},
	{"(x)(y)", ")(", ")*("},
	{"0x10", "0x10", "missing"},
	{"x if y > 0 else u", "if", "where("},
	{"0,5*x", ",", "0.5"},
	{"(0,5)*x", ",", "0.5"},
	{"x > 0 ?: y", ":", "missing"},
	{"x > 0 ? y", "y", "unfinished"},
	{"x +", "+", "unfinished"},
	{"not", "not", "unfinished"},
	{"x * * y", "*", "unexpected"},
	{"sin(x", "(", "never closed"},
	{"x)", ")", "closes nothing"},
	{"x $ y", "$", "no \"$\""},
	{"1e999", "1e999", "too large"},
	{"X", "X", `did you mean "x"`},
	{"speed", "speed", "x, y, u"},
	{"sqr(x)", "sqr", `did you mean "sqrt"`},
	{"ln(x)", "ln", "log(x)"},
	{"sin + 1", "sin", "sin(…)"},
	{"sin()", "sin", "sin(x)"},
	{"min(x)", "min", "min(a, b, …)"},
	{"clip(x, 1)", "clip", "clip(x, low, high)"},
	{"sheet(x)", "sheet", "2 in all"},
	{"2*((x + 1)*y > sin(u))", "(x + 1)*y > sin(u)", "where(condition, 1, 0)"},
	{"x == y == u ? 1 : 0", "x == y", "number is needed"},
	{"x and y > 0 ? 1 : 0", "x", "condition is needed"},
	{"where(x - 1, 1, 0)", "x - 1", "condition is needed"},
	{"x > 0 ? 1 : y > 0", "y > 0", "number is needed"},
}

func TestFaultsShowTheirPlaceAndFix(t *testing.T) {
	for _, c := range faults {
		_, _, err := parse(c.text, Number)
		if fault, ok := errors.AsType[*Error](err); !ok {
			t.Errorf("%s: got %v", c.text, err)
		} else if culprit := c.text[fault.From:fault.To]; culprit != c.culprit || !strings.Contains(fault.Message, c.fix) {
			t.Errorf("%s: %q at %q; want %q at %q", c.text, fault.Message, culprit, c.fix, c.culprit)
		}
	}
	if _, err := New("x(2)", []string{"x1", "x2"}); err == nil || !strings.Contains(err.Error(), "write x2") {
		t.Errorf("x(2): %v", err)
	}
}

func TestLimits(t *testing.T) {
	for want, text := range map[string]string{
		"bytes":      strings.Repeat("x+", MaxLength/2) + "x",
		"nested":     strings.Repeat("(", MaxDepth+1) + "x" + strings.Repeat(")", MaxDepth+1),
		"too deeply": strings.Repeat("-", 20_000) + "x",
		"operations": distinctPowers(),
	} {
		if _, _, err := parse(text, Number); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if got := at(compile(t, strings.Repeat("x+u+", MaxLength/4-1)+"1"), 1, 0, 2); got != 3*(MaxLength/4-1)+1 {
		t.Errorf("the longest sum is %v", got)
	}
}

// distinctPowers returns a short formula of very many operations.
func distinctPowers() string {
	var b strings.Builder
	for i := 0; b.Len() < MaxLength-20; i++ {
		fmt.Fprintf(&b, "+(x+%d)^63", i)
	}
	return b.String()
}

func TestExplain(t *testing.T) {
	for text, want := range map[string]string{
		"1 + 0.5*sqrt(x - 2) + u":          "in it, sqrt(x - 2) takes sqrt of -1",
		"(x - 2)^0.5":                      "in it, (x - 2)^0.5 takes sqrt of -1",
		"(x - 2)^0.4":                      "in it, (x - 2)^0.4 computes (-1) ^ (0.4)",
		"max(y/u, 1)":                      "in it, y/u computes (0) / (0)",
		"mod(x, y)":                        "in it, mod(x, y) takes mod of 1 and 0",
		"x < 0 ? sqrt(-x) : asin(2*x)":     "in it, asin(2*x) takes asin of 2",
		"line(x)":                          "in it, line(x) asks lookup line at 1, outside its data, which run from 0 to 0.3",
		"sheet(y, 5*x)":                    "in it, sheet(y, 5*x) asks lookup sheet at 5 on axis 2, outside its data, which run from -4 to 4",
		"x < 0 ? sqrt(-x) : log(y) + 1/2.": "",
	} {
		if got := compile(t, text).Explain([]float64{1, 0, 0}); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzFormula(f *testing.F) {
	for _, c := range faults {
		f.Add(c.text)
	}
	f.Add("not x < y < u or sheet(x, w)^2 >= k ? -x^-2 : clip(mod(u, v), 0, inf)")
	f.Add("x > 0 and not (sqrt(x) != u*y or v/3 <= 1e-3)")
	f.Fuzz(func(_ *testing.T, text string) {
		g, e, err := parse(text, Either)
		if fault, ok := errors.AsType[*Error](err); ok {
			_ = text[fault.From:fault.To]
			return
		}
		in := []float64{0.3, -1.7, 2, 0, 1, 5}
		outputs := []Output{{"it", e}, {"lenient", g.Lenient(e)}}
		if _, _, err := parse(text, Condition); err == nil {
			outputs = append(outputs, Output{"margin", g.Margin(e)}, Output{"part", g.Margins(e)[0]})
		}
		compiled := g.Compile(outputs...)
		at(compiled, in...)
		compiled.Explain(in)
		compiled.Degree(0)
		compiled.Taylor(in, 0)
	})
}

// trials returns how many random cases to draw: fewer in a short run.
func trials(count int) int {
	if testing.Short() {
		return count / 10
	}
	return count
}
