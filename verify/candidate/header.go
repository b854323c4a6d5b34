package candidate

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// headerSearch is the number of lines, blank ones and comments aside, within which the header must come.
const headerSearch = 100

var delimiters = []rune{',', ';', '\t', '|', ' '}

// A header says how the rows of a text are laid out.
type header struct {
	names     []string
	states    []int // the columns that are required
	delimiter rune  // of the rows
	line      int   // the number of lines before them
}

// readTop reads the lines that may hold the header, and one more.
func readTop(text *bufio.Reader) (lines []string, err error) {
	for seen := 0; seen <= headerSearch; {
		line, err := text.ReadString('\n')
		if line != "" {
			lines = append(lines, line)
		}
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		if !isBlank(line) && line[0] != '#' {
			seen++
		}
	}
	return lines, nil
}

func isBlank(line string) bool { return strings.Trim(line, ",;| \t\n\"") == "" }

// findHeader finds the line that names the columns. A title or a comment may name the states too, so it takes a line
// that the first row fits, preferring one that is not a comment, and otherwise the last.
func findHeader(lines, required []string, bare bool) (header, error) {
	var pending, all []header // the lines that name the states: since the last that was no comment, and all
	rule := len(lines)        // the first line of # alone: if no header follows, it is a row
	for i, line := range lines {
		if isBlank(line) {
			continue
		}
		var fitting []header
		for _, h := range pending {
			if h, fits := h.fittedTo(line); fits {
				fitting = append(fitting, h)
			}
		}
		if fitting != nil {
			h := fitting[len(fitting)-1]
			if lines[fitting[0].line-1][0] != '#' {
				h = fitting[0]
			}
			// Where files were joined, the header comes again, and what lies between is rows too.
			h.line = all[slices.IndexFunc(all, func(earlier header) bool { return slices.Equal(earlier.names, h.names) })].line
			return h, h.checkAbove(lines)
		}
		named := headersIn(line, i+1, required, bare)
		if h, fits := newHeader(required, required, ',', min(i, rule)).fittedTo(line); bare && fits && named == nil {
			if !isRule(line) {
				return h, cmp.Or(h.checkNotNumbered(line, i+1), h.checkNotNamedAbove(lines[:i]))
			}
			rule = h.line
		}
		if line[0] != '#' {
			pending, bare = nil, false
		}
		pending, all = append(pending, named...), append(all, named...)
	}
	if all == nil {
		return header{}, explainNoHeader(lines, required)
	}
	h := all[len(all)-1] // no row fits, and reading them will say why
	if i := slices.IndexFunc(all, func(earlier header) bool { return slices.Equal(earlier.names, h.names) }); i >= 0 {
		h = all[i]
	}
	return h, h.checkAbove(lines)
}

func newHeader(names, required []string, delimiter rune, line int) header {
	h := header{names: names, delimiter: delimiter, line: line}
	for _, name := range required {
		j, _ := match(names, name, required)
		if j < 0 { // a doubled or missing name is reported when it is used
			j = slices.IndexFunc(names, func(field string) bool { return alike(field, name) })
		}
		h.states = append(h.states, j)
	}
	return h
}

// headersIn parses a line as a header, which must have all the names required. If numbered is set, it also accepts
// pandas' default header with an index: a blank, 0, 1, …
func headersIn(line string, number int, required []string, numbered bool) []header {
	for _, delimiter := range delimiters {
		names := headerFields(line, delimiter)
		if numbered && len(names) == len(required)+1 && names[0] == "" && countsUp(names[1:]) {
			names = append([]string{""}, required...)
		}
		if h := newHeader(names, required, delimiter, number); !slices.Contains(h.states, -1) {
			return []header{h}
		}
	}
	return nil
}

func countsUp(fields []string) bool {
	for j, field := range fields {
		if field != strconv.Itoa(j) {
			return false
		}
	}
	return true
}

