package bellman

import (
	"math"

	"example.org/costogo/internal/stencil"
	"example.org/costogo/internal/vec"
)

// A schedule is the order of a sweep.
//
// Nodes come in runs of one vector, runs in batches, and batches in blocks. A block is computed from the
// values before it and then stored, so the order within it, and the number of threads, cannot matter. One
// block is the paper's synchronous sweep. Many blocks, in order of value, are a Gauss–Seidel sweep that
// follows optimal paths backwards, and so carries a change along a whole path at once.
type schedule struct {
	Batches []int     // 0, 1, …
	Blocks  [][]int   // stretches of Batches
	Changes []float64 // the largest change that each batch last made

	runs    []uint32
	pending []float64 // the results of a block
}

const (
	runsPerBatch     = vec.Batch / vec.Lanes
	fullBlocks       = 96 // how many blocks of full width a sweep has
	leastFullBlock   = 8  // batches
	improvementBlock = 16 // the fewest batches that an improvement takes at a time, to keep threads busy
	grain            = 3  // the fewest batches of an evaluation that pay for a thread
)

func (s *schedule) batch(b int) []uint32 {
	return s.runs[b*runsPerBatch : min((b+1)*runsPerBatch, len(s.runs))]
}

// listRuns lists the runs that hold a node which is not fixed, in the order of memory and in one block.
func (s *Sweeper) listRuns() {
	s.runs = s.runs[:0]
	for run := range uint32(vec.Pad(s.T.Layout.Len()) / vec.Lanes) {
		if word := int(run / 8); word >= len(s.fixed) || uint8(s.fixed[word]>>(run%8*8)) != 0xff {
			s.runs = append(s.runs, run)
		}
	}
	s.Batches = upTo((len(s.runs) + runsPerBatch - 1) / runsPerBatch)
	s.Blocks, s.Changes, s.current = [][]int{s.Batches}, make([]float64, len(s.Batches)), false
}

// Arrange schedules the sweeps to come, synchronously or in order of value. It must precede the first.
func (s *Sweeper) Arrange(V *Value, byValue bool) {
	s.listRuns()
	total, widest := len(s.Batches), len(s.Batches)
	if byValue {
		// Near the end of paths values are small and close together, so a block is at most a quarter of all before it.
		s.Blocks, widest = nil, max(total/fullBlocks, leastFullBlock)
		for first := 0; first < total; {
			end := min(first+min(max(first/4, 1), widest), total)
			s.Blocks = append(s.Blocks, s.Batches[first:end])
			first = end
		}
		s.sortRuns(V)
		widest += improvementBlock
	}
	if len(s.pending) != widest*vec.Batch {
		s.pending = make([]float64, widest*vec.Batch)
	}
}

// sortRuns deals the runs into blocks by their value, with a counting sort. Within a block they stay in the order of memory.
func (s *Sweeper) sortRuns(V *Value) {
	least, _ := V.Extremes(0, s.T.Layout.Len())
	keys, ranks := make([]uint16, len(s.runs)), make([]int32, 1<<16+1)
	for i, run := range s.runs {
		var sum, count float64
		for _, v := range V.values[int(run)*vec.Lanes:][:vec.Lanes] {
			if v < stencil.Finite {
				sum = sum + v - least
				count++
			}
		}
		// The leading bits of a positive float are a logarithmic scale.
		keys[i] = uint16(math.Float32bits(float32(max(sum, 0)/max(count, 1))) >> 15)
		ranks[int(keys[i])+1]++
	}
	for key := range 1 << 16 {
		ranks[key+1] += ranks[key]
	}
	blockOf, next := make([]int32, len(s.Batches)), make([]int, len(s.Blocks))
	for i, block := range s.Blocks {
		next[i] = block[0] * runsPerBatch
		for _, b := range block {
			blockOf[b] = int32(i)
		}
	}
	sorted := make([]uint32, len(s.runs))
	for i, run := range s.runs {
		block := blockOf[ranks[keys[i]]/runsPerBatch]
		ranks[keys[i]]++
		sorted[next[block]] = run
		next[block]++
	}
	s.runs = sorted
}

// pad makes the rest of the last run repeat the last node, as a sweep does.
func (s *Sweeper) pad(V *Value) {
	for i := s.T.Layout.Len(); i%vec.Lanes != 0; i++ {
		V.values[i] = V.values[i-1]
	}
}

// begin starts a workspace on a batch, and reports whether any of its nodes is fixed. Those lanes are idle.
func (s *Sweeper) begin(w *Workspace, b int) (anyFixed bool) {
	runs, last := s.batch(b), uint32(s.T.Layout.Len()-1)
	w.begin(len(runs) * vec.Lanes)
	w.Nodes = w.Nodes[:w.N]
	for i, run := range runs {
		nodes := (*[vec.Lanes]uint32)(w.Nodes[i*vec.Lanes:])
		for lane := range uint32(vec.Lanes) {
			nodes[lane] = min(run*vec.Lanes+lane, last)
		}
	}
	s.T.Layout.Coordinates(w.X, w.Nodes)
	for i := 0; i < w.N && len(s.fixed) > 0; i++ {
		if s.fixed.Contains(w.Nodes[i]) {
			w.Idle[i], anyFixed = true, true
		}
	}
	return anyFixed
}

// result returns where the i-th batch of a block puts its values.
func (s *schedule) result(block []int, i int) []float64 {
	return s.pending[i*vec.Batch:][:len(s.batch(block[i]))*vec.Lanes]
}

// store writes the results of the i-th batch of a block.
func (s *schedule) store(V *Value, block []int, i int) {
	s.Changes[block[i]] = vec.Scatter(V.values, s.batch(block[i]), s.result(block, i))
}

func (s *schedule) largestChange(block []int) (change float64) {
	for _, b := range block {
		change = max(change, s.Changes[b])
	}
	return change
}

// Spread returns up to most stored nodes, and at most every other one, spread evenly over the first batches.
func (s *Sweeper) Spread(batches, most int) (nodes []int) {
	runs := min(batches*runsPerBatch, len(s.runs))
	for i, count := 0, min(runs*vec.Lanes/2, most); i < count; i++ {
		nodes = append(nodes, int(s.runs[i*runs/count])*vec.Lanes+(3*i)%vec.Lanes)
	}
	return nodes
}

// ForRuns shows visit, in parallel, each run of V in the first batches, with its place in an array of that many batches.
func (s *Sweeper) ForRuns(V *Value, batches int, visit func(place int, values []float64)) {
	s.T.Pool.Stages([]int{batches}, 4*grain, func(_, _, b int) {
		for i, run := range s.batch(b) {
			visit(b*vec.Batch+i*vec.Lanes, V.values[int(run)*vec.Lanes:][:vec.Lanes])
		}
	})
}
