package tablefile

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"example.org/costogo/internal/atomicfile"
	"example.org/costogo/solver"
)

// CheckRoom returns an error if the disk cannot hold the tables of p on grids of those shapes: the range
// and, if it is wider, the working box. It counts only while no table is stored, and is meant for the start of a long solve.
func (w *Writer) CheckRoom(p *solver.Problem, shapes ...[]int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tables != nil {
		return nil
	}
	need := Size(p, shapes...)
	if free, perFile := atomicfile.Room(w.path); need > min(free, perFile) {
		return atomicfile.Explain(w.path, fmt.Errorf("it needs %s, and there is room for %s",
			humanize.SIWithDigits(need, 1, "B"), humanize.SIWithDigits(min(free, perFile), 1, "B")))
	}
	return nil
}

// Size bounds the bytes of a file with the tables of p on grids of those shapes. Equal shapes are one grid.
func Size(p *solver.Problem, shapes ...[]int) float64 {
	const (
		perFile  = 1 << 16 // attributes, history and the headers of datasets
		perChunk = 128     // its checksum, its frame and its entry in the index
	)
	floats := float64(len(tableColumns(p, optionalColumns)))
	if len(p.Constraints) == 0 { // there is no continued value; whether there is a level set, only the solve tells
		floats--
	}
	size := float64(perFile)
	for _, shape := range slices.CompactFunc(slices.Clone(shapes), slices.Equal) {
		if p.Horizon > 0 {
			shape = slices.Concat([]int{p.Horizon}, shape)
		}
		chunks, entries := 1.0, 1.0
		for d, length := range chunkShape(shape) { // a chunk at the edge is stored whole
			chunks *= float64((shape[d] + length - 1) / length)
			entries *= float64(length)
			size += 8 * float64(shape[d])
		}
		size += chunks * (entries*(8*floats+1) + perChunk*(floats+1))
	}
	return size
}
