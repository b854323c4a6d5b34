//go:build cgo

package candidate

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/costogo/internal/python"
)

func TestArraysFromH5py(t *testing.T) {
	for _, name := range []string{"axes.h5", "group-float32.h5", "axes.mat", "batch.mat"} {
		holdsTheExactAnswer(t, filepath.Join("testdata", name), Options{}, true)
	}
}

func TestAnHDF5FileThatIsCutShort(t *testing.T) {
	whole := fixture(t, "axes.h5")
	if _, err := Open(saved(t, whole[:len(whole)-100]), nodesOnly(t, 7, 5), Options{}); err == nil {
		t.Error("it was read")
	}
}

// otherWriters saves the arrays of axes.npz in the folder that it is given, as xarray and h5py can.
const otherWriters = `
import os, sys
import h5py, numpy as np, xarray as xr

arrays = dict(np.load("testdata/axes.npz"))
x1, x2, value, u = (arrays[name] for name in ("x1", "x2", "value", "u"))
os.chdir(sys.argv[1])

def netcdf(name, data, **options): data.to_netcdf(name, engine="h5netcdf", **options)
both = xr.Dataset({"value": (("x1", "x2"), value), "u": (("x1", "x2"), u)}, {"x1": x1, "x2": x2})
netcdf("turned.nc", both.assign(u=both.u.T))
netcdf("square.nc", both.isel(x1=slice(5)).transpose("x2", "x1"))
netcdf("packed.nc", both, encoding={"value": {"dtype": "i4", "scale_factor": 1e-7, "add_offset": 10, "_FillValue": -2**31}})
netcdf("gaps.nc", both.where(both.x1 > -1), encoding={"value": {"_FillValue": -9999.0}})

def hdf5(name, groups, **options):
    with h5py.File(name, "w") as f:
        for group, datasets in groups.items():
            for key, data in datasets.items():
                f.create_dataset(f"{group}/{key}", data=data, **options)
hdf5("history.h5", {"": arrays, "history": {"value": np.zeros(9)}})
hdf5("shared-axes.h5", {"critic": {"x1": x1, "x2": x2, "value": value}, "actor": {"x1": x1, "x2": x2, "u": u}})
hdf5("two-runs.h5", {"first": dict(arrays, value=0*value), "second": arrays})
hdf5("two-depths.h5", {"exact": arrays, "mine/first": dict(arrays, value=0*value)})
for name, link in {
    "linked.h5": h5py.ExternalLink("history.h5", "value"), "soft.h5": h5py.SoftLink("/kept/value"), "broken.h5": h5py.ExternalLink("absent.h5", "value"),
}.items():
    hdf5(name, {"": {"x1": x1, "x2": x2, "u": u}, "kept": {"value": value}})
    with h5py.File(name, "a") as f:
        f["value"], f["ring"] = link, h5py.SoftLink("/")
with h5py.File("linked-group.h5", "w") as f:
    f["run"] = h5py.ExternalLink("two-runs.h5", "second")
np.savez("one-step.npz", k=3, **arrays)
hdf5("lzf.h5", {"": dict(arrays, value=np.zeros((7, 5)))}, compression="lzf")
for name, source in {"virtual.h5": "history.h5", "orphan.h5": "absent.h5"}.items():
    hdf5(name, {"": {"x1": x1, "x2": x2, "u": u}})
    layout = h5py.VirtualLayout(value.shape, "f8")
    layout[:] = h5py.VirtualSource(source, "value", value.shape)
    with h5py.File(name, "a") as f:
        f.create_virtual_dataset("value", layout)

held = h5py.File("held.h5", "w", libver="latest")
held["value"] = value
held.flush()
os._exit(0)  # the file keeps the mark that it has while it is open
`

func TestFilesOfOtherWriters(t *testing.T) {
	folder := t.TempDir()
	python.Run(t, otherWriters, folder)
	t.Chdir(folder)
	for _, name := range []string{"turned.nc", "packed.nc", "history.h5", "shared-axes.h5", "virtual.h5", "linked.h5", "soft.h5", "linked-group.h5"} {
		holdsTheExactAnswer(t, name, Options{}, true)
	}
	holdsTheExactAnswer(t, "two-runs.h5", Options{Group: "second"}, true)

	for name, wanted := range map[string]func(x []float64) float64{
		"square.nc": func(x []float64) float64 { value, _ := exact(x); return value },
		"gaps.nc":   func(x []float64) float64 { value, _ := exact(x); return value + 0/(x[0]+1) }, // NaN at x1 = −1
	} {
		source, err := Open(name, nodesOnly(t, 7, 5), Options{})
		if err != nil {
			t.Fatal(err)
		}
		for i, x := range source.Listed.States {
			if got, want := source.Listed.Values[i], wanted(x); math.Abs(got-want) > 1e-8 || math.IsNaN(got) != math.IsNaN(want) {
				t.Errorf("%s: %g at %v, want %g", name, got, x, want) // P is given to 1e-9
			}
		}
	}
	timed := nodesOnly(t, 7, 5)
	timed.Problem.Horizon = 5
	if source, err := Open("one-step.npz", timed, Options{}); err != nil || !slices.Equal(source.Listed.Steps, slices.Repeat([]int{3}, 35)) {
		t.Errorf("one step: %v", err)
	}
	for name, want := range map[string]string{
		"two-runs.h5": "--group /first", "lzf.h5": `compression="gzip"`, "orphan.h5": "absent.h5", "held.h5": "open for writing",
		"two-depths.h5": "--group", "broken.h5": "is a link",
	} {
		if _, err := Open(name, nodesOnly(t, 7, 5), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
