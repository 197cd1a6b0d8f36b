import base64
import io
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import descant
from descant import DescantError, Score, Track, plots
from descant.plots.figure import COLORS, figure_bytes
from descant.score import Texts

NAMES = ["$x^$ and $5", "_under", "<b>&amp;", "主旋律", "caf\udce9\x00", r"a\$b"]


def tune(bars=4, **settings):
    notes = [(beat * 480, beat * 480 + 480, 60 + beat % 8, 80) for beat in range(4 * bars)]
    return Track.of(notes, **settings)


def texts(svg):
    found = ElementTree.fromstring(svg).iterfind(".//{*}text")
    return ["".join(each.itertext()) for each in found]


def test_notes_are_drawn_where_they_sound_in_their_tracks_colours():
    score = Score([Track.of([(0, 960, 72, 80)]), Track.of([(1920, 3840, 48, 80)])])
    figure = plots.roll(score)
    pixels = imread(io.BytesIO(figure_bytes(figure, ".png")))[::-1, :, :3]

    def colour(tick, pitch):
        x, y = figure.axes[0].transData.transform((tick, pitch))
        return pixels[int(y), int(x)].tolist()

    assert colour(480, 72) == pytest.approx(to_rgb(COLORS[0]), abs=0.01)
    assert colour(3000, 48) == pytest.approx(to_rgb(COLORS[1]), abs=0.01)
    assert colour(3000, 72) == [1, 1, 1]


def test_the_roll_names_bars_keys_sections_tracks_and_drums():
    drums = Track.of([(0, 0, 36, 90), (480, 490, 38, 90)], is_drum=True)
    score = Score([tune(name="Lead"), drums], markers=Texts.of((0, "verse"), (3840, "chorus")))
    shown = set(texts(figure_bytes(plots.roll(score), ".svg")))

    assert {"1", "4", "C4", "verse", "chorus", "Lead", "Drums", "Kick", "Snare"} <= shown


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_names_stay_text(tmp_path, suffix):
    score = Score([tune(name=n) for n in NAMES], title="$1 $2", markers=Texts.of((0, "$a$")))
    (path,) = descant.write(score, tmp_path / f"roll{suffix}", view="roll")

    assert path.read_bytes()[:4] == {".png": b"\x89PNG", ".svg": b"<?xm", ".pdf": b"%PDF"}[suffix]
    if suffix == ".svg":
        wanted = {*NAMES, "$1 $2", "$a$", "caf\ufffd"} - {"caf\udce9\x00"}
        assert wanted <= set(texts(path.read_bytes()))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("view", ["roll", "wave"])
@pytest.mark.parametrize(
    "score",
    [
        Score(),
        Score([tune(1, is_drum=True)]),
        Score([Track.of([(0, 0, 0, 1), (0, 5, 127, 127), (5, 6, 60, 80)])], pickup=480),
        Score([tune(1, program=program) for program in range(40)]),
    ],
    ids=["empty", "drums", "extremes", "many"],
)
def test_odd_scores_are_drawn(tmp_path, score, view):
    (path,) = descant.write(score, tmp_path / "odd.png", view=view)

    assert imread(path).std() > 0


def test_a_huge_roll_is_a_small_svg(tmp_path):
    (path,) = descant.write(Score([tune(13_000)]), tmp_path / "huge.svg")

    assert path.stat().st_size < 500_000


def test_a_bar_chart_has_every_name_and_value():
    chart = plots.bar_chart({"Elements": {"$C4$": 1200, "rest": 3}, "None": {}})

    assert {"Elements", "$C4$", "1,200", "rest", "3"} <= set(texts(figure_bytes(chart, ".svg")))


def test_engraving_in_every_format_and_from_any_thread(tmp_path):
    pytest.importorskip("verovio")
    pytest.importorskip("typst")
    score = Score([tune(120, name="Flute")], title='#panic("x") <&>')
    (pdf,) = descant.write(score, tmp_path / "score.pdf")
    (png,) = descant.write(score, tmp_path / "score.png", view="staff")
    with ThreadPoolExecutor() as pool:
        (svg,) = pool.submit(descant.write, score, tmp_path / "score.svg", view="staff").result()

    assert int(re.search(rb"/Count (\d+)", pdf.read_bytes())[1]) > 1
    assert 0.8 < imread(png)[..., :3].mean() < 0.99
    assert svg.read_text(encoding="utf-8").count('class="note"') == 480
    assert {score.title, "♩\xa0=\xa0120"} <= set(texts(svg.read_bytes()))


def test_engraving_says_which_extra_it_needs(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "verovio", None)

    with pytest.raises(DescantError, match="notation extra"):
        descant.write(Score([tune()]), tmp_path / "score.pdf")
    assert not list(tmp_path.iterdir())


def test_a_score_shows_a_roll_and_a_player_in_a_notebook():
    page = Score([tune(1)], title='"><script>')._repr_html_()
    picture, sound = (io.BytesIO(base64.b64decode(d)) for d in re.findall('base64,([^"]*)', page))

    assert "<script>" not in page
    assert imread(picture).shape[1] == 1800
    assert np.abs(soundfile.read(sound)[0]).max() > 0.1
