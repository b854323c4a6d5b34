package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/solver"
	"example.org/costogo/solver/problemfile"
	"example.org/costogo/solver/tablefile"
)

type solveFlags struct {
	problem         problemFlags
	output, start   string
	points, threads int
	accuracy        float64
	memory          byteSize
	checkpointEvery time.Duration
	keepIterates    bool
	json            bool
}

func newSolveCommand() *cobra.Command {
	var f solveFlags
	cmd := &cobra.Command{
		Use:   "solve PROBLEM",
		Short: "Compute the optimal cost-to-go and its law, and write the table",
		Long: `Solve computes the optimal cost-to-go, the control law and an error bar, and writes
them as an HDF5 table. PROBLEM is a problem file or the name of a built-in example.

A long solve saves NAME.checkpoint.h5 beside its output every few minutes and on
Ctrl-C, and prints the command that resumes it. A solve that does not converge,
or does not reach its accuracy, keeps its best table and exits 1. An unconverged
table never replaces a converged one: it takes the checkpoint's name instead.`,
		Example: `  costogo solve torsional-pendulum
  costogo solve torsional-pendulum --accuracy 1e-6 -o fine.h5
  costogo solve torsional-pendulum --set fd=0.3 --start fine.h5 -o rougher.h5`,
		Args: exactArgs("PROBLEM"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "write the table to `TABLE` (default: the problem's file name with .h5, in this folder)")
	flags.Var(atLeast{&f.points, 2}, "points", "put `N` nodes on every state axis, and refine continuous controls in proportion")
	flags.Var(fraction{&f.accuracy}, "accuracy", "refine until the error bar is below `REL` times the largest value")
	flags.Var(&f.memory, "memory", "use at most `SIZE`, such as 4GB (default: what the machine or container has)")
	flags.StringVar(&f.start, "start", "", "start from the values in `TABLE`, which may have any grid")
	flags.DurationVar(&f.checkpointEvery, "checkpoint-every", 3*time.Minute, "save the unfinished table at this `INTERVAL`; 0 turns that off")
	flags.BoolVar(&f.keepIterates, "keep-iterates", false, "run synchronous GPI, as in the paper, and store every V_i and v_i")
	f.problem.addTo(cmd)
	addThreadsFlag(cmd, &f.threads)
	addJSONFlag(cmd, &f.json)
	return cmd
}

func (f *solveFlags) run(cmd *cobra.Command, name string) error {
	began := time.Now()
	file, err := f.problem.load(name)
	if err != nil {
		return err
	}
	settings := file.Settings
	settings.Points = f.points
	settings.Accuracy = f.accuracy
	settings.Threads = f.threads
	settings.Memory = int64(f.memory)
	settings.Overhead = overhead
	settings.Synchronous = f.keepIterates
	if f.memory > 0 {
		defer limitMemory(int64(f.memory))()
	}
	if f.start != "" {
		start, err := tablefile.Open(f.start)
		if err != nil {
			return err
		}
		defer start.Close()
		settings.WarmStart = start.Solution
	}

	// From here on there may be a draft to remove, or work to save.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once

	origin := tablefile.Origin{Text: file.Text, Overrides: file.Overrides, Settings: settings, Version: programVersion()}
	output, err := f.createOutput(name, origin)
	if err != nil {
		return err
	}
	defer output.Discard()
	progress := newProgress(cmd.ErrOrStderr(), f.memory > 0)
	checkpoint := newCheckpoint(cmd, name, f.output, origin, progress)
	if f.start == "" {
		checkpoint.offer()
	}
	if f.checkpointEvery > 0 {
		settings.Checkpoint = checkpoint.saveOrWarn
		settings.CheckpointEvery = f.checkpointEvery
	}
	if f.keepIterates {
		settings.Observe = output.Observe
	}

	solution, solveErr := solveInto(ctx, output, file, settings, checkpoint)
	switch {
	case ctx.Err() != nil && solveErr != nil:
		return checkpoint.interrupted(solution)
	case solution == nil || exitCode(solveErr) == exitBadInput:
		return file.Locate(solveErr)
	}
	solution.Seconds = (time.Since(began) - output.Busy()).Seconds()
	m, err := result.Summarize(solution, f.output)
	if err == nil {
		m.Table, err = f.commit(output, solution, checkpoint)
	}
	if err != nil {
		return err
	}
	if solveErr == nil {
		checkpoint.remove()
	}
	if f.json {
		return errors.Join(solveErr, result.WriteJSON(cmd.OutOrStdout(), m))
	}
	m.Print(cmd.OutOrStdout())
	fmt.Fprintln(cmd.OutOrStdout(), "Wrote", m.Table)
	return solveErr
}

func (f *solveFlags) createOutput(problem string, origin tablefile.Origin) (*tablefile.Writer, error) {
	inputs := []string{problem}
	isNamed := f.output != ""
	if !isNamed { // the --start table is replaced only if -o names it too
		f.output = result.Stem(problem) + ".h5"
		inputs = append(inputs, f.start)
	}
	if err := tableOutput.check(f.output, isNamed, inputs...); err != nil {
		return nil, err
	}
	return tablefile.Create(f.output, origin)
}

// commit finishes the output, and returns its path. An unconverged table never replaces a converged one.
func (f *solveFlags) commit(output *tablefile.Writer, s *solver.Solution, checkpoint *checkpoint) (string, error) {
	if s.Converged || !isConverged(f.output) {
		return f.output, output.Commit(s)
	}
	path, _, err := checkpoint.find()
	if err != nil {
		return "", fmt.Errorf("the solve has not converged, so %s is left as it is, and %w", f.output, err)
	}
	checkpoint.progress.say(f.output + " has converged, and is left as it is.")
	return path, output.CommitAs(path, s)
}

// solveInto solves, and stops as soon as the disk proves too small for the output.
func solveInto(
	ctx context.Context, output *tablefile.Writer, file *problemfile.File, settings solver.Settings, checkpoint *checkpoint,
) (*solver.Solution, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer checkpoint.progress.clear()
	var noRoom error
	settings.Progress = func(p solver.Progress) {
		if p.Final && p.Iteration == 0 && noRoom == nil {
			checkpoint.reserved = tablefile.Size(&file.Problem, p.Range, p.Shape)
			noRoom = output.CheckRoom(&file.Problem, p.Range, p.Shape)
			if noRoom != nil {
				cancel()
			}
		}
		if p.Iteration == 0 || checkpoint.justSaved {
			collectNow(p.Shape)
			checkpoint.justSaved = false
		}
		checkpoint.progress.show(p)
	}
	if file.Problem.Horizon > 0 {
		settings.Store = output
	}
	solution, err := solver.Solve(ctx, file.Problem, settings)
	if noRoom != nil {
		return nil, noRoom
	}
	return solution, err
}
