package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// A Study says what [Theorems] runs and checks. The zero value is a good choice.
type Study struct {
	// Sequences lists the sequences N_i to run, each like [solver.Settings.Sweeps]. By default they are
	// that of the settings, if any, value iteration, the paper's 2, 3, 3, 0, …, and policy iteration.
	Sequences [][]int
	// Checks are tested on every iterate, beside the paper's claims.
	Checks []Check
}

// A Check is a claim of the caller's about the iterates.
type Check struct {
	Name, Claim string
	// Excess returns, for each node of it.Table, by how much the claim is missed there: at most 0
	// where it holds, and NaN where it says nothing. It returns nil to pass over an iterate. An excess
	// is taken to be in the units of the value, and one below the error bar is within grid error.
	Excess func(it *Iterate) []float64
}

// An Iterate is V_{I,J} and v_I over the range, with what a check may compare them to.
type Iterate struct {
	solver.Iterate
	Sweeps []int // the sequence N_i of this run
	// Table is this iterate, Previous the one before it or nil, and Optimal the converged
	// table with its error bar. They have the same nodes.
	Table, Previous, Optimal *solver.Table
}

// Theorems solves p, audits the solution, and then runs the paper's recursion once for each
// sequence N_i, testing the paper's claims on the iterates as they pass. Without a start in the
// settings, Algorithms 1 and 2 find one. Its memory does not grow with the number of iterates.
func Theorems(ctx context.Context, p solver.Problem, settings solver.Settings, study Study) (*Findings, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	for _, check := range study.Checks {
		if check.Excess == nil {
			return nil, fmt.Errorf("the check %q has no Excess function", check.Name)
		}
	}
	p.States = withStudyPoints(p.States)
	c := newClaims(study.Checks)
	c.skipInapplicable(&p)
	plain := settings
	plain.Sweeps = nil
	plain.StartValue = nil
	plain.StartPolicy = nil
	plain.Observe = nil
	plain.MaxIterations = 0
	optimum, err := solver.Solve(ctx, p, plain)
	if err != nil {
		return c.withoutSolution(&p, err)
	}
	audit, err := Audit(ctx, optimum)
	if err != nil {
		return nil, err
	}
	table, err := optimum.Table(0)
	if err != nil {
		return nil, err
	}
	c.checkAssumptions(&p, optimum, table)

	f := &Findings{Fit: audit.Fit, Undecided: audit.Undecided, Notes: audit.Notes}
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(table.Grid.Shape()), "[]"), " ", " × ")
	f.Notes = append(f.Notes, fmt.Sprintf("The range has %s nodes, with %s interpolation.", shape, optimum.Scheme.Interpolation))
	if settings.Accuracy > 0 { // the recursion runs on one grid: take the one that reached it
		settings.Accuracy = 0
		settings.Interpolation = optimum.Scheme.Interpolation
		settings.Refine = optimum.Scheme.Refine
		settings.Points = slices.Max(table.Grid.Shape())
	}
	if p.Horizon == 0 {
		if err := c.runAll(ctx, p, settings, study.sequences(settings), optimum, f); err != nil {
			return nil, err
		}
	}
	c.noteFailedPremises()
	f.add(c.all()...)
	f.Checks = slices.Insert(f.Checks, len(f.Checks)-len(c.custom)-1, audit.Checks...)
	f.markUndecided(optimum)
	return f, nil
}

// withStudyPoints sets the number of nodes where the problem does not. It is lower than a solve's default, since value
// iteration makes hundreds of improvements where a solve makes a few.
func withStudyPoints(states []solver.State) []solver.State {
	states = slices.Clone(states)
	for d, s := range states {
		if s.Points == 0 && s.Values == nil {
			states[d].Points = [solver.MaxStates]int{401, 61, 21, 11, 9, 7, 5, 5}[len(states)-1]
			if s.Edge == grid.Wrap {
				states[d].Points--
			}
		}
	}
	return states
}

