package tablefile

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.org/costogo/grid"
	"example.org/costogo/internal/python"
	"example.org/costogo/internal/subprocess"
	"example.org/costogo/solver"
)

func spellFile(path string) (string, error) {
	f, err := Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := spell(f.Solution)
	return text + f.Origin.Version, err
}

func TestAFlippedBitIsAnErrorOrHarmless(t *testing.T) {
	long := strings.Repeat("past the header's 64 KiB ", 3000)
	for _, version := range []string{"short", long} {
		path := save(t, madeUp(2, 5, true), Origin{Version: version})
		want, whole := must(spellFile(path)), must(os.ReadFile(path))
		random, caught := rand.New(rand.NewPCG(3, 4)), 0
		const trials = 400
		for range trials {
			at, data := random.IntN(len(whole)), bytes.Clone(whole)
			data[at] ^= 1 << random.IntN(8)
			check(t, os.WriteFile(path, data, 0o600))
			switch got, err := spellFile(path); {
			case errors.Is(err, ErrDamaged), errors.Is(err, ErrForeign) && at < 8:
				caught++
			case err != nil:
				t.Errorf("byte %d: %v", at, err)
			case got != want:
				t.Errorf("a flip in byte %d changed the solution unnoticed", at)
			}
		}
		if caught < trials/3 { // the rest fall in unused space, or in what only other programs read
			t.Errorf("only %d of %d flips were noticed", caught, trials)
		}
	}
}

func TestATruncatedFileIsRefused(t *testing.T) {
	path := save(t, madeUp(0, 7, true), Origin{})
	whole := must(os.ReadFile(path))
	for _, size := range []int{len(whole) - 1, len(whole) / 2, 100, 8} {
		check(t, os.Truncate(path, int64(size)))
		if _, err := Open(path); !errors.Is(err, ErrDamaged) {
			t.Errorf("%d bytes of %d: %v", size, len(whole), err)
		}
	}
	check(t, os.Truncate(path, 0))
	if _, err := Open(path); !errors.Is(err, ErrForeign) {
		t.Errorf("an empty file: %v", err)
	}
}

// value100000 is that float64, as a file holds it.
const value100000 = "\x00\x00\x00\x00\x00\x6a\xf8\x40"

func TestAWindowReadsOnlyItsChunks(t *testing.T) {
	s := madeUp(0, 10_000, false)
	path := save(t, s, Origin{})
	data := must(os.ReadFile(path))
	data[bytes.Index(data, []byte(value100000))] ^= 1
	check(t, os.WriteFile(path, data, 0o600))

	f := open(t, path)
	_, err := f.Solution.Tables.Read(0, grid.Window{Start: []int{5000, 0, 0}, Shape: []int{2, 4, 3}})
	check(t, err)
	if _, err := f.Solution.Table(0); !errors.Is(err, ErrDamaged) || !errors.Is(f.Check(), ErrDamaged) {
		t.Errorf("the damaged chunk went unnoticed: %v", err)
	}
}

// expectOnly fails the test unless the file at path has those bytes and is alone in its folder.
func expectOnly(t *testing.T, path string, want []byte) {
	t.Helper()
	if !bytes.Equal(must(os.ReadFile(path)), want) {
		t.Error("the old table changed")
	}
	if entries := must(os.ReadDir(filepath.Dir(path))); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestAFullDiskLeavesTheOldTable(t *testing.T) {
	if !subprocess.Run(t) {
		return
	}
	path := save(t, madeUp(0, 7, false), Origin{})
	old, larger := must(os.ReadFile(path)), madeUp(3, 2000, true)
	size := uint64(len(must(os.ReadFile(save(t, larger, Origin{})))))

	for _, room := range []uint64{0, 10_000, size / 3, size / 2, size - 1} {
		restore := subprocess.LimitFileSize(t, room)
		err := Save(path, larger, Origin{})
		restore()
		if !errors.Is(err, syscall.EFBIG) {
			t.Errorf("with room for %d bytes of %d: %v", room, size, err)
		}
		expectOnly(t, path, old)
	}
	check(t, Save(path, larger, Origin{}))
}

func TestAnUnfinishedWriteLeavesTheOldTable(t *testing.T) {
	path := save(t, madeUp(0, 7, false), Origin{})
	old, s := must(os.ReadFile(path)), madeUp(3, 7, false)
	w := must(Create(path, Origin{}))
	expectOnly(t, path, old)
	check(t, w.Reset(s))
	check(t, w.Write(2, must(s.Table(2))))
	s.Tables = w
	if w.Commit(s) == nil {
		t.Error("a horizon that lacks steps was committed")
	}
	expectOnly(t, path, old)
}

func TestAReaderKeepsItsTableWhileItIsReplaced(t *testing.T) {
	first, second := madeUp(0, 7, false), madeUp(2, 9, true)
	path := save(t, first, Origin{})
	link := filepath.Join(t.TempDir(), "link.h5")
	check(t, errors.Join(os.Symlink(path, link), os.Chmod(path, 0o600)))
	reader := open(t, path)
	check(t, Save(link, second, Origin{}))
	expectSame(t, reader.Solution, first)
	expectSame(t, open(t, path).Solution, second)
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("a private table became %v", mode)
	}
}

