package main

import (
	"runtime"
	"runtime/debug"

	"example.org/costogo/grid"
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

// collectNow frees what a solve on a large grid has finished with, before it makes new arrays. A concurrent collection would lag behind them.
func collectNow(shape []int) {
	const large, veryLarge = 1 << 17, 1 << 21
	switch nodes := (grid.Window{Shape: shape}).Len(); {
	case nodes > veryLarge: // the pages too, since the next arrays have other sizes
		collectEarly(nodes)
		debug.FreeOSMemory()
	case nodes > large:
		runtime.GC()
	}
}
