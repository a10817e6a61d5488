"""Keeps users' text from being run by the spreadsheet that opens a CSV file."""


def inert(cell: object) -> object:
    """``cell``, behind an apostrophe if it is text that a spreadsheet would take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
