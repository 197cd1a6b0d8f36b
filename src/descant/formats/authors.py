"""Who wrote a piece. A score holds each name as a text at its start, which MIDI keeps too."""

from collections.abc import Iterable

from descant.score import Score, Texts

_ROLES = ("composer", "lyricist", "arranger")


def as_texts(authors: Iterable[tuple[str, str]]) -> Texts:
    """The texts for `authors`, each a role and a name. An unknown role is left out.

    >>> as_texts([("composer", "Trad.")])
    Texts.of((0, 'Composer: Trad.'))
    """
    known = [(role, name) for role, name in authors if role in _ROLES and name]
    return Texts.of(*((0, f"{role.title()}: {name}") for role, name in known))


def authors_of(score: Score) -> list[tuple[str, str]]:
    """The role and name of each author of `score`."""
    pairs = (text.partition(": ") for text in dict.fromkeys(score.texts.text))
    return [(role.lower(), name) for role, _, name in pairs if role.lower() in _ROLES]
