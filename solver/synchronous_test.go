package solver_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
)

// A form is the quadratic form a·x₁² + 2b·x₁x₂ + c·x₂².
type form struct{ a, b, c float64 }

func (f form) at(x1, x2 float64) float64 { return f.a*x1*x1 + 2*f.b*x1*x2 + f.c*x2*x2 }

func (f form) function() solver.Function {
	return solver.Func(func(p *solver.Point) float64 { return f.at(p.X[0], p.X[1]) })
}

// A gain is the law u = k₁x₁ + k₂x₂.
type gain [2]float64

func (k gain) function() solver.Function {
	return solver.Func(func(p *solver.Point) float64 { return k[0]*p.X[0] + k[1]*p.X[1] })
}

// greedy is (11) for Example 1, in closed form.
func (f form) greedy() gain {
	return gain{-(f.b - 2*f.c) / (1 + f.c), -(0.1*f.b + 0.9*f.c) / (1 + f.c)}
}

// after is (12) for Example 1, in closed form.
func (f form) after(k gain) form {
	v := func(x1, x2 float64) float64 {
		u := k[0]*x1 + k[1]*x2
		return x1*x1 + x2*x2 + u*u + f.at(x1+0.1*x2, -2*x1+0.9*x2+u)
	}
	return form{v(1, 0), (v(1, 1) - v(1, -1)) / 4, v(0, 1)}
}

var errEnough = errors.New("enough")

// watch returns the iterates up to V_last, with cubic interpolation and a refined argmin.
func watch(t *testing.T, text string, settings solver.Settings, last int) (iterates []solver.Iterate) {
	t.Helper()
	p, _ := parse(t, text)
	settings.Interpolation, settings.Refine = interp.Cubic, true
	settings.Observe = func(it solver.Iterate) error {
		if iterates = append(iterates, it); it.Last && it.I == last {
			return errEnough
		}
		return nil
	}
	if _, err := solver.Solve(t.Context(), p, settings); !errors.Is(err, errEnough) {
		t.Fatalf("the error is %v, want the observer's", err)
	}
	return iterates
}

// Cubic interpolation is exact on Example 1, so each iterate is that of the matrix recursion.
func TestRecursionOnExample1(t *testing.T) {
	v, law, sweeps := form{80, 1, 2}, gain{0.13, -0.17}, []int{2, 3, 3, 0, 1, 1}
	iterates := watch(t, spring, solver.Settings{StartValue: v.function(), StartPolicy: law.function(), Sweeps: sweeps}, 7)
	figures := []float64{37.104102, 26.550950, 25.059854, 24.983995, 24.921935, 24.904473}
	for i, n := range append(append([]int{1}, sweeps...), 1) { // j₀ is 1, and the last N_i repeats
		if i > 0 {
			law = v.greedy()
		}
		for j := range n + 1 {
			if i > 0 || j > 0 {
				v = v.after(law)
			}
			it, name := iterates[0], fmt.Sprintf("V_{%d,%d}", i, j)
			if iterates = iterates[1:]; it.I != i || it.J != j || it.Last != (j == n) {
				t.Fatalf("want %s, got %d, %d, last %v", name, it.I, it.J, it.Last)
			}
			table := table(t, it.Solution, 0)
			for node, got := range table.Value {
				// An argmin is good to about the root of the rounding error, and sweeps inherit that.
				x := table.Grid.Node(node)
				near(t, fmt.Sprint(name, x), got, v.at(x[0], x[1]), 1e-6)
				if near(t, fmt.Sprint("the law of ", name, x), table.Policy[0][node], law[0]*x[0]+law[1]*x[1], 1e-6); t.Failed() {
					t.FailNow()
				}
			}
		}
		if 1 <= i && i <= len(figures) {
			near(t, fmt.Sprintf("V_%d(1, -1)", i), v.at(1, -1), figures[i-1], 1e-6)
		}
	}
}

func TestRecursionOnExample2(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	psi := form{145.31, 8.43, 28.42}
	run := func(psi form, sweeps, last int) (start *solver.Start, values []float64) {
		for _, it := range watch(t, pendulum, solver.Settings{Points: 41, StartValue: psi.function(), Sweeps: []int{sweeps}}, last) {
			if start = it.Solution.Start; it.Last {
				values = append(values, at(t, it.Solution, 1, -1).Value)
			}
		}
		return start, values
	}
	start, values := run(psi, 0, 15)
	if start.Holds || start.Searched {
		t.Errorf("the paper's Ψ is reported as %+v", start)
	}
	near(t, "the share that fails (67)", start.Share, 0.19, 0.01)
	near(t, "the excess", start.Excess, 1.90, 0.005)
	near(t, "the product of its coordinates", start.At[0]*start.At[1], 0.95, 1e-12)
	near(t, "V_15(1, -1) of value iteration", values[15], 79.5, 0.05)
	for i := 1; i <= 13; i++ {
		if rises := values[i] > values[i-1]; rises != (i == 13) {
			t.Errorf("V_%d(1, -1) is %v, after %v", i, values[i], values[i-1])
		}
	}
	_, values = run(psi, 20, 4)
	near(t, "V_4(1, -1) with 20 sweeps", values[4], 70.58, 0.005)
	if start, _ = run(form{2 * psi.a, 2 * psi.b, 2 * psi.c}, 0, 0); !start.Holds {
		t.Errorf("2Ψ is reported as %+v", start)
	}
}

