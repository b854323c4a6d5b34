package candidate

import (
	"errors"
	"fmt"
	"regexp"
)

// unused returns the arrays that were never read.
func (l *lookup) unused() (s sheet) {
	for j, e := range l.sheet {
		if _, used := l.loaded[j]; !used {
			s = append(s, e)
		}
	}
	return s
}

// noteUnused returns a note of the arrays that were never read, if there are any.
func (l *lookup) noteUnused() []string {
	if s := l.unused(); s != nil {
		return []string{fmt.Sprintf("These columns are not used: %s.", listed(s.names()))}
	}
	return nil
}

// auxiliaryName matches the other columns that costogo writes, and the usual names of a row index.
var auxiliaryName = regexp.MustCompile(`(?i)^(error|status|level-set|continued-value|input\d+|run|step|k|id|idx|index|row|unnamed: \d+)$`)

// notNumbers is the error of a column or an array that holds no numbers at all.
type notNumbers struct{ error }

// unread returns the unused arrays that could be the value or the controls, under another name, if one of the two is missing.
func (f *frame) unread() (names []string) {
	if found := f.found; found.value != nil && found.controls != nil {
		return nil
	}
	rows := f.like.size()
	for _, e := range f.unused() {
		if e.isAside || auxiliaryName.MatchString(e.name) || f.known[e.name] != nil {
			continue
		}
		switch a, err := e.load(); {
		case errors.As(err, &notNumbers{}):
		case err != nil, a.size() > 0 && a.size()%max(rows, 1) == 0 && !a.countsRows():
			names = append(names, e.name)
		}
	}
	return names
}

// countsRows reports whether an array is 0, 1, 2, … or 1, 2, 3, …
func (a array) countsRows() bool {
	for i := range a.size() {
		if first := a.at(0); first != 0 && first != 1 || a.at(i) != first+float64(i) {
			return false
		}
	}
	return true
}
