"""The zip and the character encoding of MusicXML files."""

import gc
import zipfile

import pytest

import descant
from descant import DescantError
from descant.formats import parse

SCORE = """<score-partwise><work><work-title>{title}</work-title></work>
<part-list><score-part id="P1"/></part-list><part id="P1"><measure>
<attributes><divisions>1</divisions></attributes>
<note><pitch><step>C</step><octave>4</octave></pitch><duration>4</duration></note>
</measure></part></score-partwise>"""


@pytest.mark.parametrize(
    ("name", "attribute"),
    [
        ("Ain't We Got Fun.xml", "'Ain't We Got Fun.xml'"),
        ("Bidin' My Time.xml", "'Bidin' My Time.xml' media-type='text/xml'"),
        ("Me & You.xml", '"Me & You.xml"'),
        ("Me & You.xml", '"Me &amp; You.xml"'),
    ],
)
def test_the_index_names_the_score_however_it_is_escaped(tmp_path, name, attribute):
    index = f"<container><rootfiles><rootfile full-path={attribute}/></rootfiles></container>"
    with zipfile.ZipFile(tmp_path / "song.mxl", "w") as archive:
        archive.writestr("META-INF/container.xml", index)
        archive.writestr("a part.xml", SCORE.format(title="A part"))
        archive.writestr(name, SCORE.format(title="The score"))
    assert descant.read(tmp_path / "song.mxl").title == "The score"


def test_a_failed_read_leaves_the_garbage_collector_running():
    with pytest.raises(DescantError):
        parse(b"<score-partwise>", "a.musicxml")
    assert gc.isenabled()
