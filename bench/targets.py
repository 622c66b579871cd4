"""The targets, as ratios between the medians of one sitting."""

from collections.abc import Iterator

Figures = dict[str, float]

# Duely's figure, what it is divided by, and the least that the ratio may be.
AT_LEAST = [
    ("burst", "pgqueuer", 5),
    ("burst", "dbos", 10),
    ("burst", "graphile", 3),
    ("burst-large", "pgqueuer", 5),
    ("burst-large", "dbos", 10),
    ("burst-large", "graphile", 3),
    ("burst-large", "burst", 1),
    ("http", "pgqueuer", 1.5),
    ("file", "celery", 10),
    ("file-500", "celery-500", 1),
    ("create", "dbos-create", 10),
]
MOST_LATENESS_MS = 250
MOST_LATENESS_RATIO = 1.2
MOST_IDLE_PERCENT = 2
MOST_IDLE_MEGABYTES = 150


def verdicts(figures: Figures) -> Iterator[tuple[str, bool]]:
    """A line for each target whose figures were taken, and whether it is met."""
    for ours, theirs, least in AT_LEAST:
        if ours in figures and theirs in figures:
            ratio = figures[ours] / figures[theirs]
            rates = f"{figures[ours]:,.0f} / {figures[theirs]:,.0f} a second"
            yield f"{ours} / {theirs}: {ratio:.2f} times ({rates}); target {least} or more", ratio >= least
    if "lateness-large" in figures:
        late = figures["lateness-large"]
        ratio = late / figures["lateness"]
        yield f"lateness-large: p99 {late:.0f} ms; target under {MOST_LATENESS_MS}", late < MOST_LATENESS_MS
        line = f"lateness-large / lateness: {ratio:.2f} times; target {MOST_LATENESS_RATIO} or less"
        yield line, ratio <= MOST_LATENESS_RATIO
    for name, figure in figures.items():
        if name.startswith("idle "):
            most = MOST_IDLE_PERCENT if name.endswith("core") else MOST_IDLE_MEGABYTES
            yield f"{name}: {figure:.1f}; target under {most}", figure < most
