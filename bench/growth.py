"""How the time of a legal check grows with trip counts, depth, accesses and statements."""

from pathlib import Path

from product import Json, best_of_three, duration, nanos, print_table


def stencil(depth: int, trips: int, offsets: list[list[int]], writes: int) -> Json:
    """A tiled nest whose accesses lie these offsets back. Offsets in a chain make the tiling legal."""

    def access(number: int, offset: list[int]) -> Json:
        index = [{"Coef": [int(k == j) for j in range(depth)], "Const": -offset[k]} for k in range(depth)]
        return {"Array": "A", "Write": number < writes, "Index": index}

    nest = {"Lo": [0] * depth, "Hi": [trips - 1] * depth, "Accesses": [access(*it) for it in enumerate(offsets)]}
    perm = [*range(0, 2 * depth, 2), *range(1, 2 * depth, 2)]
    return {"Nest": nest, "Schedule": {"Sizes": [4] * depth, "Perm": perm}}


def neighbours(depth: int, trips: int) -> Json:
    return stencil(depth, trips, [[int(k == j) for j in range(depth)] for k in range(-1, depth)], 1)


def fused(count: int) -> Json:
    """Loops that all update one array, fused and tiled."""
    statement = {
        "Iters": ["i", "j"],
        "Domain": "0 <= i < N and 0 <= j < N",
        "Writes": ["A[i][j]"],
        "Reads": ["A[i][j]"],
    }
    statements = [statement | {"Name": f"S{k}", "Order": [k, "i", "j"]} for k in range(count)]
    order = {f"S{k}": ["floor(i / 32)", "floor(j / 32)", "i", "j", k] for k in range(count)}
    return {"Program": {"Params": ["N"], "Statements": statements}, "Schedule": {"Order": order}}


def report(cli: Path) -> None:
    # Each row is what grows, its value, the ordered pairs of conflicting accesses, and the problem.
    rows: list[tuple[str, object, int, Json]] = []
    rows += [("trip count", f"10^{power}", 7, neighbours(3, 10**power)) for power in (1, 3, 6, 9, 12)]
    rows += [("depth", depth, 2 * depth + 1, neighbours(depth, 1000)) for depth in (2, 4, 6, 8, 10)]
    for count in (10, 100, 1000):
        problem = stencil(2, 10**6, [[k, k] for k in range(count)], count // 2)
        rows.append(("accesses", count, count**2 - (count // 2) ** 2, problem))
    rows += [("statements", count, 3 * count**2, fused(count)) for count in (5, 10, 20, 50)]
    results = best_of_three(cli, "check", [problem for *_, problem in [rows[0], *rows]], 60)[1:]
    if not all(result["Legal"] for result in results):
        raise SystemExit("a schedule that should be legal is not")
    table = [
        [*row[:3], duration(nanos(it)), f"{nanos(it) / row[2]:.0f} ns"] for row, it in zip(rows, results, strict=True)
    ]
    print_table(["what grows", "to", "conflicting pairs", "time", "for each pair"], table)
