package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/examples"
	"example.org/costogo/cmd/costogo/internal/paper"
	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/internal/atomicfile"
	"example.org/costogo/solver"
	"example.org/costogo/solver/problemfile"
)

type paperFlags struct {
	output, format string
	samples        int
	tablesOnly     bool
	json           bool
}

func newPaperCommand() *cobra.Command {
	var f paperFlags
	cmd := &cobra.Command{
		Use:   "paper -o DIR",
		Short: "Reproduce the examples and figures of the paper",
		Long: `Paper runs both examples of Liu, Wei and Yan (2015) with the paper's starts and
sequences, on cubic tables and on its neural networks. It writes the counterparts of
Figures 2 to 11, and claims.md, which sets each numerical claim beside what was computed.`,
		Example: `  costogo paper -o reproduced
  costogo paper -o reproduced --tables-only --format pdf`,
		Args: exactArgs(),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "paper", "write into the folder `DIR`")
	flags.StringVar(&f.format, "format", "png", "the figures' `FORMAT`: png, svg or pdf")
	flags.BoolVar(&f.tablesOnly, "tables-only", false, "leave out the networks, and so Figures 6 and 11")
	flags.Var(atLeast{&f.samples, 501}, "samples", "train the networks on `N` states, more than the 500 nodes of the ELM (default: the paper's 5000 and 10000)")
	addJSONFlag(cmd, &f.json)
	return cmd
}

func (f *paperFlags) run(cmd *cobra.Command) error {
	if !slices.Contains([]string{"png", "svg", "pdf"}, f.format) {
		return fmt.Errorf("--format %q: use png, svg or pdf", f.format)
	}
	claims := filepath.Join(f.output, "claims.md")
	if entries, _ := os.ReadDir(f.output); len(entries) > 0 && !cmd.Flags().Changed("output") && !beginsWith(claims, paper.Heading) {
		return fmt.Errorf("the folder %s holds files that costogo did not write, and is left as it is. Name a folder with -o", f.output)
	}
	if err := os.MkdirAll(f.output, 0o777); err != nil {
		return err
	}
	if err := atomicfile.Check(claims); err != nil {
		return err
	}
	var problems [2]solver.Problem
	for i, name := range []string{"spring-mass-damper", "torsional-pendulum"} {
		text, _ := examples.Text(name)
		file, err := problemfile.Parse(name, text, nil)
		if err != nil {
			return err
		}
		problems[i] = file.Problem
	}
	reproduction, err := paper.Reproduce(cmd.Context(), problems[0], problems[1], paper.Options{
		TablesOnly: f.tablesOnly, Samples: f.samples,
		Progress: func(task string) { fmt.Fprintln(cmd.ErrOrStderr(), task) },
	})
	if err != nil {
		return err
	}
	files := []string{claims}
	if err := atomicfile.Write(claims, []byte(reproduction.Markdown())); err != nil {
		return err
	}
	for _, figure := range reproduction.Figures {
		files = append(files, filepath.Join(f.output, fmt.Sprintf("figure-%02d.%s", figure.Number, f.format)))
		if err := figure.Save(files[len(files)-1]); err != nil {
			return err
		}
	}
	out := cmd.OutOrStdout()
	if f.json {
		return result.WriteJSON(out, result.Paper{Claims: reproduction.Claims, Files: files})
	}
	for _, c := range reproduction.Claims {
		fmt.Fprintf(out, "%-8s Example %d: %s\n%-8s %s\n", c.Verdict, c.Example, c.Paper, "", c.Computed)
	}
	_, err = fmt.Fprintf(out, "\nWrote claims.md and %d figures to %s\n", len(reproduction.Figures), f.output)
	return err
}
