package result

import (
	"fmt"
	"io"
	"iter"
	"slices"

	"example.org/costogo/solver"
	"example.org/costogo/verify/candidate"
)

// WritePoints writes states, with the formulas in inputs evaluated at each, as JSON or CSV.
func WritePoints(out io.Writer, p *solver.Problem, parts iter.Seq[[][]float64], inputs []string, asJSON bool) error {
	inputsAt, err := candidate.Inputs(p, inputs)
	if err != nil {
		return err
	}
	if inputs != nil { // a formula that fails does so before anything is printed
		for states := range parts {
			if _, err := inputsAt(states); err != nil {
				return err
			}
		}
	}
	inputsOf := func(states [][]float64) [][]float64 {
		rows, _ := inputsAt(states)
		return rows
	}
	names := StateNames(p)
	if asJSON {
		return WriteJSON(out, struct {
			Names  []string            `json:"names"`
			States jsonList[[]float64] `json:"states"`
			Inputs jsonList[[]float64] `json:"inputs"`
		}{names, jsonList[[]float64](flattened(parts)), jsonList[[]float64](flattened(mapped(parts, inputsOf)))})
	}
	for j := range inputs {
		names = append(names, fmt.Sprint("input", j+1))
	}
	return candidate.StreamCSV(out, names, flattened(mapped(parts, func(states [][]float64) [][]float64 {
		if inputs != nil {
			for i, extra := range inputsOf(states) {
				states[i] = slices.Concat(states[i], extra)
			}
		}
		return states
	})))
}
