"""Writes the arrays in this folder with NumPy and h5py: python3 write.py

Each holds the exact answer of the paper's Example 1 on a 7 x 5 grid over [-1, 1]^2.
"""

from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).parent


def riccati() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Returns P and K of x' = Ax + Bu with the cost x'x + u'u."""
    a, b = np.array([[1, 0.1], [-2, 0.9]]), np.array([[0.0], [1.0]])
    p, k = np.eye(2), np.zeros((1, 2))
    for _ in range(2000):
        k = b.T @ p @ a / (1 + b.T @ p @ b)
        p = np.eye(2) + k.T @ k + (a - b @ k).T @ p @ (a - b @ k)
    return p, k


def write_hdf5(name: str, arrays: dict[str, NDArray[np.float64]]) -> None:
    with h5py.File(HERE / name, "w") as file:
        for key, array in arrays.items():
            file.create_dataset(key, data=array, compression="gzip", track_times=False)


def write_as_matlab(name: str, arrays: dict[str, NDArray[np.float64]]) -> None:
    """Lays a file out as MATLAB's version 7.3: a header, and matrices with reversed axes."""
    with h5py.File(HERE / name, "w", userblock_size=512) as file:
        for key, array in arrays.items():
            dataset = file.create_dataset(
                key, data=np.atleast_2d(array).T, track_times=False
            )
            dataset.attrs["MATLAB_class"] = np.bytes_("double")
    with (HERE / name).open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(124) + b"\x00\x02IM")


def main() -> None:
    p, k = riccati()
    x1, x2 = np.linspace(-1, 1, 7), np.linspace(-1, 1, 5)
    mesh = np.stack(np.meshgrid(x1, x2, indexing="ij"), axis=-1)
    value, u = np.einsum("ijm,mn,ijn->ij", mesh, p, mesh), -mesh @ k[0]
    states = mesh.reshape(-1, 2)
    grid = {"x1": x1, "x2": x2, "value": value, "u": u}

    np.save(HERE / "value.npy", value)
    np.save(
        HERE / "value-fortran-float32.npy", np.asfortranarray(value, dtype=np.float32)
    )
    np.save(HERE / "value-big-endian.npy", value.astype(">f8"))
    np.save(HERE / "value-column.npy", value.reshape(-1, 1))
    np.save(HERE / "rows.npy", np.column_stack([states, value.ravel(), u.ravel()]))
    np.savez(HERE / "unnamed.npz", value)
    np.savez(HERE / "axes.npz", x1=x1, x2=x2, value=value, u=np.asfortranarray(u))
    np.savez(HERE / "meshgrid-xy.npz", X1=x1, X2=x2, Value=value.T, U=u.T)
    np.savez(
        HERE / "mesh.npz", x1=mesh[..., 0], x2=mesh[..., 1], value=value, policy_u=u
    )
    np.savez_compressed(
        HERE / "batch-float32.npz",
        states=states.astype(np.float32),
        values=value.reshape(-1, 1).astype(np.float32),
        actions=u.reshape(-1, 1).astype(np.float32),
    )
    write_hdf5("axes.h5", grid)
    write_hdf5(
        "group-float32.h5", {f"run/{key}": a.astype("f4") for key, a in grid.items()}
    )
    write_as_matlab("axes.mat", grid)
    write_as_matlab(
        "batch.mat", {"states": states, "value": value.ravel(), "u": u.ravel()}
    )
    for version in (2, 3):
        with (HERE / f"value-version-{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, value, version=(version, 0))

    np.save(HERE / "bad-shape.npy", value[:, :-3])
    np.save(HERE / "bad-complex.npy", value.astype(complex))
    np.save(HERE / "bad-records.npy", np.rec.fromarrays([x1, x1], dtype=[("x1", float), ("value", float)]))
    np.savez(HERE / "bad-name.npz", x1=x1, x2=x2, V=value)
    np.savez(HERE / "bad-axis.npz", x1=x1[1:], x2=x2, value=value)


if __name__ == "__main__":
    main()
