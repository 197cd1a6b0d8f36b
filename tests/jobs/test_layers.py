import numpy as np
import pytest
import soundfile

import descant
from descant.errors import DescantError

LOOP = {"style": "pop", "bars": 4, "tempo": 200, "seed": 1}


def test_layers_are_one_loop_at_rising_intensity(tmp_path):
    layers = descant.generate(layers=3, output=[tmp_path / "a.wav", tmp_path / "a.json"], **LOOP)

    sounds = [soundfile.read(tmp_path / f"a-layer{n}.wav")[0] for n in (1, 2, 3)]
    loudness = [np.sqrt(np.mean(sound**2)) for sound in sounds]
    assert len({sound.shape for sound in sounds}) == 1
    assert loudness == sorted(loudness) and loudness[2] > 1.1 * loudness[0]
    assert layers[0].note_count < layers[1].note_count < layers[2].note_count
    for layer in layers:
        assert layer.loop and layer.chords == layers[0].chords
        assert layer.tracks[0].program == layers[0].tracks[0].program
        assert layer.tracks[0].pitch.tolist() == layers[0].tracks[0].pitch.tolist()
    assert descant.generate(recipe=tmp_path / "a-layer2.json") == layers[1]
    assert descant.generate(recipe=tmp_path / "a-layer2.json", layers=3) == layers


def test_a_count_of_layered_loops_resumes(tmp_path):
    options = LOOP | {"layers": 2, "count": 2, "output": tmp_path / "a.mid"}
    first = descant.generate(**options)
    (tmp_path / "a-layer1-02.mid").unlink()

    assert descant.generate(resume=True, **options) == first[2:]
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"layers": 5}, "from 2 to 4"),
        ({"layers": 2, "model": "hmm"}, "cannot honour --layers"),
        ({"layers": 2, "intensity": 1}, "Leave one out"),
        ({"layers": 2, "form": "verse ending"}, "no ending"),
    ],
)
def test_what_cannot_be_layered_says_so(options, cause):
    with pytest.raises(DescantError, match=cause):
        descant.generate(seed=0, **options)


@pytest.mark.parametrize("intensity", [None, 1])
def test_no_part_of_a_loop_is_nearly_silent(intensity):
    for seed in range(18):
        loop = descant.generate(seed=seed, loop=True, bars=8, intensity=intensity)
        for track in loop.tracks:
            assert len(np.unique(loop.bar_at([track.start, track.end - 1]))) >= 2
