package candidate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The limits on what is read. Past them a file or an answer is refused.
const (
	MaxBytes   = 1 << 30 // of a CSV file
	MaxNumbers = 1 << 27 // in one array, or in all the columns of a CSV file
	MaxColumns = 1024    // columns or arrays
	MaxAnswer  = 1 << 26 // bytes of a program's answer to one batch
)

// A sheet is the common form of every format: named arrays, read on demand.
type sheet []entry

type entry struct {
	name string
	load func() (array, error)
	// isAside says that the array is known to be no part of the answer.
	isAside bool
}

func (s sheet) names() []string {
	names := make([]string, len(s))
	for i, e := range s {
		names[i] = e.name
	}
	return names
}

// match returns the index in have of the name wanted, or −1. It ignores letter case, except that a name spelled
// exactly as one of rivals never matches another.
func match(have []string, wanted string, rivals []string) (int, error) {
	var exact, loose []int
	for i, name := range have {
		if name == wanted {
			exact = append(exact, i)
		} else if alike(name, wanted) && !slices.Contains(rivals, name) {
			loose = append(loose, i)
		}
	}
	if len(exact) == 0 {
		exact = loose
	}
	switch len(exact) {
	case 0:
		return -1, nil
	case 1:
		return exact[0], nil
	}
	return -1, fmt.Errorf("both %q and %q could be %s: remove or rename one", have[exact[0]], have[exact[1]], wanted)
}

var punctuation = regexp.MustCompile(`[\s()\[\]./-]+`)

// alike reports whether a column's name reads as the name wanted, in any letter case.
// So that a formula can name it, "theta (rad)" reads as theta_rad.
func alike(name, wanted string) bool {
	return strings.EqualFold(name, wanted) || strings.EqualFold(punctuation.ReplaceAllString(strings.TrimRight(name, ")]"), "_"), wanted)
}

// listed quotes the first few names, for a message.
func listed(names []string) string {
	const most = 12
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = excerpt(names[i])
	}
	if len(names) > most {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}

// excerpt quotes the start of a user's text, for a message.
func excerpt(text string) string {
	const most = 60
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return fmt.Sprintf("%q", text)
}
