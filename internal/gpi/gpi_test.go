package gpi

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
)

// A scalar is the critic V = p·x², v = −k·x of x' = a·x + u with the cost x² + u².
type scalar struct{ a, p, k float64 }

func (c *scalar) under(k float64) float64 { return 1 + k*k + c.p*(c.a-k)*(c.a-k) }
func (c *scalar) greedy() float64         { return c.a * c.p / (1 + c.p) }

func (c *scalar) Improve(ctx context.Context) (float64, error) {
	c.k = c.greedy()
	return c.Evaluate(ctx)
}

func (c *scalar) Evaluate(context.Context) (float64, error) {
	before := c.p
	c.p = c.under(c.k)
	return math.Abs(c.p - before), nil
}

func (c *scalar) Excess(context.Context) (float64, float64, error) {
	return c.under(c.greedy()) - c.p, 0, nil
}

// With a = 1, TV ≤ V exactly where p is at least the golden ratio.

func TestAlgorithm1StopsAtTheFirstIterateAboveTheOptimum(t *testing.T) {
	c := &scalar{a: 1, k: 0.5} // p runs 0, 1.25, 1.5625, 1.640625
	var seen []Index
	err := Algorithm1(t.Context(), c, func(at Index) error {
		seen = append(seen, at)
		return nil
	})
	if want := []Index{{0, 0, false}, {0, 1, false}, {0, 2, false}, {0, 3, true}}; err != nil || c.p != 1.640625 || !slices.Equal(seen, want) {
		t.Errorf("p = %v after %v, %v", c.p, seen, err)
	}
}

func TestAlgorithm2KeepsTheFirstCandidateThatPasses(t *testing.T) {
	for _, want := range []struct {
		candidates []float64
		holds      bool
		p          float64
	}{{[]float64{1, 1.6, 1.7, 9}, true, 1.7}, {[]float64{0, 1.6}, false, 1.6}} {
		c := &scalar{a: 1}
		holds, err := Algorithm2(t.Context(), c, func(number int) (bool, error) {
			if number == len(want.candidates) {
				return false, nil
			}
			c.p = want.candidates[number]
			return true, nil
		})
		if err != nil || holds != want.holds || c.p != want.p {
			t.Errorf("%v gives p = %v, %v, %v", want.candidates, c.p, holds, err)
		}
	}
}

func TestAlgorithm3FollowsTheSequenceToTheRiccatiSolution(t *testing.T) {
	c := &scalar{a: 2, p: 10}
	var seen [][2]int
	err := Algorithm3(t.Context(), c, func(s Sweep) (last, stop bool, err error) {
		seen = append(seen, [2]int{s.I, s.J})
		return s.J == Sweeps([]int{2, 0, 1}, s.I), s.Residual < 1e-14, nil
	})
	if want := [][2]int{{1, 0}, {1, 1}, {1, 2}, {2, 0}, {3, 0}, {3, 1}, {4, 0}, {4, 1}}; err != nil || !slices.Equal(seen[:len(want)], want) {
		t.Errorf("the iterates are %v, %v", seen, err)
	}
	if want := 2 + math.Sqrt(5); math.Abs(c.p-want) > 1e-13 { // p² − 4p − 1 = 0
		t.Errorf("p is %v, want %v", c.p, want)
	}
}

func TestAlgorithm3EndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := Algorithm3(ctx, &scalar{a: 1}, func(Sweep) (bool, bool, error) {
		cancel()
		return false, false, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