// fittedTo returns the header with the delimiter under which a line is one of its rows. That may differ from the
// header's own: numpy.savetxt writes any header, and then separates the numbers by spaces.
func (h header) fittedTo(line string) (header, bool) {
	first := h.delimiter
	if len(h.names) == 1 {
		first = '\t' // a comma in a lone column is a decimal mark
	}
	for _, h.delimiter = range slices.Concat([]rune{first}, delimiters) {
		fields := trimBlanks(split(line, h.delimiter), len(h.names))
		if len(fields) == len(h.names) && h.countCells(fields) == len(h.states) {
			return h, true
		}
	}
	return h, false
}

// checkAbove refuses a row above the header, as from a sort that moved it.
func (h header) checkAbove(lines []string) error {
	for i, line := range lines[:h.line-1] {
		if fields := trimBlanks(split(line, h.delimiter), len(h.names)); len(fields) == len(h.names) && h.countCells(fields) == len(h.states) && !isRule(line) {
			return fmt.Errorf("line %d is shaped like a row, but stands above the header in line %d: move it, or remove it", i+1, h.line)
		}
	}
	return nil
}

// isRule reports whether a line has only #. It may belong to a title, or be a spreadsheet's column that was too narrow
// for its number.
func isRule(line string) bool { return strings.Trim(line, "# \n") == "" }

// checkNotNamedAbove refuses to take columns by their order if the comment just above them has a name for each, as numpy.savetxt writes it.
func (h header) checkNotNamedAbove(above []string) error {
	for _, delimiter := range delimiters {
		if len(above) == 0 || len(h.names) == 1 || delimiter == ' ' && h.delimiter != ' ' {
			continue
		}
		if names := headerFields(above[len(above)-1], delimiter); len(names) == len(h.names) {
			return fmt.Errorf("line %d seems to name the columns %s, but the states are %s: give it those names, in the columns' order",
				len(above), listed(names), listed(h.names))
		}
	}
	return nil
}

// checkNotNumbered refuses a first row that is also the header which pandas gives to columns without names.
func (h header) checkNotNumbered(line string, number int) error {
	if fields := headerFields(line, h.delimiter); countsUp(fields) {
		return fmt.Errorf("line %d, %s, could be a state, or the header that pandas gives to columns without names: "+
			"begin the file with a line that names the columns, %s, in its place or above it", number, excerpt(strings.TrimSpace(line)), listed(h.names))
	}
	return nil
}

// isReorderedBy reports whether a comment is the header again, with its names in another order.
func (h header) isReorderedBy(comment string) bool {
	return slices.ContainsFunc(delimiters, func(delimiter rune) bool {
		names := headerFields(comment, delimiter)
		return !slices.Equal(names, h.names) && slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(h.names)))
	})
}

// explainNoHeader names what the line that is most like a header lacks.
func explainNoHeader(lines, required []string) error {
	var nearest header
	var lacks []string
	for i, line := range lines {
		for _, delimiter := range delimiters {
			h := newHeader(headerFields(line, delimiter), required, delimiter, i+1)
			var missing []string
			for d, j := range h.states {
				if j < 0 {
					missing = append(missing, required[d])
				}
			}
			if !isBlank(line) && (lacks == nil || len(missing) < len(lacks) ||
				len(missing) == len(lacks) && h.line == nearest.line && len(h.names) > len(nearest.names)) {
				nearest, lacks = h, missing
			}
		}
	}
	switch {
	case lacks == nil:
		return errors.New("the file is empty")
	case allNumbers(nearest.names):
		return fmt.Errorf("there is no header: add a first line that names the columns, %s among them", listed(required))
	}
	return fmt.Errorf("no column is named %s; line %d has %s", listed(lacks), nearest.line, listed(nearest.names))
}

// split returns the fields of a line, or nil if its quotes do not close.
func split(line string, delimiter rune) []string {
	const longest = 256 * MaxColumns
	fields, err := newRecords(strings.NewReader(line[:min(len(line), longest)]), delimiter).Read()
	if err != nil {
		return nil
	}
	return fields
}

// headerFields splits a line into names. NumPy starts its header with "#", and [WriteCSV] may start a name with "'".
func headerFields(line string, delimiter rune) []string {
	fields := split(strings.TrimLeft(line, "#% "), delimiter)
	for j, field := range fields {
		fields[j] = strings.TrimPrefix(strings.TrimSpace(field), "'")
	}
	return trimBlanks(fields, 0)
}
