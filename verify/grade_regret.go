package verify

import (
	"math"
	"slices"

	"example.org/costogo/solver"
)

// measureRegret finds Q*(x, π(x)) − V*(x) at the states of a batch.
func (g *grader) measureRegret(b *batch) error {
	p := &g.table.Problem
	if len(b.Controls) == 0 || p.Next == nil {
		return nil
	}
	controls := allowedControls(p, b.Controls)
	q, err := g.table.Q(b.k, b.States, controls)
	if err != nil {
		return err
	}
	successor, err := g.inspectSuccessors(b, controls)
	if err != nil {
		return err
	}
	for i, x := range b.States {
		regret, bar := plantOf(p).Sign()*(q[i]-b.reference[i].Value), b.reference[i].Error+successor[i].bar
		switch {
		case slices.ContainsFunc(b.Controls[i], math.IsNaN):
			regret, bar = math.Inf(1), 0
			if b.claimsInfeasible(i) && besideInfeasible(b.reference[i]) {
				continue
			}
		case successor[i].forbidden || slices.ContainsFunc(controls[i], math.IsNaN):
			regret, bar = math.Inf(1), 0
			if !g.refused {
				g.refused = true
				g.notef("The control %s at %s is not allowed: it breaks a limit, a constraint or a wall.", stateText(b.Controls[i]), stateText(x))
			}
		case successor[i].infeasible && g.table.Converged:
			regret, bar = math.Inf(1), 0
		case math.IsInf(successor[i].bar, 0) && regret <= b.reference[i].Error:
			// The control is optimal to within the table's bar, which therefore covers the undecided successor.
			bar = 2 * b.reference[i].Error
		case successor[i].outside || math.IsInf(regret, 0):
			// Outside the working box the value is extrapolated, so half the regret is added to the bar.
			bar += math.Abs(regret) / 2
		}
		g.sum(Regret).add(b.k, x, regret, bar)
	}
	return g.followListed(b, controls)
}

func (g *grader) finishRegret() error {
	switch {
	case g.sample.Controls == nil:
		g.reasons[Regret] = "the candidate gives no controls"
	case g.table.Problem.Next == nil:
		g.reasons[Regret] = solver.ErrNoPlant.Error()
	default:
		g.record(Regret, "the candidate gives no control at a feasible state")
		g.scoreListed()
	}
	return nil
}

// A successorInfo describes the successors of a state under a control.
type successorInfo struct {
	bar        float64 // their expected error bar, discounted
	forbidden  bool    // the step itself is not allowed
	infeasible bool    // one is infeasible, and more than a cell from the feasible set
	outside    bool    // one lies outside the working box
}

func (g *grader) inspectSuccessors(b *batch, controls [][]float64) ([]successorInfo, error) {
	s := g.table
	infos := make([]successorInfo, len(b.States))
	k := plantOf(&s.Problem).NextStep(b.k)
	return infos, forDraws(s, b.k, b.States, controls, func(transitions []solver.Transition, weight float64) error {
		var (
			next, infinite     [][]float64
			from, infiniteFrom []int
			growth             []float64
		)
		for i, t := range transitions {
			if !t.Feasible {
				infos[i].forbidden = true
			} else if !t.Done {
				y, r := intoBox(s, t.Next)
				next = append(next, y)
				from = append(from, i)
				growth = append(growth, r*r)
			}
		}
		estimates, err := g.estimates(k, next)
		for j, e := range estimates {
			successor := &infos[from[j]]
			successor.outside = successor.outside || growth[j] > 1
			if !math.IsInf(e.Value, 0) {
				successor.bar += weight * s.Problem.Gamma() * growth[j] * e.Error
			} else if growth[j] == 1 {
				infinite = append(infinite, next[j])
				infiniteFrom = append(infiniteFrom, from[j])
			}
		}
		if err != nil {
			return err
		}
		feasibilityKnown, err := g.feasibilityKnown(k, infinite)
		for j, known := range feasibilityKnown {
			infos[infiniteFrom[j]].infeasible = infos[infiniteFrom[j]].infeasible || known
		}
		return err
	})
}

// intoBox returns the state of the working box that is nearest to y, and the factor by which y overshoots the box.
func intoBox(s *solver.Solution, y []float64) ([]float64, float64) {
	r := 1.0
	for d, axis := range s.Box {
		if y[d] >= axis.Min() && y[d] <= axis.Max() || axis.Contains(y[d]) {
			continue
		}
		r = max(r, math.Abs(2*y[d]-axis.Min()-axis.Max())/(axis.Max()-axis.Min()))
		y = slices.Clone(y)
		y[d] = min(max(y[d], axis.Min()), axis.Max())
	}
	return y, r
}

// allowedControls snaps each control to the nearest allowed one, within snapTolerance. One that is further off becomes
// NaN, which is infeasible.
func allowedControls(p *solver.Problem, controls [][]float64) [][]float64 {
	all := slices.Concat(controls...)
	m := len(p.Controls)
	for j, c := range p.Controls {
		size := 0.0
		for _, u := range append([]float64{c.Min, c.Max}, c.Values...) {
			if !math.IsInf(u, 0) {
				size = max(size, math.Abs(u))
			}
		}
		for i := j; i < len(all); i += m {
			nearest := c.Nearest(all[i])
			if !(math.Abs(nearest-all[i]) <= snapTolerance*size) {
				nearest = math.NaN()
			}
			all[i] = nearest
		}
	}
	return slices.Collect(slices.Chunk(all, m))
}
