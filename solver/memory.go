package solver

import (
	"cmp"
	"math"
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/pbnjay/memory"

	"example.org/costogo/grid"
	"example.org/costogo/internal/vec"
	"example.org/costogo/interp"
)

// memoryLimit returns the least of the bytes given, the machine's and the container's.
func memoryLimit(given int64) int64 {
	limit := uint64(math.MaxInt64)
	container, _ := memlimit.FromCgroup() // an error means that there is no limit
	for _, bytes := range []uint64{uint64(given), memory.TotalMemory(), container} {
		if bytes > 0 {
			limit = min(limit, bytes)
		}
	}
	return int64(limit)
}

// threadShare is the part of the memory that threads after the first may take for their workspaces.
const threadShare = 1.0 / 16

// usable returns the bytes that are left for the arrays.
func (j *job) usable() float64 {
	return float64(j.memory)*(1-threadShare) - float64(j.settings.Overhead)
}

// threads returns as many of the threads asked for as have room for their workspaces.
func (j *job) threads(p *Problem) int {
	const workspaces = 1 << 20 // one thread's, on all levels
	s := j.settings
	s.Refine = s.Refine || s.Accuracy > 0
	room := float64(j.memory) * threadShare / (workspaces + newDesign(p, &s).polisherBytes())
	return int(min(float64(cmp.Or(s.Threads, runtime.GOMAXPROCS(0))), 1+room))
}

func (d *design) controlCombinations() float64 {
	combinations := 1.0
	for _, n := range d.samples {
		combinations *= float64(n)
	}
	return combinations
}

// polisherBytes returns what one thread keeps for a refined search: Q at every control point, for a batch.
func (d *design) polisherBytes() float64 {
	if !d.Refine {
		return 0
	}
	bytes := 8 * vec.Batch * d.controlCombinations()
	if d.Horizon > 0 { // all levels are at work together
		bytes *= 4
	}
	return bytes
}

// infiniteBytes is what a node needs where values may be infinite: the level
// set, the safest control, and the arrays that find them or add to the error bar.
const infiniteBytes = 28

// leastBytes returns what a design needs without a plan.
func (j *job) leastBytes(d *design) float64 {
	nodes, _ := d.nodes()
	stored, axes := nodes, 0.0
	for i, s := range d.States {
		if s.Edge == grid.Wrap {
			stored *= 1 + (1+2*float64(d.Interpolation))/float64(d.points[i])
		}
		axes += float64(d.points[i]) * max(d.reach[i].width()/s.width(), 1)
	}
	// Every level has its own lists of the nodes of each axis, and of the control points in the order of the search.
	const perAxisNode = 80
	perControlPoint := 24 + 16*float64(len(d.Problem.Controls))
	for _, samples := range d.samples {
		axes += float64(samples)
	}
	kept, passing := j.nodeBytes(d)
	return stored*(kept*d.levelsShare(nodes)+passing) + perAxisNode*axes + perControlPoint*d.controlCombinations() + d.polisherBytes()
}

// levelsShare returns the nodes of all levels and probes, over those of the answer.
func (d *design) levelsShare(nodes float64) float64 {
	halved := 0.0
	for _, exact := range d.Exact {
		if !exact {
			halved++
		}
	}
	switch {
	case d.Lattice && !d.hasOpenAxis():
		return 1
	case halved == 0: // only the controls are coarsened, or the box widened
		return 4
	}
	step, probes := math.Exp2(-halved), 0.0
	if d.hasOpenAxis() {
		probes += 2.5
	}
	if denser(d.Noises) != nil {
		probes++
	}
	base := step
	if nodes*step > largestProbed {
		base *= step
	}
	return 1/(1-step) + probes*base
}

