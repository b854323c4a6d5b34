package main

import (
	"fmt"
	"io"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/solver"
	"example.org/costogo/solver/tablefile"
)

func newInfoCommand() *cobra.Command {
	var asJSON, problem bool
	cmd := &cobra.Command{
		Use:   "info TABLE",
		Short: "Summarise a table, and test all its checksums",
		Example: `  costogo info torsional-pendulum.h5
  costogo info torsional-pendulum.h5 --problem > again.toml`,
		Args: exactArgs("TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			table, err := openTable(cmd, args[0])
			if err != nil {
				return err
			}
			defer table.Close()
			if problem {
				return printProblem(cmd, table.Origin)
			}
			return printInfo(cmd.OutOrStdout(), table, args[0], asJSON)
		},
	}
	cmd.Flags().BoolVar(&problem, "problem", false, "print only the problem file that the table was solved from")
	addJSONFlag(cmd, &asJSON)
	cmd.MarkFlagsMutuallyExclusive("problem", "json")
	return cmd
}

func printProblem(cmd *cobra.Command, origin tablefile.Origin) error {
	if origin.Text == "" {
		return solver.ErrNoPlant
	}
	for _, f := range result.OverrideFacts(origin) {
		fmt.Fprintln(cmd.ErrOrStderr(), "note: it was solved with --set", shellquote.Join(result.Printable(f.Text)))
	}
	_, err := io.WriteString(cmd.OutOrStdout(), origin.Text)
	return err
}

func printInfo(out io.Writer, table *tablefile.File, path string, asJSON bool) error {
	if err := table.Check(); err != nil {
		return err
	}
	m, err := result.Summarize(table.Solution, path)
	if err != nil {
		return err
	}
	if asJSON {
		return result.WriteJSON(out, result.NewInfo(m, table))
	}
	m.Print(out, append(result.OriginFacts(table), result.Fact{Label: "checksums", Text: "all hold"})...)
	return nil
}
