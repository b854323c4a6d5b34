package candidate

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readCSV reads the columns of a delimited text, whose header has all the names
// required. If bare is set, a text of numbers alone is read as just those columns.
func readCSV(r io.Reader, required []string, bare bool) (sheet, error) {
	limited := &io.LimitedReader{R: r, N: MaxBytes + 1}
	text := bufio.NewReader(&newlines{Reader: transform.NewReader(limited, unicode.BOMOverride(transform.Nop))})
	top, err := readTop(text)
	if err != nil {
		return nil, err
	}
	h, err := findHeader(top, required, bare)
	if err != nil {
		return nil, err
	}
	if len(h.names) > MaxColumns {
		return nil, fmt.Errorf("line %d has %d columns; the limit is %d", h.line, len(h.names), MaxColumns)
	}
	columns, err := h.readRows(io.MultiReader(strings.NewReader(strings.Join(top[h.line:], "")), text))
	if limited.N == 0 {
		return nil, errTooLong
	} else if err != nil {
		return nil, err
	}
	mark := sharedMark(columns, h.delimiter)
	var s sheet
	for j, name := range h.names {
		if isIndex := j == 0 && columns[j].mark == 0; name == "" && columns[j].hasNumber && !isIndex { // as pandas writes it
			name = fmt.Sprint("column_", j+1)
		}
		if name != "" {
			s = append(s, entry{name: name, load: func() (array, error) { return columns[j].finish(mark) }})
		}
	}
	return s, nil
}

var errTooLong = fmt.Errorf("the text is longer than the limit of %d bytes: save fewer rows, or save arrays", MaxBytes)

// newlines turns CR and CRLF into LF.
type newlines struct {
	io.Reader
	afterCR bool
}

func (r *newlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	kept := p[:0]
	for _, b := range p[:n] {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !r.afterCR {
			kept = append(kept, b)
		}
		r.afterCR = b == '\r'
	}
	return len(kept), err
}

func newRecords(text io.Reader, delimiter rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma = delimiter
	r.FieldsPerRecord = -1
	r.ReuseRecord = true
	r.TrimLeadingSpace = delimiter != '\t' // between tabs that would swallow an empty field
	return r
}

// trimBlanks drops blank fields from the end, down to at least keep.
func trimBlanks(fields []string, keep int) []string {
	for len(fields) > keep && strings.TrimSpace(fields[len(fields)-1]) == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// readRows reads the text below the header. A row that does not fit is an error, never left
// out: it could be the one row on which the candidate is wrong.
func (h header) readRows(text io.Reader) ([]column, error) {
	columns := make([]column, len(h.names))
	for j, name := range h.names {
		columns[j] = column{name: name, mustBeFinite: slices.Contains(h.states, j)}
	}
	records := newRecords(text, h.delimiter)
	for count := 0; ; {
		fields, err := records.Read()
		if err == io.EOF {
			return columns, nil
		}
		if bad := (*csv.ParseError)(nil); errors.As(err, &bad) {
			return nil, fmt.Errorf("line %d: %w", h.line+bad.StartLine, bad.Err)
		} else if err != nil {
			return nil, err
		}
		line, _ := records.FieldPos(0)
		line += h.line
		fields = trimBlanks(fields, len(columns))
		if len(trimBlanks(fields, 0)) == 0 || slices.Equal(fields, h.names) {
			continue
		}
		if h.isComment(fields) {
			if h.isReorderedBy(strings.Join(fields, string(h.delimiter))) {
				return nil, fmt.Errorf("line %d names the columns again, in another order: give all rows one order", line)
			}
			continue
		}
		if len(fields) != len(columns) {
			return nil, h.misfit(line, fields)
		}
		count += len(columns)
		if count > MaxNumbers {
			return nil, fmt.Errorf("line %d: the file has more than the limit of %d numbers", line, MaxNumbers)
		}
		for j, field := range fields {
			columns[j].add(field, line)
		}
	}
}

// errorValue matches what a spreadsheet shows in place of a number, in any language: #N/A, #NV, #WERT!, ########.
var errorValue = regexp.MustCompile(`^#[^\p{Ll}\s]+$`)

// isCell reports whether a field holds a number or stands for one, though it may have been commented out.
func isCell(field string) bool {
	field = strings.TrimSpace(field)
	return errorValue.MatchString(field) || allNumbers([]string{strings.TrimLeft(field, "# ")})
}

// isComment reports whether a line begins with "#" and is not shaped like a row, which has numbers for its states.
func (h header) isComment(fields []string) bool {
	if !strings.HasPrefix(fields[0], "#") {
		return false
	}
	if h.delimiter == ' ' && fields[0] == "#" && len(fields) > 1 { // the space after "#" is not a delimiter
		fields = fields[1:]
	}
	cells := h.countCells(fields)
	return (cells == 0 || len(fields) != len(h.names)) && (cells < len(h.states) || len(fields) == 1)
}

// countCells counts the states that a row gives.
func (h header) countCells(fields []string) (count int) {
	for _, j := range h.states {
		if j < len(fields) && isCell(fields[j]) {
			count++
		}
	}
	return count
}

func (h header) misfit(line int, fields []string) error {
	advice := ""
	switch {
	case strings.HasPrefix(fields[0], "#"):
		advice = "; it begins with #, but is too like a row to be taken for a comment"
	case h.delimiter != ',' && len(fields) == len(h.names)+1:
		advice = "; if the first is a row's name, as from R, name that column too, or save with row.names = FALSE"
	case h.delimiter == ',' && len(fields) > len(h.names):
		advice = "; with decimal commas, separate the fields by semicolons"
	}
	return fmt.Errorf("line %d has %d fields (%s) where %d are expected%s", line, len(fields), listed(fields), len(h.names), advice)
}
