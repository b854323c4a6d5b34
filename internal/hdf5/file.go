package hdf5

// #include "shim.h"
import "C"

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"unsafe"
)

// Root is the path of the root group.
const Root = "/"

// A File is an open HDF5 file.
type File struct {
	id      C.hid_t
	writing bool
}

// Is reports whether the file at path bears HDF5's signature, which follows a
// header in files of MATLAB's version 7.3.
func Is(path string) bool {
	const signature = "\x89HDF\r\n\x1a\n"
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // reading a pipe would use it up
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	found := make([]byte, len(signature))
	for offset := int64(0); ; offset = max(512, 2*offset) {
		if _, err := f.ReadAt(found, offset); err != nil || string(found) == signature {
			return err == nil
		}
	}
}

// ErrInUse says that a file is marked as open for writing. Its content may be half written, but is not known to be damaged.
var ErrInUse = errors.New("another program has it open for writing: close it there, or open it there read-only (in h5py, mode \"r\"); " +
	"if that program was killed, h5clear -s removes its mark")

// Open opens a file for reading.
func Open(path string) (*File, error) {
	f := new(File)
	if err := do(func(c *call) {
		f.id = c.keep(C.open_file(c.text(path), c.temporary(C.new_file_access())))
	}); err != nil {
		if errors.Is(err, syscall.EWOULDBLOCK) || strings.Contains(err.Error(), "already open for write") {
			return nil, ErrInUse
		}
		return nil, err
	}
	return f, nil
}

// Create makes an empty file, in place of any at path.
func Create(path string) (*File, error) {
	f := &File{writing: true}
	if err := do(func(c *call) {
		// The format of 1.10 is the oldest with checksums on all metadata, the index of chunks included.
		access := c.temporary(C.new_file_access())
		c.check(C.H5Pset_libver_bounds(access, C.H5F_LIBVER_V110, C.H5F_LIBVER_V110))
		// Attributes of up to 64 KiB then stay in the root's header, under its checksum.
		creation := c.temporary(C.new_file_creation())
		c.check(C.H5Pset_attr_phase_change(creation, 1000, 0))
		f.id = c.keep(C.create_file(c.text(path), creation, access))
	}); err != nil {
		return nil, err
	}
	return f, nil
}

// Close closes the file and all its datasets. Closing it again does nothing.
//
// The library crashes if it closes a file that it has failed to write, as on
// a full disk. Such a file must be left open, and Close does so if it finds one.
func (f *File) Close() error {
	return do(func(c *call) {
		if f.id < 0 {
			return
		}
		if !f.writing || c.check(C.H5Fflush(f.id, C.H5F_SCOPE_LOCAL)) {
			c.check(C.H5Fclose(f.id))
		}
		f.id = -1
	})
}

// Has reports whether there is an object at path.
func (f *File) Has(path string) (found bool, err error) {
	err = do(func(c *call) {
		status := C.H5LTpath_valid(f.id, c.text(path), true)
		found = c.check(status) && status > 0
	})
	return found, err
}

// Delete removes the object at path. Its space is used again once its datasets are closed.
func (f *File) Delete(path string) error {
	return do(func(c *call) { c.check(C.H5Ldelete(f.id, c.text(path), C.H5P_DEFAULT)) })
}

// Arrays returns the paths of the datasets of floats or integers, in all groups,
// ordered by name. It follows links, to other files too.
func (f *File) Arrays() (paths []string, err error) {
	err = f.eachLink(func(c *call, path string, object C.hid_t) {
		if object < 0 || C.H5Iget_type(object) != C.H5I_DATASET {
			return
		}
		if class := C.H5Tget_class(c.temporary(C.H5Dget_type(object))); class == C.H5T_FLOAT || class == C.H5T_INTEGER {
			paths = append(paths, path)
		}
	})
	return paths, err
}

// BrokenLinks returns the paths of the links that lead nowhere.
func (f *File) BrokenLinks() (paths []string, err error) {
	err = f.eachLink(func(_ *call, path string, object C.hid_t) {
		if object < 0 {
			paths = append(paths, path)
		}
	})
	return paths, err
}

// eachLink shows visit every path in the file with its object, which is negative for a broken link.
// It enters the groups that symbolic links lead to, but no further ones from there, since those may form a ring.
func (f *File) eachLink(visit func(c *call, path string, object C.hid_t)) error {
	var walk func(c *call, group C.hid_t, prefix string)
	walk = func(c *call, group C.hid_t, prefix string) {
		var (
			list *C.char
			size C.size_t
		)
		c.check(C.list_links(group, &list, &size))
		defer C.free(unsafe.Pointer(list))
		for link := range strings.FieldsFuncSeq(C.GoStringN(list, C.int(size)), func(r rune) bool { return r == 0 }) {
			isHard, path := link[0] == 'h', link[1:]
			object := C.H5Oopen(group, c.text(path), C.H5P_DEFAULT)
			if isHard || object >= 0 {
				c.temporary(object)
			}
			visit(c, prefix+path, object)
			if !isHard && prefix == "" && object >= 0 && C.H5Iget_type(object) == C.H5I_GROUP {
				walk(c, object, path+"/")
			}
		}
	}
	return do(func(c *call) { walk(c, f.id, "") })
}
