package verify

import (
	"context"
	"slices"

	"example.org/costogo/solver"
)

// TableCandidate makes a candidate of step k, or of [EveryStep], of another solution, with the same states and controls. It is graded at
// its own nodes. In closed loop, lookahead gives its law between them, if that is the law that it stores. If it is
// not, as in a table that was edited or has not converged, the stored law is interpolated.
func TableCandidate(s *solver.Solution, k int) (Candidate, error) {
	if err := s.Validate(); err != nil {
		return Candidate{}, err
	}
	c := Candidate{List: &List{Len: s.Range.Len(), Rows: func(rows []int) (*Answers, error) { return nodeAnswers(s, k, rows) }}}
	if k == EveryStep {
		c.List = everyStep(s)
	} else if err := checkGradedStep(s, k); err != nil {
		return Candidate{}, err
	}
	if !s.Converged {
		c.Notes = append(c.Notes, "The candidate's table has not converged.")
	}
	if s.Problem.Next == nil {
		return c, nil
	}
	audit := &Findings{}
	if err := audit.checkBellman(context.Background(), s); err != nil {
		return Candidate{}, err
	}
	c.Value = func(k int, states [][]float64) ([]float64, error) { return valuesAnywhere(s, k, states) }
	c.Law = func(k int, states [][]float64) ([][]float64, error) {
		_, controls, err := s.Lookahead(k, states)
		return controls, err
	}
	if !audit.Passed() {
		c.Law = storedLaw(s)
		c.Notes = append(c.Notes, "The candidate's table does not solve its own Bellman equation, so its closed loop interpolates the law that it stores.")
	}
	return c, nil
}

// everyStep lists the nodes of the range at one step after another.
func everyStep(s *solver.Solution) *List {
	count := s.Range.Len()
	return &List{Len: s.Steps() * count, Step: func(row int) int { return row / count }, Rows: func(rows []int) (*Answers, error) {
		all := &Answers{}
		for len(rows) > 0 {
			k := rows[0] / count
			nodes := []int(nil)
			for ; len(rows) > 0 && rows[0]/count == k; rows = rows[1:] {
				nodes, all.Steps = append(nodes, rows[0]%count), append(all.Steps, k)
			}
			a, err := nodeAnswers(s, k, nodes)
			if err != nil {
				return nil, err
			}
			all.States = append(all.States, a.States...)
			all.Values = append(all.Values, a.Values...)
			all.Controls = append(all.Controls, a.Controls...)
		}
		return all, nil
	}}
}

// nodeAnswers returns the table at those nodes of the range.
func nodeAnswers(s *solver.Solution, k int, nodes []int) (*Answers, error) {
	g := s.Grid()
	a := &Answers{Values: make([]float64, len(nodes)), Controls: newRows(len(nodes), len(s.Problem.Controls))}
	a.States = statesAt(g, nodes)
	if len(nodes) == 0 {
		return a, nil
	}
	least, most := slices.Min(nodes), slices.Max(nodes)
	for first, w := range s.Range.Blocks(partRows) {
		end := first + w.Len()
		if end <= least || first > most {
			continue
		}
		t, err := s.Tables.Read(k, w)
		if err != nil {
			return nil, err
		}
		for i, node := range nodes {
			if node >= first && node < end {
				a.Values[i] = t.Value[node-first]
				for j, u := range t.Policy {
					a.Controls[i][j] = u[node-first]
				}
			}
		}
	}
	return a, nil
}

// storedLaw interpolates the stored law. A state outside the working box is clamped to it.
func storedLaw(s *solver.Solution) Law {
	bare := &solver.Solution{Problem: s.Problem, Box: s.Box, Range: s.Range, Tables: s.Tables, Scheme: s.Scheme, Report: s.Report}
	bare.Problem.Next = nil // without a plant, Eval reads the stored law
	return func(k int, states [][]float64) ([][]float64, error) {
		inside := make([][]float64, len(states))
		for i, x := range states {
			inside[i], _ = intoBox(s, x)
		}
		estimates, err := bare.Eval(k, inside)
		controls := make([][]float64, len(estimates))
		for i, e := range estimates {
			controls[i] = e.Control
		}
		return controls, err
	}
}
