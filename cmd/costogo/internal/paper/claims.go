package paper

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"example.org/costogo/verify"
)

const (
	// converged is the relative distance from J* that the paper's plots could not show.
	converged = 0.01
	// noRise is the rise, relative to J*(x0), that is put down to the tables.
	noRise = 1e-5
)

func (e *example) claim(paper string, agrees bool, computed string, args ...any) {
	verdict := map[bool]string{true: "agrees", false: "differs"}[agrees]
	e.result.Claims = append(e.result.Claims, Claim{e.number, paper, fmt.Sprintf(computed, args...), verdict})
}

func (e *example) judgeSpring(ctx context.Context) error {
	l, err := verify.Linearize(&e.problem)
	if err != nil {
		return err
	}
	var loop mat.Dense
	var modes mat.Eigen
	loop.Mul(l.B, mat.NewDense(1, 2, firstGain[:]))
	loop.Add(&loop, l.A)
	modes.Factorize(&loop, mat.EigenNone)
	radius := max(cmplx.Abs(modes.Values(nil)[0]), cmplx.Abs(modes.Values(nil)[1]))
	e.claim("u = 0.13 x1 − 0.17 x2 is admissible", radius < 1, "Its closed loop has spectral radius %.4f", radius)
	sweeps := e.runs[0].start.Sweeps
	e.claim("Algorithm 1 takes three iterations", sweeps == 2 || sweeps == 3, "It stops at j_0 = %d", sweeps)

	settings := e.settings()
	settings.StartValue, settings.StartPolicy = e.startValue, e.startPolicy
	findings, err := verify.Theorems(ctx, e.problem, settings, verify.Study{Sequences: e.sequences[:]})
	if err != nil {
		return err
	}
	p, off := findings.Fit.P, 0.0
	for i, printed := range []float64{26.61, 1.81, 1.81, 1.90} {
		off = max(off, math.Abs(p.At(i/2, i%2)-printed))
	}
	e.claim("P* = [26.61 1.81; 1.81 1.90]", off <= 0.005, "[%.9f %.9f; %.9f %.9f]; the table is within %.0e of x'P*x",
		p.At(0, 0), p.At(0, 1), p.At(1, 0), p.At(1, 1), findings.Check("dare-value").Worst)
	e.claim("Theorems 1 to 4, Lemmas 1 and 4 and Corollary 1 hold", findings.Passed(),
		"%d checks are violated; every iterate is within %.0e of the exact matrix recursion", len(findings.Violated()), findings.Check("dare-iterates").Worst)
	e.judgeSequences()
	e.claim("With N_i = 2, 3, 3, 0, 1, 1, … the value at x0 falls to the optimum", slices.IsSortedFunc(e.runs[1].values[:7], descending),
		"V_1 to V_6 are %s", list("%.6f", e.runs[1].values[1:7]))
	e.claim("With N_i = 20 the sweeps under each law converge", e.runs[3].unsettled < converged,
		"The last sweep changes the value by at most %.0e of the largest", e.runs[3].unsettled)
	return nil
}

func descending(a, b float64) int { return int(math.Copysign(1, b-a)) }

func (e *example) judgePendulum(ctx context.Context) error {
	// With J = 4Ml²/3, one step multiplies sin θ by 0.1·Mgl/J and u by 0.1/J.
	const mass, gravity = 1.0 / 3, 9.8
	pull := func(length float64) float64 { return 0.1 * gravity * 3 / (4 * length) }
	gain := func(length float64) float64 { return 0.1 * 3 / (4 * mass * length * length) }
	e.claim("The bar has length l = 2/3, which gives (75)", math.Abs(pull(2.0/3)-0.49) < 0.005,
		"l = 2/3 gives the coefficients %.4g and %.4g; those of (75), %.4g and %.4g, follow from l = 3/2. (75) is used here",
		pull(2.0/3), gain(2.0/3), pull(1.5), gain(1.5))

	doubled, err := e.runTable(ctx, pendulumStart(2), []int{0}, 1)
	if err != nil {
		return err
	}
	start := e.runs[0].start
	e.claim("Ψ = x'P̄_0x satisfies (67)", start.Holds, "It fails at %.0f%% of the nodes, by up to %.2f at ±(%s); 2Ψ fails at %.0f%%",
		100*start.Share, start.Excess, list("%g", []float64{math.Abs(start.At[0]), start.At[1] * math.Copysign(1, start.At[0])}), 100*doubled.start.Share)
	e.judgeSequences()

	values, firstRise := e.runs[0].values, "never rises"
	for i := len(values) - 1; i > 0; i-- {
		if values[i] > values[i-1] {
			firstRise = fmt.Sprintf("first rises at i = %d", i)
		}
	}
	e.claim("Value iteration converges in 15 iterations", e.isNear(values[15]), "V_15(x0) = %.2f, and V_i(x0) %s", values[15], firstRise)
	e.claim("With N_i = 20 it converges in four", e.isNear(e.runs[3].values[4]), "V_4(x0) = %.2f", e.runs[3].values[4])
	return nil
}

func (e *example) isNear(value float64) bool { return math.Abs(value/e.best.Value-1) <= converged }

// judgeSequences adds what the paper says of all four sequences.
func (e *example) judgeSequences() {
	var rises, finals []float64
	unstable, laws := 0, 0
	for _, t := range e.runs {
		rises = append(rises, t.rise)
		finals = append(finals, t.values[len(t.values)-1])
		unstable, laws = unstable+t.unstable, laws+len(t.paths)
		if t.paths[0] == nil {
			laws--
		}
	}
	e.claim("The iterates never rise, for any of the four sequences", slices.Max(rises) <= noRise*e.best.Value,
		"The largest rises over the range are %s", list("%.2g", rises))
	e.claim(fmt.Sprintf("Each sequence reaches the optimum within %d iterations", e.iterations), e.isNear(slices.Min(finals)) && e.isNear(slices.Max(finals)),
		"V_%d(x0) = %s; J*(x0) = %.3f", e.iterations, list("%.3f", finals), e.best.Value)
	e.claim("Every law v_i is admissible", unstable == 0, "%d of the %d laws bring x0 to rest", laws-unstable, laws)
}

func (e *example) judgeNetworks() {
	var errs [2]float64
	for i, n := range e.networks {
		errs[i] = n.grade.Score(verify.LargestError).Value
		e.claim("The "+n.name+" networks reach the approximate optimum", errs[i] <= converged,
			"Against the table the largest error is %.2g%% of the largest value, and the largest regret %.2g%%; V(x0) = %.3f",
			100*errs[i], 100*n.grade.Score(verify.Regret).Value, n.values[len(n.values)-1])
	}
	if e.number == 1 {
		e.claim("Four hidden nodes do worse than eight", errs[1] > errs[0], "The largest error is %.2g times as large", errs[1]/errs[0])
		return
	}
	e.result.Claims = append(e.result.Claims, Claim{
		e.number, "The ELM takes 1267 s, and back-propagation 5255 s",
		fmt.Sprintf("%.1f s and %.1f s, but by Levenberg–Marquardt steps in place of the paper's gradient rules", e.networks[1].seconds, e.networks[0].seconds),
		"untested",
	})
}

func list(format string, numbers []float64) string {
	words := make([]string, len(numbers))
	for i, x := range numbers {
		words[i] = fmt.Sprintf(format, x)
	}
	return strings.Join(words, ", ")
}
