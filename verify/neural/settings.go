// Package neural is section IV of Liu, Wei and Yan (2015): generalized policy iteration with a
// critic network and an action network in place of a table. It runs on the same loop as the
// tables do, and never sees one, so that package verify can grade it against them.
//
// Optimal paths may leave the range, and a network that was trained on the range alone knows
// nothing of where they go. So a small pilot run first finds the box that those paths visit.
// The networks are trained on that box; a successor beyond it takes the value at the box's
// edge, grown as the stage cost grows.
//
// Numbers in brackets are the equations of the paper.
package neural

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// A Method is a kind of network, with the way in which it is trained.
type Method uint8

// The methods.
const (
	BP         Method = iota // the three-layer network (69), by Levenberg–Marquardt steps
	BPGradient               // the same network, by the paper's gradient rules (71) and (73)
	ELM                      // the extreme learning machine (76): a random hidden layer, and least squares
)

// The limits on the settings.
const (
	MaxHidden  = 2000
	MaxWeights = 2000 // of a network that is trained by Levenberg–Marquardt steps
	MaxSamples = 1_000_000
)

// Settings say how to train. The zero value is a good choice.
type Settings struct {
	Method Method
	// Hidden is the number of hidden nodes of each network; 0 stands for 8, or for 500 in an ELM.
	Hidden int
	// Samples is the paper's p, the number of random training states; 0 stands for 5000.
	Samples int
	// Iterations is the number of improvements; 0 stands for 30.
	Iterations int
	// Sweeps is the paper's N_i, whose last entry repeats; nil stands for 10.
	// [solver.Unlimited] sweeps until the critic stops changing.
	Sweeps []int
	// StartValue is Ψ, to which the critic is fitted first; nil stands for 0.
	StartValue solver.Function
	// StartPolicy is the admissible law v₀ of Algorithm 1, one output per control.
	StartPolicy solver.Function
	// Rate is the learning rate of the gradient rules, for targets scaled to at most 1; 0 stands for the paper's 0.01.
	Rate float64
	// Epochs is the most passes over the training states in one fit; 0 stands for 20.
	Epochs int
	// Seed fixes the training states and the first weights.
	Seed uint64
	// Observe is shown every iterate. An error stops the training.
	Observe func(Iterate) error
}

// An Iterate is V_{I,J} and the law v_I that made it, numbered as in [solver.Iterate].
type Iterate struct {
	I, J int
	// Last marks V_I = V_{I,N_I}.
	Last bool
	// Networks is a copy, which the observer may keep.
	Networks *Networks
}

func (s Settings) withDefaults() Settings {
	if s.Method == ELM {
		s.Hidden = cmp.Or(s.Hidden, 500)
	}
	s.Hidden, s.Samples, s.Iterations = cmp.Or(s.Hidden, 8), cmp.Or(s.Samples, 5000), cmp.Or(s.Iterations, 30)
	s.Rate, s.Epochs = cmp.Or(s.Rate, 0.01), cmp.Or(s.Epochs, 20)
	if len(s.Sweeps) == 0 {
		s.Sweeps = []int{10}
	}
	return s
}

func (s *Settings) validate(p *solver.Problem) error {
	weights := s.Hidden*(inputs(p)+2) + 1
	switch {
	case s.Method > ELM:
		return fmt.Errorf("there is no method number %d", s.Method)
	case s.Hidden < 1 || s.Hidden > MaxHidden:
		return fmt.Errorf("%d hidden nodes: give from 1 to %d", s.Hidden, MaxHidden)
	case s.Method == BP && weights > MaxWeights:
		return fmt.Errorf("%d hidden nodes make %d weights, and second-order training takes at most %d: use fewer, the gradient rule or an ELM", s.Hidden, weights, MaxWeights)
	case s.Samples <= s.Hidden || s.Samples > MaxSamples:
		return fmt.Errorf("%d training states: give more than the %d hidden nodes, and at most %d", s.Samples, s.Hidden, MaxSamples)
	case s.Iterations < 0 || s.Epochs < 0 || slices.Min(s.Sweeps) < solver.Unlimited:
		return errors.New("a number of iterations, sweeps or epochs may not be negative")
	case !(s.Rate > 0):
		return fmt.Errorf("the learning rate is %g; it must be positive", s.Rate)
	case p.Horizon > 0:
		return errors.New("the paper's networks do not apply to a horizon: they hold one value function, and a horizon has one for each step")
	case len(p.Constraints) > 0 || slices.ContainsFunc(p.States, func(s solver.State) bool { return s.Edge == grid.Wall }):
		return errors.New("the paper's networks do not apply to constraints or walls: a smooth network cannot hold the infinite cost of breaking one")
	}
	return cmp.Or(p.CheckFunction("StartValue", s.StartValue, 1), p.CheckFunction("StartPolicy", s.StartPolicy, len(p.Controls)))
}
