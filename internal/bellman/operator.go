// Package bellman holds the Bellman operators T and T_μ on one mesh. At each node x,
//
//	Q(x, u)    = Σ_w p(w) · [ c(x, u, w) + g(x, u, w) · I[V](y(x, u, w)) ]
//	(T_μ V)(x) = Q(x, μ(x))                                            (12), in [Sweeper.Evaluate]
//	(T V)(x)   = min over u of Q(x, u)                           (11), (13), in [Workspace.Minimize]
//
// I is the interpolant. The cost c, the weight g and the successor y are those of [plant.Step]: as a
// rule U, γ and F. Beyond the box they follow [Beyond]. docs/equation.md has the whole scheme.
//
// All values are costs to minimise, and +Inf is stored as [stencil.Huge].
package bellman

import (
	"cmp"
	"math"
	"slices"

	"example.org/costogo/grid"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/pool"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A Scheme is what fixes an operator, besides the plant and the mesh.
type Scheme struct {
	Method stencil.Method
	Refine bool // search between the control points
	Beyond Beyond
	Ghosts bool // see [plant.Graph.Step]
}

// An Operator is T at step K. It never changes: V and the law are arguments, and a method that
// returns an Operator gives a variant. It is safe for concurrent use unless it has a pool.
type Operator struct {
	Plant  *plant.Plant
	Mesh   mesh.Mesh
	Scheme Scheme
	Layout *stencil.Layout
	K      int
	Pool   *pool.Pool

	order     []int       // of the search: the numbers of the control points
	points    [][]float64 // each control at every control point, by number
	strict    bool
	unsnapped bool

	programs   *programs
	workspaces *workspaces
}

var serial = pool.New(1)

// New returns the operator at step 0, on one goroutine.
func New(p *plant.Plant, m mesh.Mesh, s Scheme) *Operator {
	T := &Operator{
		Plant: p, Mesh: m, Scheme: s, Layout: stencil.NewLayout(m.Box, s.Method), Pool: serial,
		order: searchOrder(m.Controls, p.Rest().U), points: combine(m.Controls), workspaces: &workspaces{},
	}
	T.programs = newPrograms(T)
	return T
}

// At returns the operator of step k.
func (T Operator) At(k int) *Operator {
	T.K = k
	return &T
}

// On returns the operator that runs its batches on a pool, or if that is nil on the caller's goroutine.
func (T Operator) On(p *pool.Pool) *Operator {
	T.Pool = cmp.Or(p, serial)
	return &T
}

// Strict returns the operator for which a NaN at a state in the range is an error, or is only an inadmissible step.
func (T Operator) Strict(strict bool) *Operator {
	T.strict = strict
	return &T
}

// Unsnapped returns the operator that carries states from step to step as they are, even within rounding of a node.
func (T Operator) Unsnapped() *Operator {
	T.unsnapped = true
	return &T
}

// Refined returns the operator that searches between the control points.
func (T Operator) Refined() *Operator {
	T.Scheme.Refine = true
	return &T
}

// Jittered returns the operator whose control points are those of [mesh.Jittered], under the same numbers.
func (T Operator) Jittered() *Operator {
	T.points = combine(mesh.Jittered(T.Plant, T.Mesh.Controls))
	return &T
}

// Unboxed returns the operator that takes V at the successor itself, wherever that is.
func (T Operator) Unboxed() *Operator {
	T.Scheme.Beyond = Beyond{}
	return &T
}

// Within returns the operator for values on a part of the box, which must hold every state that is looked up.
func (T Operator) Within(w grid.Window) *Operator {
	if w.Len() < T.Mesh.Box.Len() {
		T.Layout, T.workspaces = stencil.NewLayout(T.Mesh.Box.Crop(w), T.Scheme.Method), &workspaces{}
	}
	return &T
}

// IsLast reports whether the step ends at the horizon.
func (T *Operator) IsLast() bool { return T.K == T.Plant.Horizon-1 }

// RestPoint returns the number of the control point nearest to the rest control.
func (T *Operator) RestPoint() uint32 { return uint32(T.order[0]) }

// combine returns each control's value in every combination of their points, numbered with the first control slowest.
func combine(controls [][]float64) [][]float64 {
	count := mesh.Mesh{Controls: controls}.ControlPoints()
	points, stride := vec.Rows(len(controls), count), count
	for j, own := range controls {
		stride /= len(own)
		for number := range count {
			points[j][number] = own[number/stride%len(own)]
		}
	}
	return points
}

// searchOrder lists the numbers of the control points. Each control begins at rest and works outwards, so that ties
// go to the mildest control.
func searchOrder(controls [][]float64, rest []float64) []int {
	order := []int{0}
	for j, points := range controls {
		own := upTo(len(points))
		slices.SortStableFunc(own, func(a, b int) int {
			return cmp.Compare(math.Abs(points[a]-rest[j]), math.Abs(points[b]-rest[j]))
		})
		longer := make([]int, 0, len(order)*len(own))
		for _, number := range order {
			for _, i := range own {
				longer = append(longer, number*len(own)+i)
			}
		}
		order = longer
	}
	return order
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
