"""Lyrics as words. Only letters, digits and apostrophes get through, so none can be markup."""

import re
import unicodedata
from dataclasses import dataclass

from descant import limits
from descant.errors import DescantError
from descant.score import Texts
from descant.text import printable

_NOT_SUNG = re.compile(r"^\s*(\d+[.):](?!\d)|\[[^][]*\]\s*$)")  # a verse's number, or "[Chorus]"
_ASIDE = re.compile(r"\[[^][\n]*\]")  # a section, a chord, or the time of an .lrc file
_HEADING = re.compile(
    r"\W*(intro|verse|(pre-?)?chorus|refrain|hook|bridge|outro|coda)( ?\d+)?[\s:)*]*", re.IGNORECASE
)
_PLAIN = str.maketrans(dict.fromkeys("‐‑‒–−\u00ad", "-") | dict.fromkeys("’‘ʼ`´", "'"))


@dataclass
class Word:
    """A word in the parts that its hyphens make, with a number for each.

    In typed lyrics the number is how many further notes the part is held for. In a score's lyrics
    it is the tick at which the part starts.
    """

    parts: list[str]
    numbers: list[int]

    @property
    def text(self) -> str:
        """The word without its hyphens."""
        return "".join(self.parts)


def _tokens(text: str) -> list[str]:
    """Runs of letters, runs of hyphens, and single underscores."""
    plain = unicodedata.normalize("NFKC", printable(text.translate(_PLAIN))).lower()
    kept = [c if c in "'-_" or unicodedata.category(c)[0] in "LMN" else " " for c in plain]
    tokens = [token.strip("'") for token in re.findall(r"_|-+|[^ _-]+", "".join(kept))]
    if long := [token for token in tokens if len(token) > limits.WORD_LETTERS and token[0] != "-"]:
        raise DescantError(
            f'the lyrics have a word of {len(long[0])} letters, "{long[0][:20]}...", and the limit '
            f"is {limits.WORD_LETTERS}. Put spaces between the words."
        )
    return [token for token in tokens if token]


def typed_words(text: str) -> list[Word]:
    """Read lyrics as a hymn book has them: "-" divides a word, and "_" or a further "-" holds.

    >>> [(word.parts, word.numbers) for word in typed_words("Glo - - ri-a! A-men _ _")]
    [(['glo', 'ri', 'a'], [1, 0, 0]), (['a', 'men'], [0, 2])]
    """
    if text.startswith("{\\rtf"):
        raise DescantError("the lyrics are rich text (RTF). Save them as plain text.")
    lines = [_ASIDE.sub("", line) for line in text.splitlines()]
    sung = [line for line in lines if len(lines) == 1 or not _HEADING.fullmatch(line)]
    words: list[Word] = []
    for line in re.sub(r"(?<=\w)-[^\S\n]*\n\s*", "-", "\n".join(sung)).splitlines():
        joined = False
        for token in _tokens(_NOT_SUNG.sub("", line).lstrip("- ")):
            if token[0] not in "-_":
                if not joined:
                    words.append(Word([], []))
                words[-1].parts.append(token)
                words[-1].numbers.append(0)
                joined = False
            elif words:
                words[-1].numbers[-1] += token == "_" or joined
                joined |= token != "_"
    return words


def written_words(lyrics: Texts) -> list[Word]:
    """Read a score's lyrics. A word goes on after a hyphen or, in karaoke files, until a space."""
    rows = [(tick, text) for tick, text in lyrics if text.strip()]
    karaoke = sum(text != text.strip() for _, text in rows) > len(rows) / 5
    words: list[Word] = []
    joined = False
    for tick, text in lyrics:
        tokens = _tokens(_NOT_SUNG.sub("", text))
        parts = [token for token in tokens if token[0] not in "-_"]
        joined &= not (karaoke and re.match(r"[\s/\\]", text))
        for part in parts:
            if not joined:
                words.append(Word([], []))
            words[-1].parts.append(part)
            words[-1].numbers.append(tick)
            joined = False
        if parts:
            joined = tokens[-1][0] == "-" or (karaoke and not text[-1].isspace())
    return words
