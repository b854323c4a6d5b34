package candidate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A column gathers the numbers of one column of a text.
//
// "1,234" is either 1.234 or 1234, so such a field is deferred until another shows the decimal mark.
type column struct {
	name         string
	mustBeFinite bool
	data         []float64
	mark         byte // '.', ',' or 0 while it is unknown
	waiting      []field
	err          error // the first; it matters only if the column is used
	hasNumber    bool
}

type field struct {
	text      string
	row, line int
}

var (
	// grouped matches numbers with thousands separators, by decimal mark.
	grouped = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([,' ]\d{3})+(\.\d*)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.' ]\d{3})+(,\d*)?$`),
	}
	// printedArray matches a number as Python prints it in a list, an array or a tensor.
	printedArray = regexp.MustCompile(`^[\w.]*[(\[]+\s*[-+]?\.?\d.*[)\]]$`)
	typography   = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "’", "'", "∞", "Inf")
	// missing holds the ways in which programs write a NaN, other than "NaN".
	missing = []string{"", "na", "n/a", "#n/a", "#num!", "#div/0!", "null", "none", "-nan"}
)

// number reads a field that has the given decimal mark.
func number(text string, mark byte) (float64, bool) {
	if x, ok := plainNumber(text, mark); ok {
		return x, true
	}
	text = typography.Replace(strings.TrimSpace(text))
	if slices.Contains(missing, strings.ToLower(text)) {
		return math.NaN(), true
	}
	if grouped[mark].MatchString(text) {
		text = strings.Map(func(r rune) rune {
			if r != rune(mark) && strings.ContainsRune(".,' ", r) {
				return -1
			}
			return r
		}, text)
	}
	return plainNumber(text, mark)
}

func plainNumber(text string, mark byte) (float64, bool) {
	if mark == ',' {
		if strings.Contains(text, ".") {
			return 0, false
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil || errors.Is(err, strconv.ErrRange)
}

func allNumbers(fields []string) bool {
	return len(fields) > 0 && !slices.ContainsFunc(fields, func(text string) bool {
		_, point := number(text, '.')
		_, comma := number(text, ',')
		return text == "" || !point && !comma
	})
}

func (c *column) add(text string, line int) {
	if !c.hasNumber {
		c.hasNumber = strings.ContainsAny(text, "0123456789") && (allNumbers([]string{text}) || printedArray.MatchString(text))
	}
	if c.err != nil {
		return
	}
	f := field{text, len(c.data), line}
	c.data = append(c.data, 0)
	if c.mark == 0 && strings.ContainsAny(text, ".,") {
		_, point := number(text, '.')
		_, comma := number(text, ',')
		switch {
		case point && comma:
			f.text = strings.Clone(text) // or it would keep its whole line in memory
			c.waiting = append(c.waiting, f)
			return
		case point:
			c.mark = '.'
		case comma:
			c.mark = ','
		}
	}
	c.set(f, cmp.Or(c.mark, '.')) // a field that came this far without a mark reads the same with either
}

func (c *column) set(f field, mark byte) {
	x, ok := number(f.text, mark)
	switch {
	case !ok && allNumbers([]string{f.text}):
		c.fail(f, fmt.Sprintf("does not have the decimal mark %q of the other rows", mark))
	case !ok:
		c.fail(f, "is not a number")
	case c.mustBeFinite && (math.IsNaN(x) || math.IsInf(x, 0)):
		c.fail(f, "is not a finite number")
	}
	c.data[f.row] = x
}

func (c *column) fail(f field, why string) {
	if c.err == nil {
		c.err = fmt.Errorf("line %d, column %s: %s %s", f.line, excerpt(c.name), excerpt(f.text), why)
	}
}

// finish reads the waiting fields, with the file's decimal mark if the column has not shown its own.
func (c *column) finish(fileMark byte) (array, error) {
	mark := cmp.Or(c.mark, fileMark)
	for _, f := range c.waiting {
		if mark == 0 {
			c.fail(f, "could have a decimal mark or a thousands separator: save it with more or fewer decimals, and without separators")
			break
		}
		c.set(f, mark)
	}
	c.waiting = nil
	if c.err != nil && !c.hasNumber {
		return array{}, notNumbers{c.err}
	}
	return vector(c.data), c.err
}

// sharedMark returns the decimal mark on which the columns agree, or 0. If none has shown one it is the point, except
// in a file delimited by semicolons, whose locale may use the point to group thousands.
func sharedMark(columns []column, delimiter rune) byte {
	shown := func(mark byte) bool {
		return slices.ContainsFunc(columns, func(c column) bool { return c.mark == mark && c.err == nil })
	}
	commaWaits := slices.ContainsFunc(columns, func(c column) bool {
		return len(c.waiting) > 0 && strings.Contains(c.waiting[0].text, ",")
	})
	switch point, comma := shown('.'), shown(','); {
	case comma && !point:
		return ','
	case point && !comma, !comma && !commaWaits && delimiter != ';':
		return '.'
	}
	return 0
}
