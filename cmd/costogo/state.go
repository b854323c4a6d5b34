package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/solver"
	"example.org/costogo/verify/candidate"
)

// pointFlags name the states that a command is asked about, and their steps.
type pointFlags struct {
	typed []string
	file  string
	step  int
}

// gather returns the states that were typed and then those in the file, each with its step. It checks them all against
// the table first, so that no command prints a partial result.
func (f *pointFlags) gather(cmd *cobra.Command, s *solver.Solution) (states [][]float64, steps []int, err error) {
	states, err = parseStates(f.typed, &s.Problem)
	if err != nil {
		return nil, nil, err
	}
	steps = slices.Repeat([]int{f.step}, len(states))
	if f.file != "" {
		read, own, err := candidate.ReadPoints(f.file, &s.Problem, !cmd.Flags().Changed("step"))
		if err != nil {
			return nil, nil, err
		}
		if i := slices.IndexFunc(own, func(k int) bool { return k != f.step }); i >= 0 && cmd.Flags().Changed("step") {
			return nil, nil, fmt.Errorf("--step is %d, but row %d of %s has the step %d: leave out the flag, or the column", f.step, i+1, f.file, own[i])
		}
		if own == nil {
			own = slices.Repeat([]int{f.step}, len(read))
		}
		states = slices.Insert(read, 0, states...)
		steps = slices.Insert(own, 0, steps...)
	}
	for i, x := range states {
		if steps[i] < 0 || steps[i] >= s.Steps() || !s.Box.Contains(x) {
			if _, err := s.Values(steps[i], [][]float64{x}); err != nil { // it says why
				return nil, nil, err
			}
		}
	}
	return states, steps, nil
}

func parseStates(texts []string, p *solver.Problem) (states [][]float64, err error) {
	states = make([][]float64, len(texts))
	for i, text := range texts {
		states[i], err = parseState(text, p)
		if err != nil {
			return nil, err
		}
	}
	return states, nil
}

// parseState reads a state of p typed as 1,-1, or as it is printed: (1, -1).
func parseState(text string, p *solver.Problem) ([]float64, error) {
	words := strings.Split(strings.Trim(text, "()[] \t"), ",")
	if len(words) != len(p.States) {
		return nil, fmt.Errorf("%q is not a state: give one number for each of %s, with commas between",
			text, strings.Join(result.StateNames(p), ", "))
	}
	x := make([]float64, len(words))
	for d, word := range words {
		var err error
		x[d], err = parseNumber(word)
		if err != nil {
			return nil, fmt.Errorf("%s in the state %q: %w", p.States[d].Name, text, err)
		}
	}
	return x, nil
}

// parseNumber reads a finite number, whose minus sign may have been pasted from a paper.
func parseNumber(text string) (float64, error) {
	text = strings.TrimSpace(text)
	x, err := strconv.ParseFloat(strings.ReplaceAll(text, "−", "-"), 64)
	if err != nil || !isFinite(x) {
		return 0, fmt.Errorf("%q is not a finite number", text)
	}
	return x, nil
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
