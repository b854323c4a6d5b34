package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/verify"
)

func newPointsCommand() *cobra.Command {
	var (
		region = regionFlag{}
		inputs []string
		count  int
		seed   uint64
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "points TABLE",
		Short: "Write states at which to evaluate another solver",
		Long: `Write states as CSV: every node of the table's range, with the first state
slowest, or a sample of them and of states between them. Add a column "value",
a column for each control, or both, and give the file to "costogo compare".`,
		Example: `  costogo points pendulum.h5 > states.csv
  costogo points pendulum.h5 --count 2000 --input 'cos(x1)' --input 'sin(x1)' --input x2`,
		Args: exactArgs("TABLE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			table, err := openTable(cmd, args[0])
			if err != nil {
				return err
			}
			defer table.Close()
			_, parts, err := verify.PointsInParts(table.Solution, verify.Region(region), count, seed)
			if err != nil {
				return err
			}
			return result.WritePoints(cmd.OutOrStdout(), &table.Solution.Problem, parts, inputs, asJSON)
		},
	}
	cmd.Flags().Var(atLeast{&count, 1}, "count", "write a sample of `N` states (default: every node)")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "seed `N` for the sample")
	region.addTo(cmd)
	addInputFlag(cmd, &inputs)
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func addInputFlag(cmd *cobra.Command, inputs *[]string) {
	cmd.Flags().StringArrayVar(inputs, "input", nil, "give the other solver this `FORMULA` of the states as its next input")
}

type regionFlag verify.Region

func (r regionFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().Func("region", "narrow the range of a state, as `NAME=LOW:HIGH`; may be repeated", func(text string) error {
		name, span, _ := strings.Cut(text, "=")
		low, high, ok := strings.Cut(strings.Replace(strings.Trim(span, "[] "), ",", ":", 1), ":")
		if !ok {
			return errors.New("give NAME=LOW:HIGH, as in x1=-0.5:0.5")
		}
		lo, errLow := parseNumber(low)
		hi, errHigh := parseNumber(high)
		r[strings.TrimSpace(name)] = [2]float64{lo, hi}
		return errors.Join(errLow, errHigh)
	})
}
