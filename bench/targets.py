"""The targets, as ratios between the medians of one sitting."""

from collections.abc import Iterator

Figures = dict[str, float]

# Duely's figure, what it is divided by, and the least that the ratio may be.
AT_LEAST = [
    ("burst", "release", 2),
    ("burst", "pgqueuer", 7),
    ("burst", "dbos", 10),
    ("burst", "graphile", 5),
    ("burst", "graphile-drain", None),
    ("own-rules", "burst", 0.7),
    ("large", "beside-large", 0.9),
    ("stored", "beside-stored", 0.9),
    ("http", "release-http", 1.6),
    ("file", "celery", 15),
    ("file-500", "celery-500", 1.2),
    ("create", "dbos-create", 10),
]
MOST_DISK_RATIO = 2 / 3
MOST_LATENESS_MS = 75
MOST_IDLE_PERCENT = 2
MOST_IDLE_MEGABYTES = 150


def verdicts(figures: Figures) -> Iterator[tuple[str, bool]]:
    """A line for each target whose figures were taken, and whether it is met."""
    for ours, theirs, least in AT_LEAST:
        if ours in figures and theirs in figures:
            ratio = figures[ours] / figures[theirs]
            rates = f"{figures[ours]:,.0f} / {figures[theirs]:,.0f} a second"
            target = f"target {least} or more" if least else "no target"
            yield f"{ours} / {theirs}: {ratio:.2f} times ({rates}); {target}", ratio >= (least or 0)
    if "release-disk" in figures:
        now, then = figures["disk"], figures["release-disk"]
        ratio = now / then
        line = f"disk / release: {ratio:.2f} times ({now:.0f} / {then:.0f} bytes); target {MOST_DISK_RATIO:.2f} or less"
        yield line, ratio <= MOST_DISK_RATIO
    if (late := figures.get("lateness")) is not None:
        yield f"lateness: p99 {late:.0f} ms; target under {MOST_LATENESS_MS}", late < MOST_LATENESS_MS
    for name, figure in figures.items():
        if name.startswith("idle "):
            most = MOST_IDLE_PERCENT if name.endswith("core") else MOST_IDLE_MEGABYTES
            yield f"{name}: {figure:.1f}; target under {most}", figure < most
