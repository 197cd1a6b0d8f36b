"""The studio's own limits."""

from descant.limits import MIB

UPLOAD_BYTES = 64 * MIB  # any one request
NOTES = 500_000
TRACKS = 256
TAKES = 8
RUNNING_TASKS = 4
LISTED_FILES = 5000
WALKED_ENTRIES = 100_000
