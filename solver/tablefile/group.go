package tablefile

import (
	"errors"
	"slices"

	"example.org/costogo/internal/hdf5"
)

// A group adds datasets under one path of a file, and can take them out again.
type group struct {
	file    *hdf5.File
	path    string
	grows   bool // along the first axis of each dataset that has the scale [iterationAxis]
	created map[string]*hdf5.Dataset
}

func newGroup(f *hdf5.File, path string) *group {
	return &group{file: f, path: path, created: map[string]*hdf5.Dataset{}}
}

// chunkEntries makes a chunk of floats 128 KiB: little to read for one state, and few calls for a whole table.
const chunkEntries = 1 << 14

// blockNodes is the most nodes that are copied at a time: several chunks, and little memory.
const blockNodes = 8 * chunkEntries

// chunkShape takes whole axes from the last, and cuts the first that does not fit into near-equal
// pieces. A chunk is then one run of the table, and is written by one copy.
func chunkShape(shape []int) []int {
	chunk, room := make([]int, len(shape)), chunkEntries
	for d, n := range slices.Backward(shape) {
		pieces := (n + room - 1) / room
		chunk[d] = (n + pieces - 1) / pieces
		room = max(room/n, 1)
	}
	return chunk
}

// addArray adds a dataset that holds only fill, with a scale for each axis.
func addArray[T hdf5.Number](g *group, name string, shape []int, fill T, scales []*hdf5.Dataset) (*hdf5.Dataset, error) {
	grows := g.grows && (scales != nil || name == iterationAxis)
	d, err := hdf5.CreateDataset(g.file, g.path+name, hdf5.Layout[T]{Shape: shape, Chunk: chunkShape(shape), Fill: fill, Grows: grows})
	if err != nil {
		return nil, err
	}
	g.created[name] = d
	return d, d.Attach(scales)
}

func addList[T hdf5.Number](g *group, name string, entries []T, scales ...*hdf5.Dataset) (*hdf5.Dataset, error) {
	shape := []int{len(entries)}
	d, err := addArray[T](g, name, shape, 0, scales)
	if err != nil {
		return nil, err
	}
	return d, hdf5.Write(d, entries, hdf5.Transfer{Shape: shape})
}

func addScale[T hdf5.Number](g *group, name string, nodes []T) (*hdf5.Dataset, error) {
	d, err := addList(g, name, nodes)
	if err != nil {
		return nil, err
	}
	return d, d.MakeScale(name)
}

// count returns n whole numbers from first.
func count(first, n int) []int64 {
	numbers := make([]int64, n)
	for i := range numbers {
		numbers[i] = int64(first + i)
	}
	return numbers
}

func (g *group) remove() error {
	for name, d := range g.created {
		if err := errors.Join(d.Close(), g.file.Delete(g.path+name)); err != nil {
			return err
		}
	}
	return nil
}
