package verify

import (
	"math"
	"slices"

	"example.org/costogo/internal/backup"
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
	ahead, err := g.doubtAhead(b, controls)
	if err != nil {
		return err
	}
	for i, x := range b.States {
		regret, bar := sign(p)*(q[i]-b.truth[i].Value), b.truth[i].Error+ahead[i].bar
		switch {
		case slices.ContainsFunc(b.Controls[i], math.IsNaN):
			if regret, bar = math.Inf(1), 0; b.givesUp(i) && besideInfeasible(b.truth[i]) {
				continue
			}
		case ahead[i].forbidden || slices.ContainsFunc(controls[i], math.IsNaN):
			regret, bar = math.Inf(1), 0
			if !g.refused {
				g.refused = true
				g.notef("The control %s at %s is not allowed: it breaks a limit, a constraint or a wall.", stateText(b.Controls[i]), stateText(x))
			}
		case ahead[i].doomed && g.table.Converged:
			regret, bar = math.Inf(1), 0
		case math.IsInf(ahead[i].bar, 0) && regret <= b.truth[i].Error:
			// The table would take this step itself, so its own bar covers the undecided successor.
			bar = 2 * b.truth[i].Error
		case ahead[i].beyond || math.IsInf(regret, 0):
			// Past the box the value is continued by a rule, which is trusted within a factor of two.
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

// A prospect says how well the table knows the successors of a state under a control.
type prospect struct {
	bar       float64 // their expected error bar, discounted
	forbidden bool    // the step itself is not allowed
	doomed    bool    // one is surely infeasible
	beyond    bool    // one lies outside the working box
}

func (g *grader) doubtAhead(b *batch, controls [][]float64) ([]prospect, error) {
	s, prospects := g.table, make([]prospect, len(b.States))
	k := backup.NextStep(&s.Problem, b.k)
	return prospects, backup.Successors(s, b.k, b.States, controls, func(transitions []solver.Transition, weight float64) error {
		var (
			next, infinite [][]float64
			from, doubted  []int
			growth         []float64
		)
		for i, t := range transitions {
			if !t.Feasible {
				prospects[i].forbidden = true
			} else if !t.Done {
				y, r := intoBox(s, t.Next)
				next, from, growth = append(next, y), append(from, i), append(growth, r*r)
			}
		}
		estimates, err := g.estimates(k, next)
		for j, e := range estimates {
			ahead := &prospects[from[j]]
			ahead.beyond = ahead.beyond || growth[j] > 1
			if !math.IsInf(e.Value, 0) {
				ahead.bar += weight * s.Problem.Gamma() * growth[j] * e.Error
			} else if growth[j] == 1 {
				infinite, doubted = append(infinite, next[j]), append(doubted, from[j])
			}
		}
		if err != nil {
			return err
		}
		settled, err := g.settled(k, infinite)
		for j, surely := range settled {
			prospects[doubted[j]].doomed = prospects[doubted[j]].doomed || surely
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

// allowedControls returns the controls with those that rounding has taken past a limit, or off an
// allowed value, put back. One that is further off becomes NaN, which no plant accepts.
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
			nearest := backup.Nearest(c, all[i])
			if !(math.Abs(nearest-all[i]) <= misprint*size) {
				nearest = math.NaN()
			}
			all[i] = nearest
		}
	}
	return slices.Collect(slices.Chunk(all, m))
}