func (s Study) sequences(settings solver.Settings) [][]int {
	if len(s.Sequences) > 0 {
		return s.Sequences
	}
	all := [][]int{{0}, {2, 3, 3, 0, 1, 1, 2, 2, 1, 3}, {solver.Unlimited}}
	if len(settings.Sweeps) > 0 {
		all = slices.DeleteFunc(all, func(sweeps []int) bool { return slices.Equal(sweeps, settings.Sweeps) })
		all = slices.Insert(all, 0, settings.Sweeps)
	}
	return all
}

// claims holds a test for each claim. All runs add to the same ones.
type claims struct {
	plant, equilibrium, equilibriumLaw, cost *claimTest // Assumptions 1 to 4
	sweeps, improvements, positive           *claimTest
	evaluation, admissible, hjb, limit       *claimTest
	initialLaw, start, recursion             *claimTest

	lawsLeftOut int // of Corollary 1's rollouts

	checks []Check
	custom []*claimTest // one for each of checks
}

func newClaims(checks []Check) *claims {
	c := &claims{
		plant:          newClaimTest("assumption-1", "the plant is controllable on the range, and Lipschitz continuous", "Lipschitz constant of F in x"),
		equilibrium:    newClaimTest("assumption-2", "the equilibrium is a fixed point: F(0, 0) = 0", "|F(0, 0)|"),
		equilibriumLaw: newClaimTest("assumption-3", "every law is zero there: v_i(0) = 0", "|v_i(0)|"),
		cost:           newClaimTest("assumption-4", "the cost is continuous and positive definite", "−U away from the equilibrium"),
		sweeps:         newClaimTest("theorem-1-eq-16", "no evaluation sweep raises the value (16)", "V_{i,j+1} − V_{i,j}"),
		improvements:   newClaimTest("theorem-1-eq-17", "no iterate exceeds one of the law before (17)", "V_{i+1,j'} − V_{i,j}"),
		positive:       newClaimTest("lemma-1", "every iterate is positive definite", "−V_{i,j} away from the equilibrium"),
		evaluation:     newClaimTest("theorem-2", "unlimited sweeps converge to the value of their law (32)", "|U + V_{i,∞}(F) − V_{i,∞}|"),
		admissible:     newClaimTest("corollary-1", "every law v_i brings the true plant to rest, with V_i falling on the way", "V_i(x_{k+1}) − V_i(x_k)"),
		hjb:            newClaimTest("theorem-3-hjb", "the iterates converge to a solution of the HJB equation (4)", "|min U + V_∞(F) − V_∞|"),
		limit:          newClaimTest("theorem-3-limit", "that limit is J*, whatever the sequence N_i (38)", "|V_∞ − J*|"),
		initialLaw:     newClaimTest("lemma-4", "the sweeps of Algorithm 1 under v_0 converge (64)", "value left when a run of v_0 ends"),
		start:          newClaimTest("theorem-4-eq-67", "the start satisfies (67), from which (16) and (17) follow", "V_{1,0} − Ψ"),
		recursion:      newClaimTest("dare-iterates", "every iterate equals that of the exact matrix recursion", "|V_{i,j} − x'P_{i,j}x|"),
		checks:         checks,
	}
	for _, check := range checks {
		c.custom = append(c.custom, newClaimTest(check.Name, check.Claim, "excess"))
	}
	return c
}

func (c *claims) all() []*claimTest {
	return append([]*claimTest{
		c.plant, c.equilibrium, c.equilibriumLaw, c.cost, c.sweeps, c.improvements, c.positive,
		c.evaluation, c.admissible, c.hjb, c.limit, c.initialLaw, c.start, c.recursion,
	}, c.custom...)
}

// skipInapplicable skips the claims that do not apply to this kind of problem.
func (c *claims) skipInapplicable(p *solver.Problem) {
	regulatorOnly := []*claimTest{c.plant, c.equilibrium, c.equilibriumLaw, c.cost, c.positive}
	switch {
	case p.Horizon > 0:
		skip("A finite horizon is solved backwards in one pass, so there is no iteration for the paper's claims to be about.", c.all()...)
	case p.Gamma() < 1:
		skip("With a discount the cost is finite without the plant coming to rest, so this is neither needed nor promised.", append(regulatorOnly, c.admissible)...)
	case p.Goal != nil:
		skip("Runs end at the goal, not at an equilibrium.", regulatorOnly...)
	}
	if len(p.Noises) > 0 {
		skip("Under noise V_i falls only in expectation, which is what (16) tests.", c.admissible)
	}
}