// nodeBytes returns what every level keeps for each node, and the most that the answer needs besides at any one time.
func (j *job) nodeBytes(d *design) (kept, passing float64) {
	const value, flags = 8, 1
	controls := 8 * float64(len(d.Problem.Controls))
	law, decoded := 4.0, controls // a law is the numbers of control points, which a table spells out
	if d.Refine {
		law, decoded = controls, 0
	}
	kept = value + law
	table := value + decoded + flags    // its error bar, its law and its status
	iteration := float64(value + flags) // what extrapolation saves, and the schedule
	if d.Interpolation == interp.Cubic {
		iteration += 2*value + 2*flags // the search for kinks
	}
	if j.settings.Checkpoint != nil {
		iteration = max(iteration, 2*value+flags+law)
	}
	if d.isConstrained() || d.Beyond.Fatal {
		kept += infiniteBytes
	} else if d.Goal != nil {
		kept += value
	}
	switch {
	case d.Horizon > 0:
		kept += 3 * value // the level set, and both for the next step
		table += 2*value + law + value
		if j.settings.Store == nil {
			table *= float64(d.Horizon)
		}
	case j.settings.Observe != nil:
		iteration += 3*value + table + value + law
	case j.settings.byTheLetter():
		iteration += 3 * value
	}
	passing = max(table, iteration)
	if j.solvesTwice && j.settings.Store == nil {
		passing += d.tableBytes()
	}
	return kept, passing
}

func (j *job) fits(d *design) bool {
	nodes, _ := d.nodes()
	return nodes <= MaxNodes && j.leastBytes(d) <= j.usable()
}

// checkSize refuses a design that does not fit, before anything is allocated.
func (j *job) checkSize(d *design) error {
	nodes, _ := d.nodes()
	if err := d.checkControlPoints(); err != nil {
		return err
	}
	j.least = j.leastBytes(d)
	if err := j.checkMemory(nodes, d.controlCombinations(), j.least); err != nil {
		return err
	}
	if nodes > MaxNodes {
		return problemErrorf("state", "the grid has %.3g nodes, and the limit is %d: use fewer points", nodes, MaxNodes)
	}
	plan := min(j.spareBytes(nodes, len(d.States), j.least), 8*nodes*float64((len(d.States)+1)*len(newQuadrature(d.Noises).draws)))
	j.need = j.settings.Overhead + int64(j.least+plan)
	return nil
}

func (j *job) checkMemory(nodes, controlPoints, bytes float64) error {
	if bytes <= j.usable() {
		return nil
	}
	const roundUp = 1.005
	need := roundUp * (bytes + float64(j.settings.Overhead)) / (1 - threadShare)
	return problemErrorf("state", "a grid of %.3g nodes and %.3g control points needs at least %s of memory, and the limit is %s: use fewer points",
		nodes, controlPoints, humanize.SIWithDigits(need, 2, "B"), humanize.Bytes(uint64(j.memory)))
}

// leastFor returns what the design needs while l is solved. That is more than was foreseen if the
// problem has no constraints, and yet l is to be searched for infinite values.
func (j *job) leastFor(l *level, findInfinite bool) float64 {
	if findInfinite && !l.isConstrained() && !l.Beyond.Fatal {
		return j.least + 1.5*infiniteBytes*float64(l.layout.Len()) // half as much again for the coarser levels
	}
	return j.least
}

// spareBytes returns what a plan may take: one move for each node, or more of a small grid's draws.
func (j *job) spareBytes(nodes float64, states int, least float64) float64 {
	const small = 256 << 20
	return max(min(max(8*nodes*float64(states+3), small), (j.usable()-least)*7/8), 0)
}

// release drops what only the iteration needs.
func (l *level) release() {
	l.plan, l.schedule, l.rescue = plan{}, schedule{}, nil
	for _, w := range l.workers {
		if w != nil {
			clear(w.planned)
			w.polisher = nil
		}
	}
	l.collect()
}

// collect hands a large level's garbage back at once, since the collector would let the heap double first.
func (l *level) collect() {
	switch nodes := l.layout.Len(); {
	case nodes > 1<<21:
		debug.FreeOSMemory()
	case nodes > 1<<17:
		runtime.GC()
	}
}
