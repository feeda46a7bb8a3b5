"""The rows that the benchmark prints, as Markdown."""


def heading(part):
    print(f"\n{part}\n\n| Work | manifest-bot | Compared with |\n|---|---|---|", flush=True)


def row(work, ours, *remarks):
    print(f"| {work} | {ours} | {'; '.join(remarks)} |", flush=True)


def speed_up(ours, name, theirs):
    """How many times as fast we are as another tool."""
    return f"{name} {theirs.seconds:.2f} s, {theirs.megabytes:.0f} MB: **{theirs.seconds / ours.seconds:.1f}x**"


def growth(ours, name, smaller):
    """How many times as long some work takes as a smaller piece of work."""
    return f"{ours.seconds / smaller.seconds:.1f} times as long as {name} ({smaller.seconds:.2f} s)"
