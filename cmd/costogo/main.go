// Costogo computes the optimal cost-to-go and control law of a discrete-time
// plant on a dense grid, says how far off its table can be, and judges other
// solvers against it. Run "costogo --help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"example.org/costogo/internal/atomicfile"
)

func main() {
	// Turn SIGPIPE into a write error, so that a command still saves its files.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run is the whole program. Results go to stdout, progress and errors to stderr.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil for os.Args
	root.SetIn(stdin)
	out := &checkedWriter{Writer: stdout}
	root.SetOut(out)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if out.err != nil && !errors.Is(err, out.err) {
		err = errors.Join(err, out.err)
	}
	code := exitCode(err)
	if err != nil && code != exitClosedPipe {
		fmt.Fprintln(stderr, "costogo:", err)
	}
	return code
}

// A checkedWriter wraps standard output and keeps its first error, which run reports.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, err = w.Writer.Write(p)
		if err != nil {
			w.err = atomicfile.Explain("to standard output", err)
		}
	}
	return n, w.err
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "costogo",
		Short: "Optimal cost-to-go tables, with error bars",
		Long: `costogo computes the optimal cost-to-go J*(x) and control law of a discrete-time
plant by generalized policy iteration on a dense grid, says how far off its
table can be, and judges other solvers against it.

PROBLEM is a problem file or the name of a built-in example.

Exit codes: 0 done; 1 not converged, or a check failed; 2 bad input;
3 the table is too coarse to decide.`,
		Example: `  costogo solve torsional-pendulum
  costogo eval torsional-pendulum.h5 --at 1,-1
  costogo examples torsional-pendulum > mine.toml`,
		Version:       programVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(
		newSolveCommand(),
		newEvalCommand(),
		newSimulateCommand(),
		newDareCommand(),
		newVerifyCommand(),
		newCompareCommand(),
		newPointsCommand(),
		newTrainCommand(),
		newPaperCommand(),
		newReportCommand(),
		newInfoCommand(),
		newExamplesCommand(),
	)
	return root
}

// version is set by the linker in a release.
var version string

func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// exactArgs accepts the positional arguments that are named, and no others.
func exactArgs(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return usageError(cmd, errors.New(names[len(args)]+" is missing"))
		case len(args) > len(names):
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s\nSee '%s --help'", err, cmd.UseLine(), cmd.CommandPath())
}
