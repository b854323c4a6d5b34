// Package atomicfile is how costogo writes every file: as a draft beside it, which is flushed to
// the disk and then renamed. Whatever goes wrong, the file that was there stays whole.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Write puts data at path, in place of any file there.
func Write(path string, data []byte) error {
	d, err := Create(path)
	if err == nil {
		defer d.Discard()
		_, err = d.Write(data)
	}
	if err == nil {
		err = d.CloseAtomicallyReplace()
	}
	return Explain(path, err)
}

// Check finds out, before the work is done, whether a file can be written at path.
func Check(path string) error {
	d, err := Create(path)
	if err == nil {
		defer d.Discard()
		_, err = d.Write(make([]byte, 1<<13))
	}
	return Explain(path, err)
}

// Explain names the file that the user asked for, and not its draft. It returns nil for nil.
func Explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// A Draft is a file that takes the place of another once it is whole.
type Draft struct{ *renameio.PendingFile }

// Create makes an empty draft beside the file that path names, or links to, with that file's permissions.
func Create(path string) (*Draft, error) {
	path = target(path)
	switch old, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case old.IsDir():
		return nil, errors.New("it is a folder")
	case !old.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case old.Mode().Perm()&0o200 == 0:
		return nil, errors.New("it is read-only")
	}
	folder := filepath.Dir(path)
	f, err := renameio.NewPendingFile(path, renameio.WithTempDir(folder), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no folder " + folder)
	} else if err != nil {
		return nil, err
	}
	return &Draft{f}, nil
}

func target(path string) string {
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		return linked
	}
	return path
}

// MoveTo gives the draft another name than the one it was made for, on the same file system.
func (d *Draft) MoveTo(path string) error {
	if err := errors.Join(d.Sync(), d.Close()); err != nil {
		return err
	}
	return os.Rename(d.Name(), path)
}

// Discard removes a draft that has not taken its place. It empties it
// first, which frees its space even if a library still holds it open.
func (d *Draft) Discard() { _, _ = d.Truncate(0), d.Cleanup() }

// Room returns the bytes that this user may still write beside path, and the most that one
// file may have. Blocks that are reserved for root do not count. What is unknown is +Inf.
func Room(path string) (free, perFile float64) {
	free, perFile = math.Inf(1), math.Inf(1)
	var disk syscall.Statfs_t
	if syscall.Statfs(filepath.Dir(target(path)), &disk) == nil && disk.Blocks > 0 {
		free = float64(disk.Bavail) * float64(disk.Bsize)
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit) == nil {
		perFile = float64(limit.Cur)
	}
	return free, perFile
}
