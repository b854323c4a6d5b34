package neural

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/gpi"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/pool"
	"example.org/costogo/solver"
)

// ErrDiverged says that the critic grew without bound. It wraps [solver.ErrNotConverged].
var ErrDiverged = fmt.Errorf("%w: the critic diverged", solver.ErrNotConverged)

const (
	// mostSweeps bounds Algorithm 1 and an unlimited N_i.
	mostSweeps = 200
	// settled is the change, as a fraction of the largest value, below which a network's own error hides any more.
	settled = 1e-4
)

// Train runs the given number of iterations. Its result depends on the problem and the settings alone.
// It has no error bar: grade it against a table.
func Train(ctx context.Context, p solver.Problem, s Settings) (*Networks, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	s = s.withDefaults()
	if err := s.validate(&p); err != nil {
		return nil, err
	}
	threads := pool.New(0)
	defer threads.Close()
	box, err := visitedBox(ctx, &p, s.Seed, threads)
	if err != nil {
		return nil, err
	}
	t, err := newTrainer(ctx, &p, s, box, threads)
	if err == nil {
		err = t.run(ctx)
	}
	if err != nil {
		return nil, err
	}
	return t.Networks, nil
}

// A trainer is the [gpi.Starter] of the networks.
type trainer struct {
	*Networks
	Settings
	plant   *plant.Plant
	grid    grid.Grid // covers the box
	beyond  bellman.Beyond
	threads *pool.Pool
	fitter  fitter

	states   [][]float64
	blocks   []block
	values   []float64   // the critic at the states
	controls [][]float64 // and the law
}

func newTrainer(ctx context.Context, p *solver.Problem, s Settings, box [][2]float64, threads *pool.Pool) (*trainer, error) {
	random := rand.New(rand.NewPCG(s.Seed, 0))
	t := &trainer{Networks: &Networks{Box: box, problem: p}, Settings: s, plant: (*plant.Plant)(p), threads: threads, states: randomStates(box, s.Samples, random)}
	if p.IsRegulator() {
		// Every path ends at the equilibrium, and adds up the critic's errors on its way.
		// So half of the states are drawn towards it, where they keep those errors small.
		for _, x := range t.states[:s.Samples/2] {
			fraction := random.Float64()
			for d, c := range t.plant.Rest().X {
				x[d] = c + fraction*(x[d]-c)
			}
		}
	}
	t.blocks, t.values = t.encode(t.states), make([]float64, s.Samples)
	spread := 1.0
	if s.Method == ELM { // its hidden layer is never trained, and needs more variety
		spread = 2
	}
	t.critic = newPerceptron(inputs(p), s.Hidden, spread, random)
	for range p.Controls {
		t.actors = append(t.actors, t.critic.clone())
	}
	t.controls = t.Controls(t.states)
	err := t.coverBox(ctx)
	if err != nil {
		return nil, err
	}
	switch s.Method {
	case BP:
		t.fitter = withRestarts(levenbergMarquardt(t.blocks, s.Epochs), t.blocks, random)
	case BPGradient:
		t.fitter = gradientRule(t.blocks, s.Rate, s.Epochs, random)
	case ELM:
		t.fitter, err = leastSquares(t.blocks, t.critic.clone())
	}
	return t, err
}

func randomStates(box [][2]float64, count int, random *rand.Rand) [][]float64 {
	states := make([][]float64, count)
	for i := range states {
		for _, ends := range box {
			states[i] = append(states[i], ends[0]+random.Float64()*(ends[1]-ends[0]))
		}
	}
	return states
}

func (t *trainer) run(ctx context.Context) error {
	if err := t.start(ctx); err != nil {
		return err
	}
	return gpi.Algorithm3(ctx, t, func(s gpi.Sweep) (last, stop bool, err error) {
		t.Residual = s.Residual
		sweeps := gpi.Sweeps(t.Sweeps, s.I)
		last = s.J == sweeps || sweeps == solver.Unlimited && (s.J == mostSweeps || s.Change <= settled*largest(t.values))
		return last, last && s.I == t.Iterations, t.observe(gpi.Index{I: s.I, J: s.J, Last: last})
	})
}

func (t *trainer) observe(at gpi.Index) error {
	if t.Observe == nil {
		return nil
	}
	return t.Observe(Iterate{at.I, at.J, at.Last, t.clone()})
}

