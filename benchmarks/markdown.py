"""Prints a Markdown table a row at a time, so that a long run shows its results as they come."""


def print_head(*titles):
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
