package main

import (
	"errors"

	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/solver/problemfile"
	"example.org/costogo/verify"
)

func newDareCommand() *cobra.Command {
	var (
		problem problemFlags
		json    bool
	)
	cmd := &cobra.Command{
		Use:   "dare PROBLEM",
		Short: "Solve the Riccati equation of the plant or its linearisation",
		Long: `Dare gives the stabilising solution P of the discrete algebraic Riccati equation,
and the law u = -Kx. The problem is a [linear] table, which needs nothing else, or
formulas, which are expanded about their equilibrium. It exits 1, with the reason,
if there is no such solution.`,
		Example: `  costogo dare spring-mass-damper
  costogo dare torsional-pendulum --set fd=0.3 --json`,
		Args: exactArgs("PROBLEM"),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := problem.load(args[0])
			if err != nil {
				return err
			}
			riccati, err := solveRiccati(file)
			switch {
			case errors.Is(err, verify.ErrNoRiccati):
				return exitWith(exitFailed, "%w", err)
			case err != nil:
				return err
			case json:
				return result.WriteJSON(cmd.OutOrStdout(), riccati)
			}
			return riccati.Print(cmd.OutOrStdout())
		},
	}
	problem.addTo(cmd)
	addJSONFlag(cmd, &json)
	return cmd
}

func solveRiccati(file *problemfile.File) (*result.Riccati, error) {
	l, err := linearOf(file)
	if err != nil {
		return nil, err
	}
	s, err := verify.DARE(l.Linear)
	if err != nil {
		return nil, err
	}
	return result.NewRiccati(&file.Problem, l, s), nil
}

func linearOf(file *problemfile.File) (*verify.Linearization, error) {
	if l := file.Linear; l != nil {
		return &verify.Linearization{Linear: verify.Linear{A: l.A, B: l.B, Q: l.Q, R: l.R, S: l.S, Discount: file.Problem.Discount}, Exact: true}, nil
	}
	return verify.Linearize(&file.Problem)
}
