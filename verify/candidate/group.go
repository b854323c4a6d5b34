package candidate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// resolveGroups names the arrays of a file that has groups, given a sheet that names them by their paths.
//
// An array is named by the last part of its path. If a wanted name occurs in several groups, the answer is in the
// group home or, if that is "", in the outermost group with a value or a control, which must enclose all others that
// have one. The name resolves to that group's array, or else to that of the nearest enclosing group. Arrays of a group
// that has a different array of that name keep their full paths.
func (m *mapping) resolveGroups(s sheet, home string) (sheet, error) {
	home, isChosen := path.Clean("/"+home), home != ""
	holders := func(name string) (found sheet) {
		for _, e := range s {
			if alike(path.Base(e.name), name) && (path.Base(e.name) == name || !slices.Contains(m.targets(), path.Base(e.name))) {
				found = append(found, e)
			}
		}
		slices.SortStableFunc(found, func(a, b entry) int { return strings.Count(a.name, "/") - strings.Count(b.name, "/") })
		return found
	}
	if isChosen && !slices.ContainsFunc(s, func(e entry) bool { return isWithin(e.group(), home) }) {
		return nil, fmt.Errorf("there is no group %s with arrays; there are %s", home, listed(s.names()))
	}
	for _, name := range m.spellings(slices.Concat([]string{valueName}, m.controls)) {
		if found := holders(name); !isChosen && found != nil {
			home = found[0].group()
			if slices.ContainsFunc(found, func(e entry) bool { return !isWithin(e.group(), home) && !isSame(e, found[0]) }) {
				return nil, ambiguous(name, found)
			}
			break
		}
	}
	shadowed, others := map[string]bool{}, map[string]bool{} // arrays, and the groups that hold something else
	for _, name := range m.spellings(m.targets()) {
		found := holders(name)
		if !slices.ContainsFunc(found, func(e entry) bool { return e.group() != found[0].group() }) {
			continue
		}
		winner, isInScope := found[0], false
		for _, e := range found {
			if isWithin(home, e.group()) {
				winner, isInScope = e, true
			}
		}
		for _, e := range found {
			if e.group() == winner.group() {
				continue
			}
			shadowed[e.name] = true
			if isWithin(home, e.group()) || isSame(e, winner) {
				continue
			}
			if !isInScope {
				return nil, ambiguous(name, found)
			}
			others[e.group()] = true
		}
	}
	named := slices.Clone(s)
	for i, e := range s {
		// Another group's law may belong to this value, on other states; its other arrays are ignored.
		mayBelong := !isChosen && slices.ContainsFunc(m.spellings(m.targets()), func(name string) bool { return alike(path.Base(e.name), name) })
		if shadowed[e.name] || others[e.group()] {
			named[i].isAside = shadowed[e.name] || !mayBelong
		} else {
			named[i].name = path.Base(e.name)
		}
		if named[i].isAside && e.group() == "/" {
			named[i].name = "/" + e.name
		}
	}
	return named, nil
}

func (e entry) group() string { return path.Dir("/" + e.name) }

// isWithin reports whether a group is another, or lies inside it.
func isWithin(group, outer string) bool {
	return outer == "/" || group == outer || strings.HasPrefix(group, outer+"/")
}

func isSame(a, b entry) bool {
	x, errX := a.load()
	y, errY := b.load()
	return errX == nil && errY == nil && slices.Equal(x.shape, y.shape) && slices.Equal(x.data, y.data)
}

func ambiguous(name string, found sheet) error {
	return fmt.Errorf("each of %s could be %s: choose a group, as with --group %s", listed(found.names()), name, shellquote.Join(found[0].group()))
}
