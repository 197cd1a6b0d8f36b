"""A MusicXML document as the score that it sounds as."""

from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from descant.errors import DescantError
from descant.formats.alignment import Line, perform_lines
from descant.formats.musicxml.part_reader import PartReader
from descant.formats.musicxml.symbols import number, words
from descant.formats.sheet import Sheet
from descant.score import Score


def read_score(root: Element) -> Score:
    """What a partwise or timewise document says."""
    if root.tag.startswith("{"):
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("score-partwise", "score-timewise"):
        raise DescantError(f"it is XML of another kind, <{root.tag[:40]}>. Export it as MusicXML.")
    parts: dict[str | None, list[Element]] = {}
    for part in root.iterfind("part"):
        parts.setdefault(part.get("id"), []).extend(part.iterfind("measure"))
    for measure in root.iterfind("measure"):
        for part in measure.iterfind("part"):
            parts.setdefault(part.attrib.pop("id", None), []).append(part)
            part.attrib.update(measure.attrib)
    if not any(parts.values()):
        raise DescantError("it has no bars. Export it again.")

    titles = [words(root, "work/work-title"), words(root, "movement-title")]
    sheet = Sheet(
        title=": ".join(dict.fromkeys(filter(None, titles))),
        copyright=words(root, "identification/rights"),
        style=words(root, "identification/miscellaneous/miscellaneous-field[@name='style']"),
        authors=[
            (each.get("type", "composer").lower().replace("poet", "lyricist"), words(each, "."))
            for each in root.iterfind("identification/creator")
        ],
    )
    listed = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    longest = max(parts.values(), key=len)
    places = {measure.get("number"): index for index, measure in enumerate(longest)}
    readers: list[PartReader] = []
    for name, measures in parts.items():
        # Until a part states its divisions, those that it, or else another, states first hold.
        stated = (number(each, ".") for e in (*measures, root) for each in e.iter("divisions"))
        reader = PartReader(
            listed.get(name, Element("")),
            sheet,
            divisions=next(filter(None, stated), 1),
            gives_keys=not any(reader.keyed for reader in readers),
        )
        gapped = len(measures) < len(longest) == len(places)
        for index, measure in enumerate(_with_empty_bars(measures, places) if gapped else measures):
            try:
                reader.read(measure)
            except (ArithmeticError, LookupError, ValueError) as error:
                raise DescantError(
                    f"bar {measure.get('number', index + 1)} of part {len(readers) + 1} has a "
                    f"missing or impossible value ({error}). Put it right, or export it again."
                ) from error
        readers.append(reader)
    _fill_bars(readers)
    return perform_lines(sheet, [Line(each.bars, each.parts()) for each in readers if each.bars])


def _with_empty_bars(measures: list[Element], places: dict[str | None, int]) -> Iterator[Element]:
    """`measures` with those that their numbers skip, as under a rest of several bars."""
    count = 0
    for measure in measures:
        for _ in range(count, places.get(measure.get("number"), 0)):
            yield Element("measure")
            count += 1
        yield measure
        count += 1


def _fill_bars(readers: list[PartReader]) -> None:
    """Give each bar its length. Parts with the same bars and meters wait for the longest.

    Exporters leave out closing rests, and give the rest of a whole bar any duration.
    """
    meters = [reader.meter_lengths(readers[0]) for reader in readers]
    alike = defaultdict(list)
    for reader, own in zip(readers, meters, strict=True):
        alike[own].append(reader)
    for own, group in alike.items():
        for index, whole in enumerate(own):
            rests = [reader.short_rests.get(index, 0) for reader in group]
            length = max(reader.bars[index].length for reader in group) or max(rests) or whole
            for reader in group:
                reader.bars[index].length = length
