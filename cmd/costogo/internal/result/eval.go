package result

import (
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.org/costogo/solver"
	"example.org/costogo/verify/candidate"
)

// An Answer is the estimate of a table at a state and a step K.
type Answer struct {
	State []float64
	K     int
	solver.Estimate
}

// WriteAnswersJSON writes the result of eval as a JSON list.
func WriteAnswersJSON(out io.Writer, s *solver.Solution, answers iter.Seq[Answer]) error {
	type answerJSON struct {
		State     []float64 `json:"state"`
		K         *int      `json:"k,omitzero"`
		Value     float64   `json:"value"`
		Control   []float64 `json:"control"`
		Error     float64   `json:"error"`
		Status    []string  `json:"status"`
		Converged bool      `json:"converged"`
	}
	return WriteJSON(out, jsonList[answerJSON](mapped(answers, func(a Answer) answerJSON {
		return answerJSON{a.State, stepOrNil(&s.Problem, a.K), a.Value, a.Control, a.Error, statusNames(a.Status), s.Converged}
	})))
}

// WriteAnswersCSV writes the result of eval as CSV.
func WriteAnswersCSV(out io.Writer, p *solver.Problem, answers iter.Seq[Answer]) error {
	return candidate.StreamCSV(out, answerHeader(p), mapped(answers, func(a Answer) []float64 {
		return withStep(p, slices.Concat(a.State, []float64{a.Value, a.Error}, a.Control), float64(a.K))
	}))
}

func answerHeader(p *solver.Problem) []string {
	return withStep(p, slices.Concat(StateNames(p), []string{"value", "error"}, controlNames(p)), "k")
}

// PrintAnswers writes the result of eval as text.
func PrintAnswers(out io.Writer, p *solver.Problem, answers iter.Seq[Answer]) error {
	return writeColumns(out, answerHeader(p), mapped(answers, func(a Answer) (cells []string) {
		for _, x := range a.State {
			cells = append(cells, FormatNumber(x))
		}
		cells = append(cells, FormatWithin(a.Value, a.Error), FormatBar(a.Error))
		for j, u := range a.Control {
			cells = append(cells, formatControl(u, p.Controls[j]))
		}
		cells = withStep(p, cells, strconv.Itoa(a.K))
		if names := statusNames(a.Status); names != nil {
			cells[len(cells)-1] += fmt.Sprintf("  (%s)", strings.ReplaceAll(strings.Join(names, ", "), "_", " "))
		}
		return cells
	}))
}

// formatControl gives a continuous control few digits: it has no error bar, and is less well known than the value.
func formatControl(u float64, c solver.Control) string {
	switch {
	case math.IsNaN(u):
		return "none"
	case len(c.Values) > 0:
		return FormatNumber(u)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(u, 'e', 3, 64), 64)
	return FormatNumber(rounded)
}

func statusNames(flags solver.Status) []string {
	var names []string
	for _, status := range statuses {
		if flags&status.flag != 0 {
			names = append(names, status.name)
		}
	}
	return names
}
