package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/costogo/internal/atomicfile"
	"example.org/costogo/solver/tablefile"
)

// An outputKind is a kind of file that a command writes. An output replaces only a file of its own kind.
type outputKind struct {
	noun string
	// own returns nil if costogo wrote the file as this kind, and otherwise an error that says what it is.
	own func(path string) error
	// named reports whether a file that is not costogo's own may be replaced if the user has named it.
	named func(path string, why error) bool
}

var tableOutput = outputKind{"table", tablefile.Recognize, func(path string, why error) bool {
	// A damaged table or a placeholder has a table's extension, and no data that HDF5 can read.
	hasTableName := slices.Contains([]string{".h5", ".hdf5"}, strings.ToLower(filepath.Ext(path)))
	return hasTableName && (errors.Is(why, tablefile.ErrDamaged) || !tablefile.Is(path))
}}

// check tests, before the work starts, that path can be written without destroying another file. isNamed says that the
// user gave the path. The inputs are the files that the command reads.
func (k outputKind) check(path string, isNamed bool, inputs ...string) error {
	for _, input := range inputs {
		if sameFile(path, input) {
			return fmt.Errorf("writing %s would destroy the input %s: name another output", path, input)
		}
	}
	if err := atomicfile.Check(path); err != nil {
		return err
	}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	}
	switch why := k.own(path); {
	case why == nil, isNamed && k.named != nil && k.named(path, why):
		return nil
	case isNamed:
		return fmt.Errorf("%w\nIt is left as it is, since a %s replaces only a %[2]s. Remove it first, or name another output", why, k.noun)
	default:
		return fmt.Errorf("%w\nIt is left as it is. Move it, or name the output with -o", why)
	}
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// beginsWith reports whether the file at path starts with that text.
func beginsWith(path, text string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, len(text))
	_, err = f.ReadAt(start, 0)
	return err == nil && string(start) == text
}

// asArgument returns a path that no command takes for a flag.
func asArgument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
