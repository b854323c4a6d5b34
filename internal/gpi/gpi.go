// Package gpi holds Algorithms 1, 2 and 3 of Liu, Wei and Yan (2015), in the paper's own steps. Tables and networks both run on them.
package gpi

import "context"

// A Critic holds a value function V and a law v.
type Critic interface {
	// Improve makes v greedy for V (11), and sets V to TV = U + V(F) under it (13). It returns the largest change.
	Improve(ctx context.Context) (change float64, err error)
	// Evaluate sets V to U + V(F) under v (12). It returns the largest change.
	Evaluate(ctx context.Context) (change float64, err error)
}

// A Starter is a critic that can try an improvement without making it.
type Starter interface {
	Critic
	// Excess returns the largest TV − V, and the tolerance to which the critic knows V. It may stop at the first excess above that.
	Excess(ctx context.Context) (excess, tolerance float64, err error)
}

// An Index names the iterate V_{I,J}. Last marks V_I, from which the next improvement starts.
type Index struct {
	I, J int
	Last bool
}

// Algorithm1 evaluates an admissible law v₀ until an improvement would raise no value. The critic starts with Ψ and v₀ (step 1).
// It shows each iterate to observe, which may end it with an error.
func Algorithm1(ctx context.Context, c Starter, observe func(Index) error) error {
	for j := 0; ; j++ { // step 5
		excess, tolerance, err := c.Excess(ctx) // step 2: the greedy law (58), and its value (59)
		if err != nil {
			return err
		}
		done := excess <= tolerance // step 3
		if err := observe(Index{0, j, done}); err != nil || done {
			return err // step 6
		}
		if _, err := c.Evaluate(ctx); err != nil { // step 4: (60)
			return err
		}
	}
}

// Algorithm2 tries functions Ψ until one satisfies (67), and reports whether one did. choose gives the
// critic the function with that number, from 0, or reports that there is none. The critic keeps the last.
func Algorithm2(ctx context.Context, c Starter, choose func(number int) (bool, error)) (holds bool, err error) {
	for number := 0; ; number++ {
		if chosen, err := choose(number); !chosen || err != nil { // step 1
			return false, err
		}
		excess, tolerance, err := c.Excess(ctx) // step 2: (65), (66)
		if err != nil {
			return false, err
		}
		if excess <= tolerance { // step 3: (67), TΨ − Ψ ≤ 0
			return true, nil // step 4
		}
	}
}

// A Sweep tells how the iterate V_{I,J} came about.
type Sweep struct {
	I, J     int
	Residual float64 // the change made by improvement I
	Change   float64 // the change made by this sweep, which for J = 0 is that improvement
}

// A Rule stands for the sequence N_i and the precision ε. It is shown each iterate, and
// reports whether J is N_I, and if so whether the iteration is over.
type Rule func(Sweep) (last, stop bool, err error)

// Algorithm3 is generalized policy iteration, from the V₀ that the critic has by Algorithm 1 or 2 (step 1).
func Algorithm3(ctx context.Context, c Critic, rule Rule) error {
	for i := 1; ; i++ {
		residual, err := c.Improve(ctx) // step 3
		if err != nil {
			return err
		}
		for s := (Sweep{i, 0, residual, residual}); ; s.J++ { // steps 2 and 4
			last, stop, err := rule(s)
			if err != nil || stop { // step 6
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if last { // step 5: (14)
				break
			}
			s.Change, err = c.Evaluate(ctx)
			if err != nil {
				return err
			}
		}
	}
}

// Unlimited is the N_i of policy iteration.
const Unlimited = -1

// Sweeps returns N_i from a sequence N_1, N_2, … whose last entry repeats.
func Sweeps(sequence []int, i int) int { return sequence[min(i, len(sequence))-1] }
