package hdf5

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
)

// This file holds what it takes to read other programs' datasets.

const nameSize = 4096

// name returns the text that get writes, as the library's functions do, or "" if it writes none.
func name(get func(text *C.char, size C.size_t)) string {
	var text [nameSize]C.char
	get(&text[0], nameSize)
	return C.GoString(&text[0])
}

// Dimensions returns the name of each axis: that of its dimension scale, as netCDF has it, or its label, or "".
func (d *Dataset) Dimensions() (names []string, err error) {
	err = d.do(func(*call) {
		for axis := range d.shape {
			found := name(func(text *C.char, size C.size_t) { C.dimension_name(d.id, C.uint(axis), text, size) })
			_, found = path.Split(found)
			names = append(names, found)
		}
	})
	return names, err
}

// CheckStorage returns an error if the numbers cannot be had. The library
// itself gives zeros, and no error, for a virtual dataset whose source is gone.
func (d *Dataset) CheckStorage() error {
	return d.do(func(c *call) { c.checkStorage(d.id, 0) })
}

func (c *call) checkStorage(dataset C.hid_t, depth int) {
	const deepest = 8 // of virtual datasets within one another, which may form a ring
	creation := c.temporary(C.H5Dget_create_plist(dataset))
	for i := range C.H5Pget_nfilters(creation) {
		var filter C.H5Z_filter_t
		called := name(func(text *C.char, size C.size_t) {
			filter = C.H5Pget_filter2(creation, C.uint(i), nil, nil, nil, size, text, nil)
		})
		if c.err == nil && C.H5Zfilter_avail(filter) <= 0 {
			c.err = fmt.Errorf(`it is compressed by the filter %q, which this HDF5 library lacks: save it with compression="gzip", or with none`, called)
		}
	}
	switch {
	case c.err != nil || C.H5Pget_layout(creation) != C.H5D_VIRTUAL:
	case depth == deepest:
		c.err = errors.New("it is a virtual dataset that leads back to itself")
	default:
		c.checkSources(dataset, creation, depth)
	}
}

func (c *call) checkSources(dataset, creation C.hid_t, depth int) {
	var count C.size_t
	c.check(C.H5Pget_virtual_count(creation, &count))
	own := name(func(text *C.char, size C.size_t) { C.H5Fget_name(dataset, text, size) })
	unmapped := C.H5Sget_simple_extent_npoints(c.temporary(C.H5Dget_space(dataset)))
	for i := range count {
		file := name(func(text *C.char, size C.size_t) { C.H5Pget_virtual_filename(creation, i, text, size) })
		source := name(func(text *C.char, size C.size_t) { C.H5Pget_virtual_dsetname(creation, i, text, size) })
		places := []string{filepath.Join(filepath.Dir(own), file), file} // where the library looks
		if file == "." {
			places = []string{own}
		}
		if filepath.IsAbs(file) {
			places = []string{file, filepath.Join(filepath.Dir(own), filepath.Base(file))}
		}
		id := C.hid_t(-1)
		if found := slices.IndexFunc(places, Is); found >= 0 && c.err == nil {
			id = C.H5Dopen2(c.temporary(C.open_file(c.text(places[found]), c.temporary(C.new_file_access()))), c.text(source), C.H5P_DEFAULT)
		}
		if id < 0 {
			c.err = fmt.Errorf("it is a virtual dataset, and its source, %s in %s, cannot be opened: put that file beside this one", source, file)
			return
		}
		c.checkStorage(c.temporary(id), depth+1)
		unmapped -= C.H5Sget_select_npoints(c.temporary(C.H5Pget_virtual_vspace(creation, i)))
	}
	if unmapped > 0 && c.err == nil {
		c.err = fmt.Errorf("it is a virtual dataset, and %d of its entries have no source", unmapped)
	}
}
