"""Sizes beyond which a file is refused. All lie well above any real guideline."""

MAX_FILE_BYTES = 500 * 1024**2
MAX_UNPACKED_BYTES = 1024**3
MAX_PAGES = 5000
MAX_PIXELS = 150_000_000
