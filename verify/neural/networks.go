package neural

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/vec"
	"example.org/costogo/solver"
	"example.org/costogo/verify"
)

// Networks are a critic network and an action network for each control. Their methods are safe for
// concurrent use, and give NaN for a state with the wrong number of coordinates.
type Networks struct {
	// Box holds the lowest and the highest coordinate of the training states, on each axis.
	Box [][2]float64
	// Residual is the largest change that the last improvement made to the critic at a training state.
	Residual float64
	// StartHolds says whether Ψ satisfied (67) at the training states. A file of networks does not keep it.
	StartHolds bool

	problem *solver.Problem
	critic  *perceptron
	actors  []*perceptron
}

// Values returns the critic's output at each state.
func (n *Networks) Values(states [][]float64) []float64 { return n.critic.outputs(n.encode(states)) }

// Controls returns the action networks' outputs at each state, each moved to the nearest allowed control.
func (n *Networks) Controls(states [][]float64) [][]float64 {
	m, blocks := len(n.actors), n.encode(states)
	all := make([]float64, m*len(states))
	for j, actor := range n.actors {
		for i, u := range actor.outputs(blocks) {
			all[i*m+j] = n.problem.Controls[j].Nearest(u)
		}
	}
	return slices.Collect(slices.Chunk(all, m))
}

// Candidate returns the networks in the form that [verify.Compare] grades.
func (n *Networks) Candidate() verify.Candidate {
	return verify.Candidate{
		Value: func(_ int, states [][]float64) ([]float64, error) { return n.Values(states), nil },
		Law:   func(_ int, states [][]float64) ([][]float64, error) { return n.Controls(states), nil },
	}
}

func (n *Networks) clone() *Networks {
	c := *n
	c.critic, c.actors = n.critic.clone(), nil
	for _, actor := range n.actors {
		c.actors = append(c.actors, actor.clone())
	}
	return &c
}

// inputs counts the networks' inputs: one for each state, and one more for each that wraps.
func inputs(p *solver.Problem) int {
	count := len(p.States)
	for _, s := range p.States {
		if s.Edge == grid.Wrap {
			count++
		}
	}
	return count
}

// encode scales the box to [−1, 1] on each axis. A wrapped state t becomes cos πt and sin πt.
func (n *Networks) encode(states [][]float64) []block {
	var blocks []block
	for part := range slices.Chunk(states, vec.Batch) {
		b := block{first: len(blocks) * vec.Batch, count: len(part)}
		for d, ends := range n.Box {
			t := make([]float64, vec.Pad(len(part)))
			for i, x := range part {
				t[i] = math.NaN()
				if len(x) == len(n.Box) {
					t[i] = (2*x[d] - ends[0] - ends[1]) / (ends[1] - ends[0])
				}
			}
			if b.inputs = append(b.inputs, t); n.problem.States[d].Edge == grid.Wrap {
				sine := make([]float64, len(t))
				vec.Mul(t, t, vec.Uniform(math.Pi))
				vec.Sin(sine, t)
				vec.Cos(t, t)
				b.inputs = append(b.inputs, sine)
			}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

const format = "costogo networks 1"

// Signature is how the text of [Networks.Save] begins.
const Signature = `{"format":"` + format + `"`

type savedNetworks struct {
	Format   string        `json:"format"`
	Names    []string      `json:"names"` // of the states, then of the controls
	Box      [][2]float64  `json:"box"`
	Residual float64       `json:"residual"`
	Critic   *perceptron   `json:"critic"`
	Actors   []*perceptron `json:"actors"`
}

func names(p *solver.Problem) (all []string) {
	for _, s := range p.States {
		all = append(all, s.Name)
	}
	for _, c := range p.Controls {
		all = append(all, c.Name)
	}
	return all
}

// Save writes the networks as JSON.
func (n *Networks) Save(w io.Writer) error {
	return json.NewEncoder(w).Encode(savedNetworks{format, names(n.problem), n.Box, n.Residual, n.critic, n.actors})
}

// Load reads what [Networks.Save] wrote, for a problem with the same states and controls.
func Load(r io.Reader, p *solver.Problem) (*Networks, error) {
	const longest = 1 << 24 // bytes: several times the largest networks
	if r == nil || p == nil {
		return nil, errors.New("the reader or the problem is nil")
	}
	var saved savedNetworks
	if err := json.NewDecoder(io.LimitReader(r, longest)).Decode(&saved); err != nil || saved.Format != format {
		return nil, errors.Join(errors.New("this is not a whole file of networks from costogo train"), err)
	}
	if !slices.Equal(saved.Names, names(p)) {
		return nil, fmt.Errorf("the networks are for %q, and the problem has %q", saved.Names, names(p))
	}
	misshapen := func(net *perceptron) bool {
		return net == nil || net.Inputs != inputs(p) || len(net.Weights)%(net.Inputs+2) != 1
	}
	if len(saved.Box) != len(p.States) || len(saved.Actors) != len(p.Controls) || misshapen(saved.Critic) || slices.ContainsFunc(saved.Actors, misshapen) {
		return nil, errors.New("the networks' sizes do not fit the problem")
	}
	return &Networks{Box: saved.Box, Residual: saved.Residual, problem: p, critic: saved.Critic, actors: saved.Actors}, nil
}
