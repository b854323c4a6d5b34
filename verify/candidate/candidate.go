// Package candidate reads other solvers' answers from files and pipes, for [verify.Compare] to grade.
//
// Every format is read as named columns: one for each state, "value" and one for each control, and "k" where there is
// a horizon. Names match in any letter case. The variations that spreadsheets and array libraries write are accepted;
// anything else is an error that names the cause.
package candidate

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"example.org/costogo/solver"
	"example.org/costogo/verify"
	"example.org/costogo/verify/neural"
)

// Options say how a candidate's numbers relate to the problem's. The zero value takes them as they are.
type Options struct {
	// Columns gives formulas, by name, for the value, controls or states, in terms of the
	// candidate's own columns and the states: {"value": "-2*V", "theta": "atan2(s, c)"}.
	Columns map[string]string
	// Inputs are formulas of the states, such as "cos(theta)", that a program is sent besides them.
	Inputs []string
	// Group chooses the group of an HDF5 file, where several hold an answer.
	Group string
	// Step chooses the step of a table with a horizon, or is [verify.EveryStep].
	Step int
	// Timeout is the longest that a program may take over one batch; 0 stands for a minute.
	Timeout time.Duration
	// Stderr receives warnings, and a program's standard error; nil drops them.
	Stderr io.Writer
}

func (o Options) mapping(table *solver.Solution) (*mapping, error) {
	if table == nil || len(table.Box) != len(table.Problem.States) {
		return nil, errors.New("the table is nil, or has no grid")
	}
	m, err := newMapping(&table.Problem, o.Columns)
	if err == nil {
		m.needsSteps = o.Step == verify.EveryStep
	}
	return m, err
}

// A Source is a candidate that may hold a file or a program open.
type Source struct {
	verify.Candidate
	release func() error
}

// Close releases the file, or ends the program.
func (s *Source) Close() error {
	if s == nil || s.release == nil {
		return nil
	}
	return s.release()
}

// Open reads a candidate for the problem of a table. The file's content says what it is: CSV; NumPy's
// .npy or .npz; HDF5, be it a costogo table or plain arrays from h5py or MATLAB; or saved [neural.Networks].
// An array that comes without its states is taken to lie on the table's nodes. A file
// gives the candidate a List and, if it has no more than 65536 rows, the same rows as Listed.
func Open(path string, table *solver.Solution, o Options) (*Source, error) {
	m, err := o.mapping(table)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := read(file, table, m, o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return source, nil
}

func read(file *os.File, table *solver.Solution, m *mapping, o Options) (*Source, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r := bufio.NewReader(file)
	start, _ := r.Peek(sniffed) // a later read returns the same error
	if err := refuseForeign(file.Name(), start); err != nil {
		return nil, err
	}
	var s sheet
	switch isHDF5 := begins(start, magicHDF5, magicMATLAB); {
	case isHDF5:
		return openHDF5(file.Name(), begins(start, magicMATLAB), table, m, o)
	case o.Group != "":
		err = errNoGroups
	case begins(start, magicNPY):
		s = sheet{{name: bareName, load: func() (array, error) { return readNPY(r, info.Size()) }}}
	case begins(start, magicZip):
		s, err = readNPZ(file, info.Size())
	case info.Size() > MaxBytes:
		err = errTooLong
	case isBinary(start):
		err = errors.New("this is not text, nor .npy, .npz or HDF5: save the numbers in one of those forms or, for a model, " + asProgram)
	case begins(start, "{") && len(o.Columns) > 0:
		err = errNoColumns
	case begins(start, "{"):
		networks, err := neural.Load(r, &table.Problem)
		if err != nil {
			return nil, err
		}
		return &Source{Candidate: networks.Candidate()}, nil
	default:
		s, err = readCSV(r, m.stateColumns(), false)
	}
	if err != nil {
		return nil, err
	}
	return m.list(s, table)
}

var errNoGroups = errors.New("only an HDF5 file has groups")

var errNoColumns = errors.New("groups, and formulas for columns, do not apply to costogo's own files")
