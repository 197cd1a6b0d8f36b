"""The meta and system-exclusive events of a file: tempo, meter, key and words."""

from collections import Counter, defaultdict
from functools import cached_property

from descant.midi import codes
from descant.midi.messages import Messages
from descant.score.columns import Keys, Meters, Tempos, Texts
from descant.text import LegacyText, detect_encoding

Row = tuple[int, int, bytes]  # track, tick, data


class Metas:
    """Events sorted by kind. Those with impossible values are passed over, as players do."""

    def __init__(self, messages: Messages) -> None:
        rows = (messages.status >= codes.SYSEX).nonzero()[0]
        columns = (messages.status, messages.first, messages.track, messages.tick)
        self.rows: dict[int, list[Row]] = defaultdict(list)
        for status, kind, track, tick, data in zip(
            *(column[rows].tolist() for column in columns), messages.payloads, strict=True
        ):
            self.rows[kind if status == codes.META else status].append((track, tick, data))
        self._karaoke_words_to_lyrics()

    def _karaoke_words_to_lyrics(self) -> None:
        """A karaoke file has its words as plain text in one track, and its headers after an @."""
        texts = self.rows[codes.TEXT]
        if self.rows[codes.LYRIC] or not any(
            data[:2] in (b"@K", b"@T", b"@L") for *_, data in texts
        ):
            return
        tracks = Counter(track for track, _, data in texts if data[:1] != b"@")
        for words, _ in tracks.most_common(1):
            sung = [row[0] == words and row[2][:1] != b"@" for row in texts]
            self.rows[codes.LYRIC] = [row for row, s in zip(texts, sung, strict=True) if s]
            self.rows[codes.TEXT] = [row for row, s in zip(texts, sung, strict=True) if not s]

    def first_of_each_track(self, *kinds: int) -> dict[int, bytes]:
        """By track, the first data of the first of `kinds` that it has."""
        rows = [row for kind in kinds for row in self.rows[kind] if row[2]]
        return {track: data for track, _, data in reversed(rows)}

    def ports(self) -> dict[int, int]:
        """By track, the port that it names by number, or else by the name of a device."""
        if numbered := self.first_of_each_track(codes.PORT):
            return {track: data[0] for track, data in numbered.items()}
        ports: dict[bytes, int] = {}
        named = sorted(self.first_of_each_track(codes.DEVICE).items())
        return {track: ports.setdefault(name, len(ports)) for track, name in named}

    def text(self, data: bytes) -> str:
        """The text of an event. MIDI declares no encoding, and no file is refused for its text."""
        return data.decode() if _is_utf8(data) else LegacyText.of(data, self._legacy_encoding)

    @cached_property
    def _legacy_encoding(self) -> str:
        """The one encoding of the events that are not UTF-8: a syllable alone does not show it."""
        events = (
            data for kind in range(codes.TEXT, codes.DEVICE + 1) for *_, data in self.rows[kind]
        )
        legacy = b"".join(data.strip(b"\0") for data in events if not _is_utf8(data))
        return detect_encoding(legacy) or "cp1252"

    def texts(self, *kinds: int) -> Texts:
        """The text of all events of `kinds`."""
        return Texts.of(*((t, self.text(data)) for k in kinds for _, t, data in self.rows[k]))

    def private(self, tag: bytes) -> list[Row]:
        """Descant's own events of one kind, without the tag."""
        rows = self.rows[codes.PRIVATE]
        return [(track, t, data[len(tag) :]) for track, t, data in rows if data.startswith(tag)]

    def sysex(self) -> Texts:
        """Whole system-exclusive messages, with those sent in packets put together."""
        packets = [(row, kind) for kind in (codes.SYSEX, codes.ESCAPE) for row in self.rows[kind]]
        whole: list[tuple[int, bytearray]] = []
        for (_, tick, data), kind in sorted(packets, key=lambda packet: packet[0][:2]):
            if kind == codes.SYSEX:
                whole.append((tick, bytearray(data)))
            elif whole and not whole[-1][1].endswith(b"\xf7"):
                whole[-1][1].extend(data)
        sound = [(t, data) for t, data in whole if data.endswith(b"\xf7") and data[:-1].isascii()]
        return Texts.of(*((tick, data.hex()) for tick, data in sound))

    def tempos(self) -> Tempos:
        """The tempo map."""
        rows = [(t, int.from_bytes(d[:3])) for _, t, d in self.rows[codes.TEMPO] if len(d) >= 3]
        return Tempos.of(*((tick, 6e7 / micros) for tick, micros in rows if micros))

    def keys(self) -> Keys:
        """The key signatures."""
        rows = [row for row in self.rows[codes.KEY] if len(row[2]) >= 2]
        keys = [
            (tick, int.from_bytes(data[:1], signed=True), data[1] > 0) for _, tick, data in rows
        ]
        return Keys.of(*(key for key in keys if abs(key[1]) <= 7))

    def meters(self, ticks_per_quarter: int) -> tuple[Meters, int]:
        """The meters, and the pickup: one opening bar that is shorter than the next meter's."""
        rows = [row for row in self.rows[codes.METER] if len(row[2]) >= 2]
        meters = Meters.of(*((t, d[0], 2 ** d[1]) for _, t, d in rows if d[0] and d[1] <= 8))
        if len(meters) > 1 and (second := int(meters.tick.searchsorted(0, "right"))) < len(meters):
            tick = int(meters.tick[second])
            second = meters.row_at(tick)
            lengths = 4 * ticks_per_quarter * meters.numerator / meters.denominator
            opening = lengths[meters.row_at(0)] if meters.tick[0] == 0 else 4 * ticks_per_quarter
            if tick <= opening + 1 and tick < lengths[second]:
                return meters[second:].retimed(lambda ticks: ticks * (ticks > tick)), tick
        return meters, 0


def _is_utf8(data: bytes) -> bool:
    return data.isascii() or data.decode(errors="ignore").encode() == data
