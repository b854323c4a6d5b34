// Package subprocess runs a test in a process of its own, where it may lower the process's limits.
package subprocess

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

const variable = "COSTOGO_SUBPROCESS_TEST"

// Run reports whether this is the child process. In the parent it runs the test in a child,
// fails if that does, and returns false. It is for top-level tests, and comes first in them.
func Run(t *testing.T) (isChild bool) {
	t.Helper()
	if os.Getenv(variable) == t.Name() {
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+t.Name())
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

// LimitFileSize makes writes fail past that many bytes of a file, as on a full disk. It is
// only for a child: in the parent it would also stop the log that go test keeps.
func LimitFileSize(t *testing.T, bytes uint64) (restore func()) {
	t.Helper()
	var usual syscall.Rlimit
	set := func(limit syscall.Rlimit) {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
			t.Fatal(err)
		}
	}
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	set(syscall.Rlimit{Cur: bytes, Max: usual.Max})
	return func() { set(usual) }
}
