package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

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
	for _, f := range overrideFacts(origin) {
		fmt.Fprintln(cmd.ErrOrStderr(), "note: it was solved with --set", shellquote.Join(printable(f.text)))
	}
	_, err := io.WriteString(cmd.OutOrStdout(), origin.Text)
	return err
}

func printInfo(out io.Writer, table *tablefile.File, path string, asJSON bool) error {
	if err := table.Check(); err != nil {
		return err
	}
	m, err := summarize(table.Solution, path)
	if err != nil {
		return err
	}
	origin := table.Origin
	if asJSON {
		return writeJSON(out, struct {
			*summary
			FormatVersion  int               `json:"format_version"`
			ProgramVersion string            `json:"program_version"`
			Problem        string            `json:"problem"`
			Overrides      map[string]string `json:"overrides"`
			Iterates       int               `json:"iterates"`
		}{m, tablefile.FormatVersion, origin.Version, origin.Text, origin.Overrides, table.Iterates})
	}
	m.print(out, append(originFacts(table), fact{"checksums", "all hold"})...)
	return nil
}

func originFacts(table *tablefile.File) []fact {
	facts := overrideFacts(table.Origin)
	if table.Origin.Text == "" {
		facts = append(facts, fact{"plant", "none: the table was solved from Go functions"})
	}
	if table.Iterates > 0 {
		facts = append(facts, fact{"iterates", fmt.Sprint(table.Iterates, " kept")})
	}
	return append(facts, fact{"file", strings.TrimSpace(fmt.Sprintf("format %d, from costogo %s", tablefile.FormatVersion, table.Origin.Version))})
}

func overrideFacts(origin tablefile.Origin) []fact {
	var facts []fact
	for _, name := range slices.Sorted(maps.Keys(origin.Overrides)) {
		facts = append(facts, fact{"set", name + "=" + origin.Overrides[name]})
	}
	return facts
}
