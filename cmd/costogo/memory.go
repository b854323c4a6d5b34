package main

import (
	"runtime"
	"runtime/debug"

	"example.org/costogo/grid"
	"example.org/costogo/solver"
)

// The bytes that the process needs besides a solve's arrays.
const (
	outsideHeap = 36 << 20 // the program's code, and the HDF5 library's buffers
	overhead    = outsideHeap + 6<<20
)

// limitMemory holds the process to that many bytes, by collecting garbage before it would grow past them.
func limitMemory(bytes int64) (restore func()) {
	before := debug.SetMemoryLimit(max(bytes-outsideHeap, 0))
	return func() { debug.SetMemoryLimit(before) }
}

// collectEarly keeps garbage small beside a large table. By default the heap doubles between
// collections; these arrays hold no pointers, so that frequent ones cost little.
func collectEarly(nodes int) {
	const largeTable, garbagePercent = 1 << 19, 15
	if nodes > largeTable {
		debug.SetGCPercent(garbagePercent)
	}
}

// collectAtReport frees what a large solve has finished with before it makes new arrays. A concurrent collection would lag behind them.
func collectAtReport(p solver.Progress) {
	const large, veryLarge = 1 << 17, 1 << 21
	nodes := grid.Window{Shape: p.Shape}.Len()
	collectEarly(nodes)
	switch {
	case nodes > veryLarge && p.Iteration == 0: // the pages too, since the next grid's arrays have other sizes
		debug.FreeOSMemory()
	case nodes > large:
		runtime.GC()
	}
}
