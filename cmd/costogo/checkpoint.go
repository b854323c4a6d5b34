package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.org/costogo/internal/atomicfile"
	"example.org/costogo/solver"
	"example.org/costogo/solver/tablefile"
)

// A checkpoint is the unfinished table of a solve. It is saved beside the output, which is left unchanged.
type checkpoint struct {
	output   string
	command  []string // the command line of the solve, without --start
	origin   tablefile.Origin
	progress *progress
	// reserved is the disk space that the finished table will need, once that is known.
	reserved  float64
	saved     bool
	justSaved bool // so that its copy of the table is garbage
}

func newCheckpoint(cmd *cobra.Command, problem, output string, origin tablefile.Origin, progress *progress) *checkpoint {
	words := append(strings.Fields(cmd.CommandPath()), asArgument(problem))
	cmd.Flags().Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if f.Name != "start" {
				words = append(words, "--"+f.Name+"="+value)
			}
		}
	})
	return &checkpoint{output: output, command: words, origin: origin, progress: progress}
}

// identity is equal for solves that can resume from each other's checkpoints and reach the same answer.
func identity(o tablefile.Origin) string {
	return fmt.Sprintf("%q %q %d %g", o.Text, o.Overrides, o.Settings.Points, o.Settings.Accuracy)
}

// find returns the path of this solve's checkpoint and its number of nodes, which is 0 if it has not been written. If
// another file has the default name, a checksum is added to the name.
func (c *checkpoint) find() (path string, nodes int, err error) {
	base := strings.TrimSuffix(c.output, ".h5") + ".checkpoint"
	names := []string{base + ".h5", fmt.Sprintf("%s-%08x.h5", base, crc32.ChecksumIEEE([]byte(identity(c.origin))))}
	for _, name := range names {
		table, err := tablefile.Open(name)
		if errors.Is(err, fs.ErrNotExist) && path == "" {
			path = name
		}
		if err != nil {
			continue
		}
		isOwn := !table.Solution.Converged && identity(table.Origin) == identity(c.origin)
		if err := table.Close(); isOwn {
			return name, table.Solution.Box.Len(), err
		}
	}
	if path == "" {
		return "", 0, fmt.Errorf("%s are taken by other files", strings.Join(names, " and "))
	}
	return path, 0, nil
}

// resume returns the command that resumes from the checkpoint at path.
func (c *checkpoint) resume(path string) string {
	return shellquote.Join(c.command...) + " " + shellquote.Join("--start="+path)
}

// offer prints the command to resume, if an earlier run of this solve left a checkpoint.
func (c *checkpoint) offer() {
	if path, nodes, _ := c.find(); nodes > 0 {
		c.progress.say("This solve was cut short before. To go on from there instead, stop it and run\n  " + c.resume(path))
	}
}

// save writes the checkpoint, unless that would leave fewer than leave bytes of the disk free.
func (c *checkpoint) save(s *solver.Solution, leave float64) (path string, err error) {
	path, nodes, err := c.find()
	if err != nil || nodes > s.Box.Len() {
		return path, err // a solve that starts again passes through coarse grids, which must not displace a fine one
	}
	if free, _ := atomicfile.Room(path); nodes < s.Box.Len() && tablefile.Size(&s.Problem, s.Range.Shape, s.Box.Shape())+leave > free {
		return path, errors.New("the disk has no room for it beside the finished table")
	}
	unfinished := s.Report
	unfinished.Converged = false
	return path, tablefile.Save(path, &solver.Solution{
		Problem: s.Problem, Box: s.Box, Range: s.Range, Tables: s.Tables, Scheme: s.Scheme, Report: unfinished,
	}, c.origin)
}

// saveOrWarn never fails: a checkpoint that cannot be written is no reason to lose the solve.
func (c *checkpoint) saveOrWarn(s *solver.Solution) error {
	c.justSaved = true
	if path, err := c.save(s, c.reserved); err != nil {
		c.progress.say("warning: no checkpoint: " + err.Error())
	} else if !c.saved {
		c.saved = true
		c.progress.say("Saving checkpoints in " + path + ". If this solve is cut short, resume it with\n  " + c.resume(path))
	}
	return nil
}

// interrupted saves an unfinished solve, and returns an error that says how to resume it.
func (c *checkpoint) interrupted(s *solver.Solution) error {
	if s != nil {
		if _, err := c.save(s, 0); err != nil {
			return exitWith(exitFailed, "interrupted, and the work could not be saved: %w", err)
		}
	}
	path, nodes, _ := c.find()
	if nodes == 0 {
		return exitWith(exitFailed, "interrupted before there was a table to save")
	}
	return exitWith(exitFailed, "interrupted. The unfinished table is in %s; resume with\n  %s", path, c.resume(path))
}

// remove removes the checkpoint of a solve that has succeeded.
func (c *checkpoint) remove() {
	if path, nodes, _ := c.find(); nodes > 0 {
		if err := os.Remove(path); err != nil {
			c.progress.say("warning: " + err.Error())
		}
	}
}
