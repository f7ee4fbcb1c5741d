"""The errors that kbner raises on purpose."""


class KbnerError(Exception):
    """The work failed. The message is one line that says where, and what to do."""

    exit_code = 1


class UsageError(KbnerError):
    """The call itself was wrong, so no work was started."""

    exit_code = 2


def first_line(error: BaseException) -> str:
    """Return the gist of another library's error, to quote inside a one-line message."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(". ") if lines else type(error).__name__


def missing_extra(extra: str) -> KbnerError:
    """Return the error for a feature whose libraries are not installed."""
    return KbnerError(f"This needs kbner's {extra} extra. In kbner's folder, run: pip install '.[{extra}]'")


def fail_if_skipped(documents: int) -> None:
    """Call it before an output is finished, too, if that is empty: it would only stand in the way of the next try."""
    if documents:
        verb = "was" if documents == 1 else "were"
        raise KbnerError(f"{documents:,} of the documents {verb} skipped, as named above.")
