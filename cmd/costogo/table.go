package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/examples"
	"example.org/costogo/solver/tablefile"
)

// openTable opens a table, and warns if it has not converged. The caller closes it.
func openTable(cmd *cobra.Command, path string) (*tablefile.File, error) {
	table, err := tablefile.Open(path)
	if err != nil {
		_, isExample := examples.Text(path)
		if isExample && errors.Is(err, fs.ErrNotExist) || errors.Is(err, tablefile.ErrForeign) && filepath.Ext(path) == ".toml" {
			return nil, fmt.Errorf("%s is a problem, not a table: 'costogo solve' makes its table", path)
		}
		return nil, err
	}
	if s := table.Solution; !s.Converged {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s has not converged (residual %.2g): its values are not J*\n", path, s.Residual)
	}
	collectEarly(table.Solution.Box.Len())
	return table, nil
}

// isConverged reports whether path holds a converged table. To be safe it is also true of a file that cannot be
// opened, unless that is missing, foreign or damaged.
func isConverged(path string) bool {
	table, err := tablefile.Open(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, tablefile.ErrForeign) && !errors.Is(err, tablefile.ErrDamaged)
	}
	defer table.Close()
	return table.Solution.Converged
}
