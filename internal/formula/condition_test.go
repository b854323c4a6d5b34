package formula

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func margin(t *testing.T, text string) *Formula {
	t.Helper()
	g, e := mustParse(t, text, Condition)
	g.SetScale(1, 2)
	return g.Compile(Output{"it", g.Margin(e)})
}

func TestMarginIsASignedDistance(t *testing.T) {
	for text, want := range map[string]float64{
		"x <= 5": -2, "x > 5": 2, "x == 1": 2, "x != 1": -2, "not x <= 5": 2, "x >= u": -2.5, "1 < 2": -1, "1 > 2": 1,
		"x <= 5 and y >= -2.5": -0.5, "x <= 5 or y >= -2.5": -2, "not (x <= 5 and y >= -2.5)": 0.5, "0 <= x <= 4": -1,
		"x > 0 ? y > 0 : u > 0": 2, "x <= inf": -inf, "x < inf": -inf, "log(x - 3) >= 1": inf, "log(x - 3) < u": -inf,
		"sqrt(y) < 1": nan, "y < 0 and sqrt(y) < 1": nan, "y > 0 or sqrt(y) < 1": nan, "sqrt(y) < 1 and x < 0": nan,
		"y > 0 and sqrt(y) < 1": 2, "y < 0 or sqrt(y) < 1": -2, "not (y > 0 and sqrt(y) < 1)": -2,
	} {
		if got := at(margin(t, text), 3, -2, 0.5); !near(got, want, 20*rounding) {
			t.Errorf("%s has the margin %v, want %v", text, got, want)
		}
	}
}

func TestSidesWithinRoundingAreEqual(t *testing.T) {
	const above = 0.30000000000000004
	for _, c := range []struct {
		a, b    string
		x, y, u float64
	}{
		{"x", "0.3", above, 0, 0}, {"x + u", "0.3", 0.2, 0, 0.1}, {"x", "u", above, 0, 0.3}, {"x - 3*u", "0", 0.3, 0, 0.1},
		{"x", "0", 0, 0, 0}, {"x", "u", 0, 0, 0}, {"x + u", "0", 0, 0, 0}, {"y", "0", 0, above - 0.3, 0}, {"x", "1e30", 1e30, 0, 0},
	} {
		for comparison, want := range map[string]bool{"<=": true, ">=": true, "==": true, "<": false, ">": false, "!=": false} {
			text := c.a + comparison + c.b
			g, e := mustParse(t, text, Condition)
			g.SetScale(1, 2)
			holds, fails := at(margin(t, text), c.x, c.y, c.u) <= 0, at(margin(t, "not "+text), c.x, c.y, c.u) <= 0
			if lenient := at(g.Compile(Output{"it", g.Lenient(e)}), c.x, c.y, c.u) == 1; holds != want || fails == want || lenient != want {
				t.Errorf("%s at %v: holds %v, its negation %v, lenient %v", text, c, holds, fails, lenient)
			}
		}
	}
	if at(margin(t, "y - u >= 1e-14"), 0, 1, 1) <= 0 {
		t.Error("the allowance swallowed a small bound")
	}
}

func randomCondition(rng *rand.Rand, depth int) string {
	if depth == 0 {
		sides := []string{"x", "y", "u", "0", "1", "x + u", "sqrt(y)", "x/u"}
		return sides[rng.IntN(len(sides))] + []string{"<", "<=", "==", "!=", ">", ">="}[rng.IntN(6)] + sides[rng.IntN(len(sides))]
	}
	form := []string{"(%s and %[2]s)", "(%s or %[2]s)", "(not %[1]s)", "(%s ? %s : %s)"}[rng.IntN(4)]
	return fmt.Sprintf(form, randomCondition(rng, depth-1), randomCondition(rng, rng.IntN(depth)), randomCondition(rng, 0))
}

// On whole numbers nothing is rounded, so margins must agree with the conditions themselves, NaN included.
func TestMarginsAgreeWithConditions(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range trials(500) {
		text := randomCondition(rng, 3)
		g, e := mustParse(t, text, Condition)
		whole := g.Compile(Output{"it", g.Margin(e)})
		var parts []*Formula
		for _, part := range g.Margins(e) {
			parts = append(parts, g.Compile(Output{"it", part}))
		}
		for i := range 27 {
			in := []float64{float64(i%3 - 1), float64(i/3%3 - 1), float64(i/9 - 1)}
			worst := -inf
			for _, part := range parts {
				worst = max(worst, at(part, in...))
			}
			want := g.evaluate(e, in)[e]
			for _, m := range []float64{at(whole, in...), worst} {
				if math.IsNaN(m) != math.IsNaN(want) || (m <= 0) != (want == 1) {
					t.Fatalf("%s at %v is %v, and has the margin %v", text, in, want, m)
				}
			}
		}
	}
}

func TestPartsReadOnlyTheirOwnInputs(t *testing.T) {
	g, e := mustParse(t, "u <= x and 0 <= y <= 1 and (x < 0 or v > 0)", Condition)
	var got []Inputs
	for _, part := range g.Margins(e) {
		got = append(got, g.Compile(Output{"it", part}).Reads(0))
	}
	if want := "[101 10 10 1001]"; fmt.Sprintf("%b", got) != want {
		t.Errorf("the parts read %b, want %s", got, want)
	}
}

func TestLenientComparisonsStillShield(t *testing.T) {
	g, e := mustParse(t, "x >= 0.3 ? sqrt(x - 0.3) : 7", Number)
	if got := at(g.Compile(Output{"it", g.Lenient(e)}), math.Nextafter(0.3, 0)); got != 7 {
		t.Errorf("got %v", got)
	}
}
