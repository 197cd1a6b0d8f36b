"""Fuzzes the ABC and MusicXML readers. What they accept must be written as MIDI and in both."""

from driver import fuzz

from descant.formats import parse
from descant.formats.abc.writer import to_abc
from descant.formats.musicxml import to_xml
from descant.midi import encode_midi

TUNES = (
    "X:1\nT:\\'Et&eacute;\nM:3/4\nL:1/4\nQ:1/4=96\nK:Ador\n"
    'D|:"Am"!p!A>B{ce}^c-|1(3cde z:|2H[CE]2|]\nw:one two-three_\n+:four\n',
    'M:(2+3)/8\nP:A2B\nV:1 name="A" t=-2\n%%MIDI program 71\nK:C\n'
    "P:A\nSC5&E5|Z2|\nP:B\n[V:2]OG,5!D.S.!|",
    "M:2/4\nU:T=!coda!\nK:C sound=cG\nV:1\n|:(&(C.D)|!<(!TE2&G4&):|\n&&z8|\nV:2\n"
    "%%MIDI channel 10\n%%MIDI drummap C 36\n(10:8:3CCC|:C3:|[r:swing 0.6 8]C",
)
SIGNS = (
    '<barline><ending number="1" type="start"/><repeat direction="backward" times="2"/></barline>'
    "<attributes><transpose><chromatic>-2</chromatic></transpose></attributes>"
    '<attributes><staves>2</staves><clef number="2"><sign>TAB</sign></clef><measure-style>'
    '<measure-repeat type="start">1</measure-repeat></measure-style></attributes>'
    "<sound><swing><first>2</first><second>1</second></swing></sound>"
    '<sound dacapo="yes" damper-pedal="50"/></measure>'
)


def target(data: bytes) -> None:
    for piece in parse(data, "a.xml" if data.startswith(b"<") else "a.abc"):
        encode_midi(piece.score)
        if piece.score.bars < 100:  # a repeat sign can ask for more than the time allows
            to_xml(piece.score)
            to_abc(piece.score)


def seeds() -> list[str]:
    (short,) = parse(b'M:2/4\nK:F\n"C7/E"(3CDE HF2-|F4|\nw:a-men', "a.abc")
    xml = to_xml(short.score)
    return [*TUNES, xml, xml.replace("</measure>", SIGNS, 1)]


if __name__ == "__main__":
    fields = [f"\n{tag}:" for tag in "XKLMPQVw+"]
    words = "|: :| [1 (3 %%MIDI octave= !coda! <chord/> <grace/> <rest/> 1e9 -1 nan 99999"
    fuzz(target, seeds, words=[*fields, *words.split()], max_bytes=3000)
