"""Plots error against time on the paper's torsional pendulum: costogo --accuracy, and baseline.c on ever finer grids.

    python3 tradeoff.py COSTOGO PICTURE

The error is that of V(1, -1), as a fraction of the largest value over [-1, 1]². It needs matplotlib.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
from bench import FLAGS, HERE, NATIVE

# J*(1, -1) and J*(1, 1), by direct optimisation over 600 steps.
ANSWER, LARGEST = 70.5642408631, 86.343880365


def run_costogo(costogo: str, accuracy: float, folder: Path) -> tuple[float, float]:
    table = str(folder / "table.h5")
    solved = subprocess.check_output([costogo, "solve", "torsional-pendulum", f"--accuracy={accuracy}", "-o", table, "--json"])
    value = json.loads(subprocess.check_output([costogo, "eval", table, "--at=1,-1", "--json"]))[0]["value"]
    return json.loads(solved)["seconds"], abs(value - ANSWER) / LARGEST


def run_baseline(points: int, folder: Path) -> tuple[float, float]:
    """Scales the benchmark's grid and its control points together."""
    text = (HERE / "pendulum.h").read_text().replace("1001", str(points)).replace("= 101", f"= {points // 10 + 1}")
    (folder / "scaled.h").write_text(text)
    program = folder / "baseline"
    subprocess.run(["cc", *FLAGS, *NATIVE, f'-DPROBLEM="{folder}/scaled.h"', HERE / "baseline.c", "-lm", "-o", program], check=True)
    answer = json.loads(subprocess.check_output([program, "20"]))
    return answer["seconds"], abs(answer["probe"] - ANSWER) / LARGEST


def main() -> None:
    costogo, picture = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        curves = {
            "costogo --accuracy 1e-3 … 1e-8": [run_costogo(costogo, 10.0**-digits, Path(folder)) for digits in range(3, 9)],
            "C baseline, 201² … 2001² nodes": [run_baseline(points, Path(folder)) for points in (201, 401, 601, 1001, 2001)],
        }
    figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
    for label, points in curves.items():
        print(label, *(f"{error:.1e} in {seconds:.2f} s" for seconds, error in points), sep="\n  ")
        axes.loglog(*zip(*points), "o-", label=label)
    axes.set(xlabel="seconds", ylabel="error of V(1, −1), over the largest value")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main()
