package result

import (
	"fmt"
	"io"
	"iter"
	"strings"
	"text/tabwriter"

	"example.org/costogo/solver"
)

// StateNames returns the names of the states, in order.
func StateNames(p *solver.Problem) []string {
	names := make([]string, len(p.States))
	for d, s := range p.States {
		names[d] = s.Name
	}
	return names
}

func controlNames(p *solver.Problem) []string {
	names := make([]string, len(p.Controls))
	for j, c := range p.Controls {
		names[j] = c.Name
	}
	return names
}

// withStep adds the step, or its name, to the end of a row, if the problem has a horizon.
func withStep[T string | float64](p *solver.Problem, row []T, k T) []T {
	if p.Horizon > 0 {
		return append(row, k)
	}
	return row
}

func stepOrNil(p *solver.Problem, k int) *int {
	if p.Horizon > 0 {
		return &k
	}
	return nil
}

// NewColumns returns a writer that lines up the text between tabs.
func NewColumns(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

// writeColumns lines up a header and rows, some thousands at a time.
func writeColumns(out io.Writer, header []string, rows iter.Seq[[]string]) error {
	const aligned = 1 << 12
	w := NewColumns(out)
	count := 0
	fmt.Fprintln(w, strings.Join(header, "\t"))
	for row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
		count++
		if count%aligned == 0 {
			if err := w.Flush(); err != nil {
				return err
			}
		}
	}
	return w.Flush()
}
