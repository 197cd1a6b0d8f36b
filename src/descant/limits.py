"""Every limit on size, length and count. `docs/limits.md` gives the same table to users."""

MIB = 2**20

# Scores
FILE_BYTES = 64 * MIB
NOTES = 2_000_000
TRACKS = 1024
BARS = 100_000
TICKS = 2**40
BAR_QUARTERS = 10_000  # in MusicXML
TRAILING_SILENCE_SECONDS = 60  # a longer gap after the last note is a stray event, not a rest

# Sound
AUDIO_SECONDS = 2 * 3600
AUDIO_PAUSE_SECONDS = 15 * 60
SOUNDFONT_BYTES = 4096 * MIB  # the most that a RIFF file can hold
LYRICS_BYTES = MIB
WORD_LETTERS = 100

# Models
MODEL_BYTES = 1024 * MIB  # unpacked
GENERATED_BARS = 2000
COUNT = 1000
SECTIONS = 250
PATTERN_SYMBOLS = 20_000
REMIXED_SONGS = 1000

# Collections
DOWNLOAD_BYTES = 8192 * MIB
ARCHIVE_BYTES = 32_768 * MIB  # unpacked
ARCHIVE_FILES = 1_000_000
NOTATION_BYTES = 256 * MIB  # the XML inside a .mxl

# Encodings
ARRAY_BYTES = 2048 * MIB
