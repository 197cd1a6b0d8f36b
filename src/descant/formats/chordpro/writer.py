"""A score as the text of a ChordPro file."""

from collections.abc import Iterator

from descant.formats.authors import authors_of
from descant.formats.notation.song_lines import Stanza, song_lines
from descant.formats.notation.views import with_chords
from descant.score import Score
from descant.score.form import section_kind
from descant.score.key import MODES, name_of
from descant.text import printable

# Programs agree on no way to escape what starts a chord, a directive, markup or a barline.
_LOOK_ALIKES = str.maketrans("[]{}<>\\|", "()()‹›/¦")
_ENVIRONMENTS = ("chorus", "bridge")  # any other section is a verse with a label


def to_chordpro(score: Score) -> str:
    """The song sheet of `score`. Without chord symbols, it gets those that its notes suggest."""
    score = score if len(score.chords) else with_chords(score)
    blocks = [_header(score), *map(_stanza, song_lines(score))]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _text(words: str) -> str:
    return printable(words).translate(_LOOK_ALIKES)


def _header(score: Score) -> Iterator[str]:
    values = [("title", score.title), *authors_of(score), ("copyright", score.copyright)]
    if key := score.key_signature:
        tonic = name_of(key.sharps + MODES[key.mode])
        values.append(("key", tonic + "m" * key.minor))
    values += [
        ("time", "{}/{}".format(*score.meter_at(score.pickup))),
        ("tempo", f"{score.tempo:.0f}"),
    ]
    return (f"{{{name}: {text}}}" for name, value in values if (text := _text(value).strip()))


def _stanza(stanza: Stanza) -> Iterator[str]:
    kind = section_kind(stanza.name)
    kind = kind if kind in _ENVIRONMENTS else "verse"
    label = _text(stanza.name).strip()
    yield f"{{start_of_{kind}{f': {label}' * bool(label)}}}"
    for line in stanza.lines:
        in_bars = line[0] == ("", "| ")
        text = "".join(
            f"[{_text(chord)}]" * bool(chord) + (words if in_bars else _text(words))
            for chord, words in line
        )
        yield " " * text.startswith("#") + text.rstrip()  # which would start a comment
    yield f"{{end_of_{kind}}}"
