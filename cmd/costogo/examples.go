package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/examples"
	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/solver/problemfile"
)

func newExamplesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "examples [NAME]",
		Short: "List the built-in problems, or print one",
		Example: `  costogo examples
  costogo examples torsional-pendulum > mine.toml`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: examples.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listExamples(cmd.OutOrStdout())
			}
			text, ok := examples.Text(args[0])
			if !ok {
				return fmt.Errorf("there is no example %q; the examples are %s", args[0], strings.Join(examples.Names(), ", "))
			}
			_, err := cmd.OutOrStdout().Write(text)
			return err
		},
	}
}

func listExamples(out io.Writer) error {
	w := result.NewColumns(out)
	for _, name := range examples.Names() {
		text, _ := examples.Text(name)
		file, err := problemfile.Parse(name, text, nil)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", name, result.Plural(len(file.Problem.States), "state"), file.Problem.Name)
	}
	return w.Flush()
}
