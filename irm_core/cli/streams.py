"""What stands between every command and its terminal, pipe or file."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO, cast

from irm_core.common import InputError, IrmLabError
from irm_core.common.text import clean_logged_warnings, printable_lines


@contextmanager
def guarded() -> Iterator[None]:
    """Clean standard output, and end with one line on any fault that the user can put right."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write a file in its local code page, which has no β.
        keep = sys.stdout.isatty() or "PYTHONIOENCODING" in os.environ
        sys.stdout.reconfigure(encoding=None if keep else "utf-8", errors="replace")
    clean_logged_warnings()
    output = _Output(sys.stdout or io.StringIO())
    try:
        with redirect_stdout(cast(TextIO, output)):
            try:
                yield
            finally:
                output.flush()
    except BrokenPipeError:
        sys.exit(1)  # the reader, such as `head`, has seen enough
    except (IrmLabError, OSError) as error:
        print(printable_lines(f"Error: {_cause(error)}"), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def _cause(error: Exception) -> str:
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."


class _Output:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def isatty(self) -> bool:
        """So that no library sends colours, which would be cleaned into noise."""
        return False

    def write(self, text: str) -> int:
        with self._writing():
            self._stream.write(printable_lines(text))
        return len(text)

    def flush(self) -> None:
        with self._writing():
            self._stream.flush()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Python flushes what is left once more when it exits, and would complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if isinstance(error, BrokenPipeError):
                raise
            raise IrmLabError(f"Cannot write the output: {error.strerror}.") from error
