"""A song sheet of chords over words, typeset by Typst."""

import json
from collections.abc import Sequence

from descant.plots.paper import PAPERS
from descant.plots.typesetting import chord_signs, typeset
from descant.text import printable

# The song arrives as JSON, so that none of its text is read as markup.
_TEMPLATE = """
#let song = json("song.json")
#let height = if song.paged { song.height * 1mm } else { auto }
#set page(width: song.width * 1mm, height: height, margin: 18mm)
#set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 12pt)
#let chord(name) = text(font: "DejaVu Sans", weight: "bold", size: 9.5pt, name)
#align(center)[
  #text(size: 21pt, song.title)

  #text(size: 11pt, style: "italic", song.about.join(" · "))
]
#let sung(line) = context {
  let chords = line.any(pair => pair.at(0) != "")
  let so-far = ""
  for (place, (name, words)) in line.enumerate() {
    so-far += words
    let above = if name == "" { none } else { chord(name) + h(0.5em) }
    let under = words.replace(" ", "\\u{a0}")
    let goes-on = line.slice(place + 1).any(pair => pair.at(1) != "")
    let in-word = goes-on and so-far != "" and not so-far.ends-with(" ")
    if in-word and measure(box(above)).width > measure(under + "-").width { under += "-" }
    under = box(height: 0.7em, under)
    box(if chords { stack(spacing: 0.45em, box(height: 0.65em, above), under) } else { under })
  }
}
#let played(line) = for (name, words) in line { chord(name) + words.trim() + h(0.7em) }
#for (name, lines) in song.stanzas {
  block(breakable: lines.len() > 12, above: 1.7em, {
    if name != "" { block(sticky: true, below: 0.8em, text(weight: "bold", name)) }
    for line in lines {
      block(spacing: 0.8em, if line.last().at(1) == "|" { played(line) } else { sung(line) })
    }
  })
}
"""


def song_sheet(
    title: str,
    about: Sequence[str],
    stanzas: Sequence[tuple[str, list[list[tuple[str, str]]]]],
    suffix: str,
    paper: str,
) -> list[bytes]:
    """A .pdf, or one tall .png or .svg, of `stanzas`: each a name and lines of chord and text."""
    width, height = PAPERS[paper]
    song = {
        "title": printable(title),
        "about": ["", *map(printable, about)][bool(about) :],
        "stanzas": [
            (name, [[(chord_signs(printable(c)), text) for c, text in line] for line in lines])
            for name, lines in stanzas
        ],
        "width": width,
        "height": height,
        "paged": suffix == ".pdf",
    }
    return typeset({"main.typ": _TEMPLATE.encode(), "song.json": json.dumps(song).encode()}, suffix)