// applies reports whether a claim has not been skipped.
func (t *claimTest) applies() bool { return t.Status != NotApplicable || t.Detail == "" }

func (c *claims) checkAssumptions(p *solver.Problem, s *solver.Solution, table *solver.Table) {
	if p.IsRegulator() {
		d := newDomain(p, s)
		d.checkPlant(c.plant, table)
		d.checkEquilibrium(c.equilibrium)
		d.checkCost(c.cost)
	}
}

// withoutSolution returns the failed assumption that explains why p could not be solved, or else that error.
func (c *claims) withoutSolution(p *solver.Problem, err error) (*Findings, error) {
	if _, refused := errors.AsType[*solver.ProblemError](err); !refused && !errors.Is(err, solver.ErrNotConverged) {
		return nil, err
	}
	c.checkAssumptions(p, nil, nil)
	if c.equilibrium.Status != Violated && c.cost.Status != Violated {
		return nil, err
	}
	skip("The problem cannot be solved: "+err.Error()+".", c.all()...)
	f := &Findings{}
	f.add(c.all()...)
	return f, nil
}

func (c *claims) runAll(ctx context.Context, p solver.Problem, settings solver.Settings, sequences [][]int, optimum *solver.Solution, f *Findings) error {
	m := newRecursionModel(&p, c.recursion)
	for number, sweeps := range sequences {
		run := &monitor{claims: c, ctx: ctx, settings: settings, optimum: optimum, first: number == 0}
		run.settings.Sweeps = sweeps
		if m != nil {
			run.exact = &recursion{model: m, claimTest: c.recursion}
		}
		note, err := run.solve(p)
		if err != nil {
			return err
		}
		f.Notes = append(f.Notes, fmt.Sprintf("N = %s: %s.", sequenceText(sweeps), note))
		if run.I == 0 { // every run has the same start
			skip("The recursion did not get past its start.", c.all()...)
			return nil
		}
	}
	if c.lawsLeftOut > 0 {
		c.admissible.notef("The runs are long, so %d of the later laws were left out.", c.lawsLeftOut)
	}
	skip("No sequence has unlimited sweeps.", c.evaluation)
	skip("No sequence has evaluation sweeps.", c.sweeps)
	skip("The runs were stopped by max_iterations.", c.hjb, c.limit)
	if m != nil && c.recursion.Status == NotApplicable {
		if err := m.runFromQuadratic(ctx, settings, optimum, c.recursion); err != nil {
			return err
		}
	}
	skip("Nothing was measured: no iterate, or no node with a finite value, is of this kind.", c.all()...)
	return nil
}

// noteFailedPremises marks each violated conclusion whose premise fails too, since it is then no counterexample.
func (c *claims) noteFailedPremises() {
	failed := func(premises ...*claimTest) *claimTest {
		if i := slices.IndexFunc(premises, func(t *claimTest) bool { return t.Status == Violated }); i >= 0 {
			return premises[i]
		}
		return nil
	}
	badStart := failed(c.initialLaw, c.start)
	badProblem := failed(c.equilibrium, c.cost, c.equilibriumLaw, c.plant)
	either := cmp.Or(failed(c.equilibrium, c.cost), badStart, badProblem)
	for conclusion, premise := range map[*claimTest]*claimTest{
		c.sweeps: badStart, c.improvements: badStart, c.positive: badProblem, c.initialLaw: failed(c.equilibrium, c.cost),
		c.evaluation: either, c.admissible: either, c.hjb: either, c.limit: either,
	} {
		if conclusion.Status == Violated && premise != nil {
			conclusion.notef("This is no counterexample: its premise %s fails.", premise.Name)
		}
	}
}
