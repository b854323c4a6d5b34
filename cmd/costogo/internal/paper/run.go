package paper

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"example.org/costogo/grid"
	"example.org/costogo/internal/chart"
	"example.org/costogo/interp"
	"example.org/costogo/solver"
	"example.org/costogo/verify"
	"example.org/costogo/verify/neural"
)

// mesh holds the nodes, along each axis, at which iterates are drawn and compared; probes holds x0 and then all of them.
var (
	mesh   = grid.Span(-1, 1, 41)
	probes = func() [][]float64 {
		states := [][]float64{x0}
		for _, a := range mesh {
			for _, b := range mesh {
				states = append(states, []float64{a, b})
			}
		}
		return states
	}()
)

// A trace is what is kept of one run of the recursion.
type trace struct {
	iterates []iterate
	// For each i from 0: V_i over the mesh, V_i(x0), and the run from x0 under v_i, which is nil if there is no such law.
	surfaces []*chart.Heat
	values   []float64
	paths    []*verify.Rollout

	// rise is the largest increase, anywhere on the mesh, from an iterate to the next.
	rise float64
	// unsettled is the largest change made by the last sweep under a law, relative to the largest value.
	unsettled float64
	// unstable counts the laws that do not bring x0 to rest.
	unstable int
	start    *solver.Start

	previous []float64
}

type iterate struct {
	i, j  int
	value float64 // at x0
}

// add records V_{i,j}, given at the probes.
func (t *trace) add(i, j int, last bool, values []float64) {
	t.iterates = append(t.iterates, iterate{i, j, values[0]})
	change, largest := 0.0, 0.0
	for at := 0; i > 0 && at < len(values); at++ {
		t.rise = max(t.rise, values[at]-t.previous[at])
		change = max(change, math.Abs(values[at]-t.previous[at]))
		largest = max(largest, values[at])
	}
	t.previous = values
	if last {
		t.surfaces = append(t.surfaces, &chart.Heat{X: mesh, Y: mesh, Z: values[1:]})
		t.values = append(t.values, values[0])
	}
	if last && j > 0 && i > 0 {
		t.unsettled = max(t.unsettled, change/largest)
	}
}

// follow records the run from x0 under a law, or that there is no law.
func (e *example) follow(ctx context.Context, t *trace, law verify.Law) error {
	if law == nil {
		t.paths = append(t.paths, nil)
		return nil
	}
	runs, err := verify.Simulate(ctx, e.optimum, [][]float64{x0}, verify.Simulation{Law: law, KeepPaths: true})
	if err != nil {
		return err
	}
	t.paths = append(t.paths, &runs[0])
	if !runs[0].End.Complete() {
		t.unstable++
	}
	return nil
}

func (e *example) settings() solver.Settings {
	return solver.Settings{Interpolation: interp.Cubic, Refine: true, Points: e.points}
}

func (e *example) runTables(ctx context.Context) (err error) {
	e.optimum, err = solver.Solve(ctx, e.problem, e.settings())
	if err != nil {
		return err
	}
	e.best, err = e.optimum.At(x0...)
	if err != nil {
		return err
	}
	for i, sweeps := range e.sequences {
		e.runs[i], err = e.runTable(ctx, e.startValue, sweeps, e.iterations)
		if err != nil {
			return err
		}
	}
	return nil
}

// runTable makes that many improvements, or fewer if it converges.
func (e *example) runTable(ctx context.Context, start solver.Function, sweeps []int, iterations int) (*trace, error) {
	t := &trace{}
	s := e.settings()
	s.StartValue = start
	s.StartPolicy = e.startPolicy
	s.Sweeps = sweeps
	law := e.firstLaw()
	errEnough := errors.New("enough")
	s.Observe = func(it solver.Iterate) error {
		estimates, err := it.Solution.Values(0, probes)
		if err != nil {
			return err
		}
		values := make([]float64, len(estimates))
		for i, estimate := range estimates {
			values[i] = estimate.Value
		}
		t.add(it.I, it.J, it.Last, values)
		if !it.Last {
			return nil
		}
		err = e.follow(ctx, t, law)
		if err == nil && it.I == iterations {
			err = errEnough
		}
		t.start = it.Solution.Start
		law = func(_ int, states [][]float64) ([][]float64, error) {
			_, controls, err := it.Solution.Lookahead(0, states)
			return controls, err
		}
		return err
	}
	if _, err := solver.Solve(ctx, e.problem, s); err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return t, nil
}

// firstLaw returns v_0, or nil if the example has none.
func (e *example) firstLaw() verify.Law {
	if e.startPolicy == nil {
		return nil
	}
	return func(_ int, states [][]float64) ([][]float64, error) {
		return e.problem.Apply(e.startPolicy, 1, []solver.Point{{X: states[0]}}), nil
	}
}

// A network is a pair of critic and action networks, with its run and its grade once it is trained.
type network struct {
	name   string
	method neural.Method
	hidden int

	*trace
	seconds float64
	grade   *verify.Comparison
}

func (e *example) train(ctx context.Context, n *network, samples int) error {
	n.trace = &trace{}
	began := time.Now()
	watching := time.Duration(0)
	networks, err := neural.Train(ctx, e.problem, neural.Settings{
		Method: n.method, Hidden: n.hidden, Samples: cmp.Or(samples, e.samples), Iterations: e.iterations,
		Sweeps: e.sequences[1], StartValue: e.startValue, StartPolicy: e.startPolicy,
		Observe: func(it neural.Iterate) error {
			defer func(from time.Time) { watching += time.Since(from) }(time.Now())
			n.add(it.I, it.J, it.Last, it.Networks.Values(probes))
			switch {
			case !it.Last:
				return nil
			case it.I == 0:
				return e.follow(ctx, n.trace, e.firstLaw())
			}
			return e.follow(ctx, n.trace, it.Networks.Candidate().Law)
		},
	})
	if err != nil {
		return err
	}
	n.seconds = (time.Since(began) - watching).Seconds()
	n.grade, err = verify.Compare(ctx, e.optimum, networks.Candidate(), verify.Grading{})
	return err
}
