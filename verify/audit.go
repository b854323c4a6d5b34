package verify

import (
	"context"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// Audit checks a finished solution against its plant: the Bellman equation at every node,
// the Riccati solution where there is one, and the true cost of the closed loop.
func Audit(ctx context.Context, s *solver.Solution) (*Findings, error) {
	if err := checkPlant(s); err != nil {
		return nil, err
	}
	f := &Findings{}
	if err := f.checkBellman(ctx, s); err != nil {
		return nil, err
	}
	table, err := valuesAndStatus(s)
	if err != nil {
		return nil, err
	}
	if err := f.checkRiccati(ctx, s, table); err != nil {
		return nil, err
	}
	if err := f.checkRollouts(ctx, s, table); err != nil {
		return nil, err
	}
	f.markUndecided(s)
	return f, nil
}

// valuesAndStatus returns that much of the table over the range, at step 0. The rest is read a block at a time.
func valuesAndStatus(s *solver.Solution) (*solver.Table, error) {
	n := s.Range.Len()
	table := &solver.Table{Grid: s.Grid(), Value: make([]float64, n), Status: make([]solver.Status, n)}
	return table, s.Scan(0, s.Range, func(first int, _ grid.Window, t *solver.Table) error {
		copy(table.Value[first:], t.Value)
		copy(table.Status[first:], t.Status)
		return nil
	})
}

func (f *Findings) checkBellman(ctx context.Context, s *solver.Solution) error {
	residual := newTally("bellman-residual", "the table solves the Bellman equation (4) on its grid", "|min U + γV(F) − V|")
	policy := newTally("bellman-policy", "the stored law reaches that minimum (5)", "|U + γV(F) − V| under the law")
	floor := rounding * s.Largest
	if s.Converged {
		floor += 2 * s.Residual
	}
	for k := range s.Steps() {
		residual.step, policy.step = k, k
		largest := 0.0 // the box, or a later step, may hold far larger values
		err := s.Scan(k, s.Box.Whole(), func(_ int, _ grid.Window, t *solver.Table) error {
			largest = max(largest, t.Largest())
			return nil
		})
		if err != nil {
			return err
		}
		err = s.Scan(k, s.Box.Whole(), func(first int, _ grid.Window, t *solver.Table) error {
			b, floor := block{t, s.Box, first}, floor+1e-12*largest
			if err := measureResidual(ctx, residual, s, k, b, floor); err != nil {
				return err
			}
			return measureEvaluation(ctx, policy, s, k, b, floor)
		})
		if err != nil {
			return err
		}
	}
	if residual.Status == Violated && !s.Converged {
		residual.notef("The table is marked as not converged.")
	}
	skip(noPlainNode, residual, policy)
	f.add(residual, policy)
	return nil
}

// barMargin is the multiple of its error bar by which a value must be off to count as a violation.
// The bar is an estimate, which a sound table may overstep a little at a few of its many nodes.
const barMargin = 2

// noteBeyondBar reports every overstep of the bar, whether or not it is a violation.
func (t *tally) noteBeyondBar(count, of int) {
	if count > 0 {
		t.notef("At %d of %d nodes the table is further from J* than its error bar says.", count, of)
	}
}

const noPlainNode = "No node outside the goal has a finite value."

func (f *Findings) markUndecided(s *solver.Solution) {
	missed := slices.ContainsFunc(f.Checks, func(c Finding) bool { return c.Status == WithinGridError && math.IsInf(c.Allowed, 1) })
	if missed && !f.Undecided && math.IsInf(s.Error.Total, 1) {
		f.Undecided = true
		f.Notes = append(f.Notes, "The table has no error bar, so a claim that it misses cannot be judged. "+s.Error.Advice)
	}
}

// A block is a table of consecutive nodes of a grid, from the one with the number first.
type block struct {
	*solver.Table
	of    grid.Grid
	first int
}

func asBlock(t *solver.Table) block { return block{t, t.Grid, 0} }

// measureResidual compares each value of a block with a fresh search of the controls. The stored
// control is among them: it may be one of v_0's, which lie between the control points.
func measureResidual(ctx context.Context, t *tally, s *solver.Solution, k int, b block, floor float64) error {
	// A refined search may settle on either side of a crease between two cubic cells.
	// That moves its result by a small part of the error of interpolation.
	creases := 0.0
	if s.Scheme.Refine {
		creases = 0.1
	}
	return measureBackup(ctx, t, b, floor, creases, func(states, controls [][]float64) ([]float64, error) {
		values, _, err := s.Lookahead(k, states)
		if err != nil {
			return nil, err
		}
		stored, err := s.Q(k, states, controls)
		for i, q := range stored {
			if sign(&s.Problem)*(q-values[i]) < 0 {
				values[i] = q
			}
		}
		return values, err
	})
}

// measureEvaluation compares each value of a block with one step under its stored law.
func measureEvaluation(ctx context.Context, t *tally, s *solver.Solution, k int, b block, floor float64) error {
	return measureBackup(ctx, t, b, floor, 0, func(states, controls [][]float64) ([]float64, error) { return s.Q(k, states, controls) })
}

// measureBackup gives backup the states and the stored controls, and lets the grid explain that share of each node's error bar.
func measureBackup(ctx context.Context, t *tally, b block, floor, share float64, backup func(states, controls [][]float64) ([]float64, error)) error {
	for from, states := range blocks(b.Grid) {
		if err := ctx.Err(); err != nil {
			return err
		}
		values, err := backup(states, policyAt(b.Table, from, len(states)))
		if err != nil {
			return err
		}
		for i, backed := range values {
			stored, node := b.Value[from+i], from+i
			if b.Status != nil && b.Status[node]&solver.AtGoal != 0 || math.IsInf(stored, 0) && stored == backed {
				continue
			}
			r := reading{excess: math.Abs(backed - stored), floor: floor}
			if share > 0 && b.Error != nil && !math.IsInf(b.Error[node], 1) {
				r.grid = share * b.Error[node]
			}
			if math.IsNaN(r.excess) {
				r.excess = math.Inf(1)
			}
			t.atNode(b.of, b.first+node, r)
		}
	}
	return nil
}
