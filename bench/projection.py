"""Times projection beside isl, on seeded sets of the kinds that loops give. Each keeps `n`, `x` and `y`."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import geometric_mean

from product import Json, batch, best_of_three, duration, nanos, print_table
from versus import ISL

KEPT, HIDDEN = ["n", "x", "y"], ["i", "j", "k"]
TILES = [2, 3, 4, 8, 16, 24, 32, 64, 100, 128, 512]
SETS_PER_KIND = 25
TIMEOUT = 2


def offset(dice: Random) -> str:
    return f"{dice.choice('+-')} {dice.randint(0, 3)}"


def bounds(dice: Random) -> str:
    """The outer loops of a nest, whose inner ones have affine bounds."""
    names, loops = ["x", "y", *HIDDEN], []
    for at, name in enumerate(names):
        first, last = dice.choice(["0", *names[:at]]), dice.choice(["n", "n", *names[:at]])
        loops.append(f"{first} {offset(dice)} <= {name} <= {last} {offset(dice)}")
    return " and ".join(loops)


def footprint(dice: Random) -> str:
    """The elements that a strided window touches."""
    stride, other, window = dice.randint(1, 4), dice.randint(1, 4), dice.randint(1, 5)
    return f"0 <= i < n and 0 <= j < n and 0 <= k < {window} and x = {stride}i + k and y = {other}j {offset(dice)}"


def tiles(dice: Random) -> str:
    """The tiles that a skewed triangle meets."""
    a, b, skew = dice.choice(TILES), dice.choice(TILES), dice.randint(0, 2)
    return f"0 <= i < n and 0 <= j <= i and {a}x <= i < {a}x + {a} and {b}y <= j + {skew}i < {b}y + {b} and k = 0"


def unequal_tiles(dice: Random) -> str:
    """The points for which tiles of two sizes can be found."""
    a, b, c = dice.choice(TILES), dice.choice(TILES), dice.choice(TILES)
    return f"0 <= x < n and 0 <= y < n and {a}i <= x and x + y - {b}i <= {c}j <= y - x + {dice.choice(TILES)} and k = 0"


def flattened(dice: Random) -> str:
    """The cells of a padded array that a block touches."""
    rows, columns = dice.randint(2, 40), dice.randint(2, 40)
    block = f"0 <= i < {rows} and 0 <= j < {columns} and 0 <= k < n"
    return f"{block} and x = {columns + dice.randint(0, 9)}i + j and y = {dice.randint(1, 3)}k + i"


def layout(dice: Random) -> str:
    """The banks that a rotated layout uses."""
    banks, step = dice.choice([8, 16, 32, 64]), dice.randint(1, 9)
    block = f"0 <= i < {dice.randint(2, 6)} and 0 <= j < {dice.randint(2, 4)} and 0 <= y < n and k = 0"
    return f"{block} and x = ({step + 3}i + j + {step}y) mod {banks}"


def distances(dice: Random) -> str:
    """The distances of a dependence: a union over the loop that carries it."""
    a, b = dice.randint(1, 3), dice.randint(1, 3)
    both = "0 <= i < n and 0 <= j < n and 0 <= i + x < n and 0 <= j + y < n"
    return f"{both} and (x >= 1 or (x = 0 and y >= 1)) and {a}x + {b}y {offset(dice)} = k and 0 <= k <= {dice.randint(0, 4)}"


def dense(dice: Random) -> str:
    """Rows with no structure."""

    def row() -> str:
        return " + ".join(f"{dice.randint(-4, 4)}{name}" for name in ["x", "y", "i", "j"]) + f" + {dice.randint(0, 9)}"

    return " and ".join(f"{row()} >= 0" for _ in range(dice.randint(3, 5))) + " and k = n"


KINDS: list[Callable[[Random], str]] = [bounds, footprint, tiles, unequal_tiles, flattened, layout, distances, dense]


def ask_isl(driver: Path, problems: list[Json]) -> list[Json]:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(batch({"Name": at, "Problem": problem} for at, problem in enumerate(problems)))
        file.flush()
        done = subprocess.run([driver, file.name, str(TIMEOUT)], capture_output=True, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def report(cli: Path, peers: Path) -> None:
    dice = Random(1)
    conditions = [kind(dice) for kind in KINDS for _ in range(SETS_PER_KIND)]
    problems = [{"Vars": KEPT + HIDDEN, "Constraints": [condition]} for condition in conditions]
    results = best_of_three(cli, "project", problems, TIMEOUT, ["--onto", ",".join(KEPT), "--format", "json"])
    ours = [nanos(result) if "Projection" in result else TIMEOUT * 1e9 for result in results]
    sets = [{"Set": f"[n] -> {{ [x, y, i, j, k] : {condition} }}"} for condition in conditions]
    runs = [ask_isl(peers / f"project_{driver}", sets) for driver in ISL.values()]
    theirs = [min(result["Nanos"] for result in column) for column in zip(*runs, strict=True)]

    answered = [(it, result["Projection"]) for it, result in zip(sets, results, strict=True) if "Projection" in result]
    claims = [it | {"Claim": text.replace("{ [n, x, y]", "[n] -> { [x, y]")} for it, text in answered]
    statuses = [result["Status"] for result in ask_isl(peers / "project_isl_gmp", claims)]
    if "different" in statuses:
        raise SystemExit(f"isl has another projection: {claims[statuses.index('different')]}")

    def row(name: str, span: slice) -> list[object]:
        mine, peer = geometric_mean(ours[span]), geometric_mean(theirs[span])
        wins = sum(their < our for their, our in zip(theirs[span], ours[span], strict=True))
        return [name, duration(mine), duration(peer), f"{peer / mine:.1f}×", wins]

    spans = {kind.__name__: slice(at * SETS_PER_KIND, (at + 1) * SETS_PER_KIND) for at, kind in enumerate(KINDS)}
    rows = [row(name.replace("_", " "), span) for name, span in (spans | {"all": slice(None)}).items()]
    print_table(["kind", "Omega", "the faster isl", "gain", "cases isl wins"], rows)
    print(f"Omega projects {len(answered)} of {len(sets)}; isl confirms {statuses.count('equal')} of those in time\n")
