"""What stands between the notes of a MusicXML measure: dynamics, tempos, signs and barlines."""

import math
import re
from xml.etree.ElementTree import Element

from descant.formats.musicxml import symbols
from descant.formats.musicxml.symbols import number, words
from descant.formats.musicxml.terms import NOTE_TYPES
from descant.formats.repeats import Signs
from descant.formats.sheet import Measure, SheetBar
from descant.score.marks import DYNAMICS, HAIRPINS, STRAIGHT, SUDDEN_DYNAMICS

_PEDAL = {"start": [127], "resume": [127], "change": [0, 127], "stop": [0], "discontinue": [0]}
_JUMPS = {"segno", "coda", "dalsegno", "tocoda", "dacapo", "fine"}


def read_direction(element: Element, time: float, bar: SheetBar, measure: Measure) -> list[str]:
    """Heed a `direction`. Return its segno and coda signs, whose bar depends on what follows."""
    sound = element.find("sound")
    stated = {} if sound is None else sound.attrib
    signs, text, sudden = [], "", False
    for mark in element.iterfind("direction-type/*"):
        if mark.tag == "dynamics":
            read_dynamics(mark, time, measure)
            sudden |= any(each.tag not in DYNAMICS and not each.tag.endswith("p") for each in mark)
        elif mark.tag == "wedge" and (kind := mark.get("type")) in (*HAIRPINS, "stop"):
            measure.marks.append((time, "hairpin stop" if kind == "stop" else str(kind)))
        elif mark.tag == "metronome" and (per_minute := symbols.per_minute(mark)):
            dots = len(mark.findall("beat-unit-dot"))
            beat = NOTE_TYPES.get(words(mark, "beat-unit"), 1) * (2 - 0.5**dots)
            bar.tempos.setdefault(time, (per_minute * beat,))
        elif mark.tag == "rehearsal" and (name := words(mark, ".")):
            bar.markers.setdefault(time, (name,))
        elif mark.tag == "pedal" and "damper-pedal" not in stated:
            measure.pedal += [(time, value) for value in _PEDAL.get(mark.get("type", ""), [])]
        elif mark.tag in ("segno", "coda"):
            signs.append(mark.tag)
        elif mark.tag == "words":
            text += f"{mark.text or ''} "
    if sound is not None:
        read_sound(sound, time, bar, measure, lasting=not sudden)
    if not (text or signs):
        return []
    text += "coda" * (text.strip().lower() in ("to", "al") and "coda" in signs)
    said = Signs()
    said.mark(text)
    if _JUMPS & stated.keys():
        bar.after_jump |= said.after_jump
        return []
    bar.mark(text)
    return [] if said.jumps or said.to_coda is not None else signs  # as in "D.S. al" and a sign


def read_dynamics(element: Element, time: float, measure: Measure) -> None:
    """Heed a `dynamics` element, of a direction or of a note."""
    for mark in element:
        name = re.sub("^s?fz?(?=pp)", "", mark.tag)
        if name in DYNAMICS or name in SUDDEN_DYNAMICS:
            measure.marks.append((time, name))


def read_sound(
    sound: Element, time: float, bar: SheetBar, measure: Measure, *, lasting: bool = True
) -> None:
    """Heed a `sound`. Its level is not `lasting` where it is that of a sforzando."""
    if 0 < (tempo := float(sound.get("tempo") or 0)) < math.inf:
        bar.tempos[time] = (tempo,)
    if percent := sound.get("dynamics"):
        (measure.dynamics if lasting else measure.accents).append((time, symbols.velocity(percent)))
    if 1 <= (program := int(number(sound, "midi-instrument/midi-program"))) <= 128:
        measure.programs.append((time, program - 1))
    if depth := sound.get("damper-pedal"):
        percent = {"yes": "100", "no": "0"}.get(depth, depth)
        measure.pedal.append((time, min(max(round(1.27 * float(percent)), 0), 127)))
    if (swing := sound.find("swing")) is not None:
        first, second = number(swing, "first"), number(swing, "second")
        share = min(max(first / (first + second), 0.1), 0.9) if min(first, second) > 0 else STRAIGHT
        bar.swing[time] = (share, 16 if words(swing, "swing-type") == "16th" else 8)
    bar.segno = sound.get("segno", bar.segno)
    bar.coda = sound.get("coda", bar.coda)
    bar.dal_segno = sound.get("dalsegno", bar.dal_segno)
    bar.to_coda = sound.get("tocoda", bar.to_coda)
    bar.da_capo |= sound.get("dacapo") == "yes"
    bar.fine |= "fine" in sound.attrib
    bar.opens |= sound.get("forward-repeat") == "yes"
