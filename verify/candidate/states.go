package candidate

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// ReadStates reads a CSV file of states, and returns a row for each with its coordinates in the
// order of names. The file has a column for each name, in any order and among any others; or it
// has no header and just those columns. It may be saved in any of the ways that [Open] accepts.
func ReadStates(path string, names []string) ([][]float64, error) {
	a, err := readStatesFile(path, &mapping{states: names})
	return a.States, err
}

// ReadPoints is [ReadStates] for the states of a problem. Where that has a horizon, it also returns
// the step of each row, from a column k; steps is nil if there is none. If needsSteps
// is set, a column such as "time" in place of k is an error.
func ReadPoints(path string, p *solver.Problem, needsSteps bool) (states [][]float64, steps []int, err error) {
	m, err := newMapping(p, nil)
	if err != nil {
		return nil, nil, err
	}
	m.needsSteps = needsSteps
	a, err := readStatesFile(path, m)
	return a.States, a.Steps, err
}

func readStatesFile(path string, m *mapping) (verify.Answers, error) {
	if len(m.states) == 0 {
		return verify.Answers{}, errors.New("no state is named")
	}
	if info, err := os.Stat(path); err == nil && info.Size() > MaxBytes {
		return verify.Answers{}, fmt.Errorf("%s: %w", path, errTooLong)
	}
	file, err := os.Open(path)
	if err != nil {
		return verify.Answers{}, err
	}
	defer file.Close()
	r := bufio.NewReader(file)
	start, _ := r.Peek(sniffed) // a later read returns the same error
	var a verify.Answers
	err = refuseForeign(path, start)
	if err == nil && isBinary(start) {
		err = errors.New("this is not text: save the states as CSV")
	}
	if err == nil {
		a, err = m.readStates(r)
	}
	if err != nil {
		return verify.Answers{}, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

func (m *mapping) readStates(r io.Reader) (a verify.Answers, err error) {
	s, err := readCSV(r, m.states, true)
	if err != nil {
		return a, err
	}
	f := &frame{lookup: m.lookIn(s)}
	columns := make([][]float64, len(m.states))
	for d, name := range m.states {
		column, found, err := f.named(name)
		if err != nil {
			return a, err
		} else if !found {
			return a, fmt.Errorf("no column is named %q; there are %s", name, listed(s.names()))
		}
		f.like, columns[d] = column, column.data
	}
	if len(columns[0]) == 0 {
		return a, errors.New("there are no rows below the header")
	}
	steps, err := f.steps()
	for _, k := range steps {
		a.Steps = append(a.Steps, int(k))
	}
	a.States = rows(columns)
	return a, err
}

// WriteCSV writes a header and rows of numbers, which read back exactly. A name that a
// spreadsheet would take for a formula gets a leading apostrophe, so that it stays text.
func WriteCSV(w io.Writer, names []string, rows [][]float64) error {
	return StreamCSV(w, names, slices.Values(rows))
}

// StreamCSV is [WriteCSV] for rows that come one at a time.
func StreamCSV(w io.Writer, names []string, rows iter.Seq[[]float64]) error {
	if w == nil || rows == nil {
		return errors.New("the writer or the rows are nil")
	}
	out := csv.NewWriter(w)
	record := make([]string, len(names))
	for j, name := range names {
		record[j] = name
		if strings.IndexAny(strings.TrimSpace(name), "=+-@'") == 0 {
			record[j] = "'" + name
		}
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for row := range rows {
		if len(row) != len(names) {
			return fmt.Errorf("the row %v has %d numbers, for %d names", row, len(row), len(names))
		}
		for j, x := range row {
			record[j] = strconv.FormatFloat(x, 'g', -1, 64)
			if math.IsInf(x, 1) {
				record[j] = "Inf" // "+Inf" would be a formula
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