// start runs Algorithm 2 with Ψ as its only candidate, which is kept even if it fails; and then, given v₀, Algorithm 1.
func (t *trainer) start(ctx context.Context) (err error) {
	points := t.plant.AtRest(t.states...)
	t.StartHolds, err = gpi.Algorithm2(ctx, t, func(number int) (chosen bool, err error) {
		if number == 0 && t.StartValue != nil {
			_, err = t.fitCritic(t.plant.Scalars(t.StartValue, points...))
		}
		return number == 0, err
	})
	switch {
	case err != nil:
		return err
	case t.StartPolicy == nil:
		return t.observe(gpi.Index{Last: true})
	}
	if err := t.fitActors(t.plant.Apply(t.StartPolicy, len(t.actors), points)); err != nil {
		return err
	}
	return gpi.Algorithm1(ctx, t, func(at gpi.Index) error {
		if at.J == mostSweeps {
			return fmt.Errorf("%w: the value of the first law still rises after %d sweeps, so it may not be admissible", solver.ErrNotConverged, mostSweeps)
		}
		return t.observe(at)
	})
}

// Excess implements [gpi.Starter], at the training states.
func (t *trainer) Excess(ctx context.Context) (excess, tolerance float64, err error) {
	const fitError = 10 * settled
	improved, _, err := t.greedy(ctx, t.states, t.controls)
	floats.AddScaled(improved, -t.plant.Sign(), t.values)
	return floats.Max(improved), fitError * largest(t.values), err
}

// Improve fits the action networks to the greedy controls (72), and then the critic to their cost.
func (t *trainer) Improve(ctx context.Context) (float64, error) {
	_, greedy, err := t.greedy(ctx, t.states, t.controls)
	if err == nil {
		err = t.fitActors(greedy)
	}
	if err != nil {
		return 0, err
	}
	return t.Evaluate(ctx)
}

// Evaluate fits the critic to U + V̂(F) under the action networks (70).
func (t *trainer) Evaluate(ctx context.Context) (float64, error) {
	targets, err := t.operator(1).Q(ctx, t.value(), t.states, t.controls)
	if err != nil {
		return 0, err
	}
	for i, cost := range targets {
		targets[i] = t.plant.Published(cost)
	}
	return t.fitCritic(targets)
}

func (t *trainer) fitActors(controls [][]float64) error {
	for j, actor := range t.actors {
		if err := t.fit(actor, column(controls, j), t.plant.Rest().U[j]); err != nil {
			return err
		}
	}
	t.controls = t.Controls(t.states)
	return nil
}

// fitCritic returns the largest change that it made.
func (t *trainer) fitCritic(targets []float64) (float64, error) {
	if err := t.fit(t.critic, targets, 0); err != nil {
		return 0, err
	}
	before := t.values
	t.values = t.critic.outputs(t.blocks)
	return floats.Distance(t.values, before, math.Inf(1)), nil
}

// fit trains a network. In a regulator its output at the equilibrium is then set to atRest: with
// no discount, an error there would be added again at every sweep, and the plant would never rest.
func (t *trainer) fit(net *perceptron, targets []float64, atRest float64) error {
	if i := slices.IndexFunc(targets, func(y float64) bool { return !(math.Abs(y) < 1e100) }); i >= 0 {
		return fmt.Errorf("%w: a target at the state %.4g is %g, so the cost there may be infinite", ErrDiverged, t.states[i], targets[i])
	}
	if size := largest(targets); size == 0 {
		net.scale(0)
	} else {
		net.scale(1 / size)
		t.fitter(net, floats.ScaleTo(make([]float64, len(targets)), 1/size, targets))
		net.scale(size)
	}
	if t.problem.IsRegulator() {
		*net.offset() += atRest - net.outputs(t.encode([][]float64{t.plant.Rest().X}))[0]
	}
	if sum := floats.Sum(net.Weights); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fmt.Errorf("%w: lower the learning rate", ErrDiverged)
	}
	return nil
}

func largest(x []float64) float64 { return floats.Norm(x, math.Inf(1)) }

func column(rows [][]float64, j int) []float64 {
	c := make([]float64, len(rows))
	for i, row := range rows {
		c[i] = row[j]
	}
	return c
}
