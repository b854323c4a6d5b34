package adapt

import (
	"cmp"
	"math"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/pbnjay/memory"

	"example.org/costogo/grid"
	"example.org/costogo/internal/bellman"
	"example.org/costogo/internal/mesh"
	"example.org/costogo/internal/plant"
	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A GridError says that the grid is too large or too coarse, and that the plant itself may be sound.
type GridError struct{ error }

func (e GridError) Unwrap() error { return e.error }

func gridErrorf(format string, args ...any) error {
	return GridError{plant.Errorf("state", format, args...)}
}

// A budget foresees the memory that a solve needs, in bytes.
type budget struct {
	options *Options
	limit   float64
	least   float64 // what the arrays of the present choices need without a cache of transitions,
	peak    int64   // and the whole program with one
}

const (
	threadsPart = 1.0 / 16 // of the memory, for the workspaces of threads after the first
	// infiniteBytes is for a node where values may be infinite: the level set, the safest control, and the arrays that find them or add to the bar.
	infiniteBytes = 28
)

// newBudget takes the least of the limit given, the machine's and the container's.
func newBudget(o *Options) budget {
	limit := uint64(math.MaxInt64)
	container, _ := memlimit.FromCgroup() // an error means that there is no limit
	for _, bytes := range []uint64{uint64(o.Memory), memory.TotalMemory(), container} {
		if bytes > 0 {
			limit = min(limit, bytes)
		}
	}
	return budget{options: o, limit: float64(limit)}
}

// usable returns the bytes that are left for the arrays.
func (b *budget) usable() float64 { return b.limit*(1-threadsPart) - float64(b.options.Overhead) }

// threads returns as many of the threads asked for as have room for their workspaces.
func (b *budget) threads(s mesh.Spec) int {
	const workspaces = 1 << 20 // one thread's, on all levels
	return int(min(float64(cmp.Or(b.options.Threads, runtime.GOMAXPROCS(0))), 1+b.limit*threadsPart/(workspaces+refinerBytes(s))))
}

// refinerBytes returns what one thread keeps for a refined search: Q at every control point, for a batch.
func refinerBytes(s mesh.Spec) float64 {
	const levelsAtOnce = 4 // with a horizon
	switch bytes := 8 * vec.Batch * s.ControlCombinations(); {
	case !s.Refine:
		return 0
	case s.Plant.Horizon > 0:
		return levelsAtOnce * bytes
	default:
		return bytes
	}
}

// leastBytes returns what some choices need without a cache.
func (b *budget) leastBytes(c *choices) float64 {
	// Every level has its own lists of the nodes of each axis, and of the control points in the order of the search.
	const perAxisNode, perControlPoint, perControlValue = 80, 24, 16
	s := c.spec
	nodes, _ := s.Nodes()
	stored, axes := nodes, 0.0
	for d, state := range s.Plant.States {
		if state.Edge == grid.Wrap { // the seam is stored twice, and for cubics a node to each side of it
			stored *= 1 + (1+2*float64(s.Method))/float64(s.Points[d])
		}
		axes += float64(s.Points[d]) * max(s.Box[d].Width()/state.Width(), 1)
	}
	for _, samples := range s.Samples {
		axes += float64(samples)
	}
	kept, passing := b.nodeBytes(c)
	controls := float64(perControlPoint+perControlValue*len(s.Samples)) * s.ControlCombinations()
	return stored*(kept*allLevels(s, nodes)+passing) + perAxisNode*axes + controls + refinerBytes(s)
}

// allLevels returns the nodes of all levels and probes, over those of the answer.
func allLevels(s mesh.Spec, nodes float64) float64 {
	const unhalved = 4 // levels of full size, where only the controls are coarsened or the box widened
	step, probes, open := 1.0, 0.0, s.Plant.HasEdge(grid.Open)
	for _, exact := range s.Exact {
		if !exact {
			step /= 2
		}
	}
	switch {
	case s.Lattice && !open:
		return 1
	case step == 1:
		return unhalved
	case open:
		probes += mesh.MaxWidening
	}
	if s.Plant.HasNormalNoise() {
		probes++
	}
	base := step
	if nodes*step > largestProbed {
		base *= step
	}
	return 1/(1-step) + probes*base
}

// nodeBytes returns what every level keeps for each node, and the most that the answer needs besides at any one time.
func (b *budget) nodeBytes(c *choices) (kept, passing float64) {
	const value, flags = 8, 1
	o, p := b.options, c.spec.Plant
	controls := value * float64(len(p.Controls))
	law, decoded := 4.0, controls // a law is the numbers of control points, which a table spells out
	if c.spec.Refine {
		law, decoded = controls, 0
	}
	kept = value + law
	table := value + decoded + flags    // its error bar, its law and its status
	iteration := float64(value + flags) // what extrapolation saves, and the schedule
	if c.spec.Method == stencil.Cubic {
		iteration += 2*value + 2*flags // the search for kinks
	}
	if o.Checkpoint != nil {
		iteration = max(iteration, 2*value+flags+law)
	}
	if p.IsConstrained() || c.beyond.Fatal {
		kept += infiniteBytes
	} else if p.Goal != nil {
		kept += value
	}
	if p.Horizon > 0 {
		kept += 3 * value // the level set, and both for the next step
		table += 2*value + law + value
		table *= float64(max(p.Horizon*min(o.TablesInMemory, 1), 1))
	}
	if o.Recursion != nil {
		iteration += 3 * value
	}
	if o.Observe != nil {
		iteration += table + value + law
	}
	return kept, max(table, iteration) + float64(max(o.TablesInMemory-1, 0))*TableBytes(p)
}

// TableBytes bounds what the tables of a solution take for each node.
func TableBytes(p *plant.Plant) float64 {
	return float64(max(p.Horizon, 1) * (8*(len(p.Controls)+4) + 1))
}

func (b *budget) fits(c *choices) bool {
	nodes, _ := c.spec.Nodes()
	return nodes <= mesh.MaxNodes && b.leastBytes(c) <= b.usable()
}

// admit refuses choices that do not fit, before anything is allocated, and else takes them as the present ones.
func (b *budget) admit(c *choices) error {
	s := c.spec
	nodes, _ := s.Nodes()
	points, limit := s.ControlCombinations(), float64(mesh.MaxControlPoints)
	if s.Refine {
		limit = mesh.MaxRefinedPoints
	}
	if points > limit {
		return plant.Errorf("control", "the controls have %.0f combinations of points, and the limit is %.0f: use fewer, with refine = true", points, limit)
	}
	b.least = b.leastBytes(c)
	if err := b.check(nodes, points, b.least); err != nil {
		return err
	}
	if nodes > mesh.MaxNodes {
		return gridErrorf("the grid has %.3g nodes, and the limit is %d: use fewer points", nodes, mesh.MaxNodes)
	}
	transitions := 8 * nodes * float64((len(s.Points)+1)*len(s.Plant.Quadrature().Draws))
	b.peak = b.options.Overhead + int64(b.least+min(b.spare(nodes, len(s.Points), b.least), transitions))
	return nil
}

func (b *budget) check(nodes, controlPoints, bytes float64) error {
	if bytes <= b.usable() {
		return nil
	}
	const roundUp = 1.005
	need := roundUp * (bytes + float64(b.options.Overhead)) / (1 - threadsPart)
	return gridErrorf("a grid of %.3g nodes and %.3g control points needs at least %s of memory, and the limit is %s: use fewer points",
		nodes, controlPoints, humanize.SIWithDigits(need, 2, "B"), humanize.Bytes(uint64(b.limit)))
}

// cacheFor returns what the cache of a level's transitions may take. To look for infinite values that were not foreseen leaves less.
func (b *budget) cacheFor(T *bellman.Operator, findInfinite bool) (int64, error) {
	const withCoarser = 1.5
	least, stored := b.least, float64(T.Layout.Len())
	if findInfinite && !T.Plant.IsConstrained() && !T.Scheme.Beyond.Fatal {
		least += withCoarser * infiniteBytes * stored
	}
	return int64(b.spare(stored, len(T.Mesh.Box), least)), b.check(float64(T.Mesh.Box.Len()), float64(T.Mesh.ControlPoints()), least)
}

// spare returns what a cache may take: one transition for each node, or more of a small grid's draws.
func (b *budget) spare(nodes float64, states int, least float64) float64 {
	const small, mostOfTheRest = 256 << 20, 7.0 / 8
	return max(min(max(8*nodes*float64(states+3), small), (b.usable()-least)*mostOfTheRest), 0)
}
