package main

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"example.org/costogo/cmd/costogo/internal/result"
	"example.org/costogo/internal/atomicfile"
	"example.org/costogo/solver"
	"example.org/costogo/verify/neural"
)

type trainFlags struct {
	problem               problemFlags
	settings              neural.Settings
	network, rule, output string
	json                  bool
}

func newTrainCommand() *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train PROBLEM",
		Short: "Train the paper's critic and action networks",
		Long: `Train runs generalized policy iteration with networks in place of a table, as in
section IV of the paper, and saves them for "costogo compare". They have no
error bar. The problem file's sweeps, start_value and start_policy are used.`,
		Example: `  costogo train torsional-pendulum --network bp -o bp.json
  costogo train torsional-pendulum --network elm --samples 10000 -o elm.json
  costogo compare torsional-pendulum.h5 bp.json`,
		Args: exactArgs("PROBLEM"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	s := &f.settings
	flags.StringVar(&f.network, "network", "bp", "the `KIND`: bp, a three-layer tanh network, or elm, an extreme learning machine")
	flags.StringVar(&f.rule, "rule", "", "train a bp network by `RULE`: lm, Levenberg–Marquardt (default), or gradient, the paper's (71) and (73)")
	flags.Var(atLeast{&s.Hidden, 1}, "hidden", "give each network `N` hidden nodes (default 8, or 500 for elm)")
	flags.Var(atLeast{&s.Samples, 1}, "samples", "train on `N` random states (default 5000)")
	flags.Var(atLeast{&s.Iterations, 1}, "iterations", "improve the law `N` times (default 30)")
	flags.IntSliceVar(&s.Sweeps, "sweeps", nil, "the paper's `N_i`, such as 2,3,0, whose last entry repeats (default 10)")
	flags.Float64Var(&s.Rate, "rate", 0.01, "the learning `RATE` of the gradient rule")
	flags.Var(atLeast{&s.Epochs, 1}, "epochs", "pass over the states at most `N` times in one fit (default 20)")
	flags.Uint64Var(&s.Seed, "seed", 0, "seed `N` for the states and the first weights")
	flags.StringVarP(&f.output, "output", "o", "", "write the networks to `FILE` (default: the problem's file name with -bp.json or -elm.json)")
	f.problem.addTo(cmd)
	addJSONFlag(cmd, &f.json)
	return cmd
}

func (f *trainFlags) run(cmd *cobra.Command, name string) error {
	method, known := map[[2]string]neural.Method{
		{"bp", ""}: neural.BP, {"bp", "lm"}: neural.BP, {"bp", "gradient"}: neural.BPGradient, {"elm", ""}: neural.ELM,
	}[[2]string{f.network, f.rule}]
	s := f.settings
	s.Method = method
	switch {
	case !known:
		return errors.New("give --network bp, with --rule lm or gradient, or --network elm, which has no rule")
	case cmd.Flags().Changed("rate") && (s.Method != neural.BPGradient || s.Rate == 0):
		return errors.New("--rate is a positive number, for --rule gradient")
	}
	file, err := f.problem.load(name)
	if err != nil {
		return err
	}
	isNamed := f.output != ""
	if !isNamed {
		f.output = result.Stem(name) + "-" + f.network + ".json"
	}
	if err := networksOutput.check(f.output, isNamed, name); err != nil {
		return err
	}
	s.StartValue = file.Settings.StartValue
	s.StartPolicy = file.Settings.StartPolicy
	if s.Sweeps == nil {
		s.Sweeps = file.Settings.Sweeps
	}
	training := result.Training{Output: f.output}
	began := time.Now()
	progress := newProgress(cmd.ErrOrStderr(), false)
	s.Observe = func(it neural.Iterate) error {
		training.Iterations = it.I
		progress.show(solver.Progress{Task: "training", Iteration: it.I, Residual: it.Networks.Residual})
		return nil
	}
	networks, err := neural.Train(cmd.Context(), file.Problem, s)
	progress.clear()
	if err != nil {
		return file.Locate(err)
	}
	training.Residual = networks.Residual
	training.Box = networks.Box
	training.Seconds = time.Since(began).Seconds()
	var saved bytes.Buffer
	if err := networks.Save(&saved); err != nil {
		return err
	}
	if err := atomicfile.Write(f.output, saved.Bytes()); err != nil {
		return err
	}
	if f.json {
		return result.WriteJSON(cmd.OutOrStdout(), training)
	}
	var box []string
	for d, ends := range training.Box {
		box = append(box, fmt.Sprintf("%s from %.3g to %.3g", file.Problem.States[d].Name, ends[0], ends[1]))
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Trained on %s, in %.2g s.\nImprovement %d changed the critic by at most %.2g.\nWrote %s; grade it with: costogo compare TABLE %s\n",
		strings.Join(box, ", "), training.Seconds, training.Iterations, training.Residual, f.output, shellquote.Join(asArgument(f.output)))
	return err
}

var networksOutput = outputKind{noun: "file of networks", own: func(path string) error {
	if !beginsWith(path, neural.Signature) {
		return fmt.Errorf("%s is not a file of networks that costogo wrote", path)
	}
	return nil
}}
