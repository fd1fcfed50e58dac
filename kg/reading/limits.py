"""Bounds on what reading a file may cost."""

from guidegraph.kg.errors import ReadError

# Beyond these a file is refused. All lie well above any real guideline.
MAX_FILE_BYTES = 500 * 1024**2
MAX_UNPACKED_BYTES = 1024**3
MAX_PAGES = 5000
MAX_PIXELS = 150_000_000
MAX_NESTING = 250  # elements within elements; a level of a list is two

WORKING_PIXELS = 10_000_000  # a picture is reduced to this: A4 at a little over 300 dots per inch


def too_deep() -> ReadError:
    return ReadError(f"It is nested too deeply: over {MAX_NESTING} levels. Save it as PDF.")
