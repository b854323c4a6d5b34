package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/examples"
	"example.org/costogo/solver/problemfile"
	"example.org/costogo/solver/tablefile"
)

// problemFlags are the flags of every command that takes a PROBLEM.
type problemFlags struct{ sets []string }

func (p *problemFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&p.sets, "set", nil, "override an entry of [define], as `NAME=VALUE`; may be repeated")
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		var names []string
		for _, name := range examples.Names() {
			if len(args) == 0 && typed != "" && strings.HasPrefix(name, typed) {
				names = append(names, name)
			}
		}
		return names, cobra.ShellCompDirectiveDefault // with no names, the shell offers files
	}
}

// load reads the file of that name or, if there is none, the built-in example.
func (p *problemFlags) load(name string) (*problemfile.File, error) {
	overrides, err := parseAssignments("--set", p.sets)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(name)
	if text, ok := examples.Text(name); ok && (err != nil || info.IsDir()) {
		return problemfile.Parse(name, text, overrides)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no file %s, and no built-in example of that name; the examples are %s",
			name, strings.Join(examples.Names(), ", "))
	case tablefile.Is(name):
		return nil, fmt.Errorf("%s is an HDF5 file, not a problem file; 'costogo info --problem' prints the problem in a table", name)
	}
	return problemfile.Load(name, overrides)
}

// parseAssignments reads the NAME=VALUE pairs given to a flag. The last for a name counts.
func parseAssignments(flag string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		if !ok || name == "" {
			return nil, fmt.Errorf("%s %q: write it as NAME=VALUE", flag, pair)
		}
		values[name] = value
	}
	return values, nil
}