func TestWhatCannotBeWrittenIsFoundAtOnce(t *testing.T) {
	folder := t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, "locked.h5"), nil, 0o400))
	check(t, syscall.Mkfifo(filepath.Join(folder, "pipe"), 0o600))
	for name, want := range map[string]string{
		"": "is a folder", "no/such.h5": "no folder", "locked.h5": "read-only", "pipe": "not a regular file",
		"locked.h5/a.h5": "not a directory", strings.Repeat("a", 300): "too long",
	} {
		if _, err := Create(filepath.Join(folder, name), Origin{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", name, err, want)
		}
	}
	w := must(Create(filepath.Join(folder, "vast.h5"), Origin{}))
	defer w.Discard()
	check(t, w.CheckRoom(&solver.Problem{}, []int{10, 10}))
	if w.CheckRoom(&solver.Problem{Horizon: 1e6}, []int{1e5, 1e4}) == nil {
		t.Error("it found room for 17 PB")
	}
}

func TestANameThatCannotBeADatasetIsRefused(t *testing.T) {
	for _, name := range []string{"", "a/b", "value", "θ", "level-set"} {
		s := madeUp(0, 7, true)
		s.Problem.States[0].Name = name
		if Save(filepath.Join(t.TempDir(), "table.h5"), s, Origin{}) == nil {
			t.Errorf("a state named %q was saved", name)
		}
	}
}

// An unfinished copy or download can leave zeros, and Fletcher's checksum of zeros is zero.
func TestAChunkOfZerosIsNoticed(t *testing.T) {
	path := save(t, madeUp(0, 10_000, false), Origin{})
	python.Run(t, `
import h5py, sys
with h5py.File(sys.argv[1]) as f:
    chunk = f["value"].id.get_chunk_info(1)
with open(sys.argv[1], "r+b") as raw:
    raw.seek(chunk.byte_offset)
    raw.write(bytes(chunk.size))
`, path)
	_, err := open(t, path).Solution.Table(0)
	if !errors.Is(err, ErrDamaged) {
		t.Errorf("zeros were taken for values: %v", err)
	}
}

func TestSizeBoundsTheFile(t *testing.T) {
	for _, s := range []*solver.Solution{madeUp(0, 7, false), madeUp(0, 20_000, true), madeUp(300, 50, true)} {
		s.Problem.Constraints = make([]solver.Function, 1) // madeUp may have continued values
		size := float64(must(os.Stat(save(t, s, Origin{}))).Size())
		if bound := Size(&s.Problem, s.Range.Shape, s.Box.Shape()); bound < size || bound > 1.1*size+1e5 {
			t.Errorf("a file of %.0f bytes has the bound %.0f", size, bound)
		}
	}
}

func TestALargeTableIsCopiedInBlocks(t *testing.T) {
	s := madeUp(2, blockNodes/5, true)
	expectSame(t, open(t, save(t, s, Origin{})).Solution, s)
}

func TestATableThatIsOpenForWritingIsNotCalledDamaged(t *testing.T) {
	path := save(t, madeUp(0, 7, false), Origin{})
	python.Run(t, "import h5py, os, sys; f = h5py.File(sys.argv[1], 'r+'); os._exit(0)", path) // the mark stays, as while it runs
	if _, err := Open(path); !errors.Is(err, ErrInUse) || errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
