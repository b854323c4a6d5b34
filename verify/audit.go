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

// valuesAndStatus returns the values and status flags over the range, at step 0.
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
	residual := newClaimTest("bellman-residual", "the table solves the Bellman equation (4) on its grid", "|min U + γV(F) − V|")
	policy := newClaimTest("bellman-policy", "the stored law reaches that minimum (5)", "|U + γV(F) − V| under the law")
	tolerance := defaultTolerance * s.Largest
	if s.Converged {
		tolerance += 2 * s.Residual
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
			b := block{t, s.Box, first}
			tolerance := tolerance + 1e-12*largest
			if err := measureResidual(ctx, residual, s, k, b, tolerance); err != nil {
				return err
			}
			return measureEvaluation(ctx, policy, s, k, b, tolerance)
		})
		if err != nil {
			return err
		}
	}
	if residual.Status == Violated && !s.Converged {
		residual.notef("The table is marked as not converged.")
	}
	skip(noTestableNode, residual, policy)
	f.add(residual, policy)
	return nil
}

// barFactor is the multiple of its error bar by which a value must be off to count as a violation. The bar is an
// estimate, which a correct table may slightly exceed at a few nodes.
const barFactor = 2

// noteBeyondBar reports how many nodes exceed their error bar, whether or not that is a violation.
func (t *claimTest) noteBeyondBar(count, of int) {
	if count > 0 {
		t.notef("At %d of %d nodes the table is further from J* than its error bar says.", count, of)
	}
}

const noTestableNode = "No node outside the goal has a finite value."

func (f *Findings) markUndecided(s *solver.Solution) {
	missed := slices.ContainsFunc(f.Checks, func(c Finding) bool { return c.Status == WithinGridError && math.IsInf(c.Allowed, 1) })
	if missed && !f.Undecided && math.IsInf(s.Error.Total, 1) {
		f.Undecided = true
		f.Notes = append(f.Notes, "The table has no error bar, so a claim that fails on it cannot be judged. "+s.Error.Advice)
	}
}

// A block is a table of consecutive nodes of a grid, starting at node first.
type block struct {
	*solver.Table
	of    grid.Grid
	first int
}

func asBlock(t *solver.Table) block { return block{t, t.Grid, 0} }

// measureResidual measures |TV − V| on a block. The minimum includes the stored control, which may come from v_0 and
// lie between the control points.
func measureResidual(ctx context.Context, t *claimTest, s *solver.Solution, k int, b block, tolerance float64) error {
	// The cubic interpolant has kinks between cells, and a refined argmin may stop on either side of one. That changes the
	// minimum by a small fraction of the interpolation error.
	kinkFraction := 0.0
	if s.Scheme.Refine {
		kinkFraction = 0.1
	}
	return measureBackup(ctx, t, b, tolerance, kinkFraction, func(states, controls [][]float64) ([]float64, error) {
		values, _, err := s.Lookahead(k, states)
		if err != nil {
			return nil, err
		}
		stored, err := s.Q(k, states, controls)
		for i, q := range stored {
			if plantOf(&s.Problem).Sign()*(q-values[i]) < 0 {
				values[i] = q
			}
		}
		return values, err
	})
}

// measureEvaluation measures |T_μV − V| on a block, for its stored law μ.
func measureEvaluation(ctx context.Context, t *claimTest, s *solver.Solution, k int, b block, tolerance float64) error {
	return measureBackup(ctx, t, b, tolerance, 0, func(states, controls [][]float64) ([]float64, error) { return s.Q(k, states, controls) })
}

// measureBackup measures |backup − V| at each node. That fraction of the node's error bar counts as grid error.
func measureBackup(ctx context.Context, t *claimTest, b block, tolerance, fraction float64, backup func(states, controls [][]float64) ([]float64, error)) error {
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
			r := measurement{excess: math.Abs(backed - stored), tolerance: tolerance}
			if fraction > 0 && b.Error != nil && !math.IsInf(b.Error[node], 1) {
				r.gridError = fraction * b.Error[node]
			}
			if math.IsNaN(r.excess) {
				r.excess = math.Inf(1)
			}
			t.atNode(b.of, b.first+node, r)
		}
	}
	return nil
}