// From either start the iterates never rise (Theorem 1), and end at the default algorithm's answer.
func TestAlgorithms1And2(t *testing.T) {
	p, _ := parse(t, spring)
	// With a fixed range and a refined argmin, the controls on offer do not depend on the start.
	p.Controls[0] = solver.Control{Min: -8, Max: 8, Points: 17}
	want := solve(t, p, solver.Settings{Refine: true})
	for name, law := range map[string]solver.Function{"Algorithm 1": gain{1.5, -0.5}.function(), "Algorithm 2": nil} {
		t.Run(name, func(t *testing.T) {
			var previous []float64
			s := solve(t, p, solver.Settings{Refine: true, StartPolicy: law, Sweeps: []int{1, 0, 4}, Observe: func(it solver.Iterate) error {
				if it.I == 0 && !it.Last {
					return nil
				}
				values := table(t, it.Solution, 0).Value
				for node, before := range previous {
					if values[node] > before+1e-7*want.Largest {
						return fmt.Errorf("V_{%d,%d} rises from %v to %v", it.I, it.J, before, values[node])
					}
				}
				previous = values
				return nil
			}})
			// Algorithm 1 starts from 0, which needs sweeps before it bounds anything.
			if searched := law == nil; s.Start.Searched != searched || s.Start.Holds != searched || !searched && s.Start.Sweeps == 0 {
				t.Errorf("the start is %+v", s.Start)
			}
			for i, sweeps := range []int{1, 0, 4, 4} {
				if got := s.History[i].Sweeps; got != sweeps {
					t.Errorf("N_%d is %d, want %d", i+1, got, sweeps)
				}
			}
			near(t, "V(1, -1)", at(t, s, 1, -1).Value, at(t, want, 1, -1).Value, 1e-7*want.Largest)
		})
	}
}

func TestLawsThatDoNotStabilise(t *testing.T) {
	for _, text := range []string{spring, pendulum} {
		p, _ := parse(t, text)
		_, err := solver.Solve(t.Context(), p, solver.Settings{Points: 21, StartPolicy: gain{}.function()})
		refused(t, err, "start policy does not stabilise", "x1 = ")
		// The law that is greedy for 0 is u = 0.
		_, err = solver.Solve(t.Context(), p, solver.Settings{Points: 21, StartValue: form{}.function(), Sweeps: []int{solver.Unlimited}})
		refused(t, err, "iteration 1 does not stabilise", "x1 = ")
	}
}

func TestValueIterationFromZeroRises(t *testing.T) {
	v := 0.0
	for _, it := range watch(t, integrator, solver.Settings{StartValue: constant(0), Sweeps: []int{0}}, 8) {
		near(t, fmt.Sprintf("V_%d(1)", it.I), at(t, it.Solution, 1).Value, v, grid.Snap) // an argmin may gain by the snap onto a node
		v = 1 + v/(1+v)
	}
	near(t, "the limit", v, math.Phi, 1e-6)
}

// Algorithm 2 finds a start for each kind of problem, and the recursion from it ends at the default algorithm's answer.
func TestAlgorithm2OnEachKindOfProblem(t *testing.T) {
	const walk = `state = [{ name = "x", range = [0, 10], points = 11, edge = "clamp", next = "x + u" }]
control = [{ name = "u", values = [-1, 0, 1] }]
`
	for name, text := range map[string]string{
		"a regulator":                  strings.ReplaceAll(pendulum, "61", "21"),
		"a cost that ignores a state":  strings.Replace(spring, " + x2^2", "", 1),
		"a reward with a discount":     walk + "reward = \"sin(x) - u^2\"\ndiscount = 0.9999",
		"a goal":                       walk + "cost = \"1 + u^2\"\ngoal = \"x >= 10\"",
		"a prize that is worth a walk": walk + "cost = \"abs(u)\"\ngoal = \"x >= 10\"\nterminal_cost = \"-4.5\"",
		"constraints":                  walk + "cost = \"x\"\nconstraints = [\"x + u != 6\", \"u != 0 or x < 2\"]",
	} {
		t.Run(name, func(t *testing.T) {
			p, _ := parse(t, text)
			if p.Controls[0].IsContinuous() { // with fixed points, both solve one finite problem
				p.Controls[0] = solver.Control{Min: -8, Max: 8, Points: 161}
			}
			want := solve(t, p, solver.Settings{})
			got := solve(t, p, solver.Settings{Sweeps: []int{solver.Unlimited}})
			if !got.Start.Searched || !got.Start.Holds || got.Start.Sweeps != 0 {
				t.Errorf("the start is %+v", got.Start)
			}
			for node, v := range table(t, want, 0).Value { // each is within 1e-8 of the largest value from its fixed point
				near(t, fmt.Sprint("the value at node ", node), table(t, got, 0).Value[node], v, 1e-7*want.Largest)
			}
		})
	}
}

// To wait is far cheaper than a step, so from 0 the values rise by 1 a sweep, up to J*(x) = 10001·x.
func TestASlowRiseIsNoExcuse(t *testing.T) {
	p, _ := parse(t, `cost = "1 + 1e4*u^2"
goal = "x <= 0"
state = [{ name = "x", range = [0, 4], points = 5, edge = "clamp", next = "x + u" }]
control = [{ name = "u", values = [-1, 0] }]`)
	near(t, "V(4), given enough iterations", at(t, solve(t, p, solver.Settings{MaxIterations: 1000}), 4).Value, 40004, 0)
	if s := solve(t, p, solver.Settings{StartValue: constant(0)}).Start; s.Holds || s.Excess != 1 {
		t.Errorf("Ψ = 0 is reported as %+v", s)
	}
	near(t, "V(4) by policy iteration", at(t, solve(t, p, solver.Settings{Sweeps: []int{solver.Unlimited}}), 4).Value, 40004, 0)
}
