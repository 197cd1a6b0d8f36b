import numpy as np
import pytest

import descant
from descant import DescantError, Score, Track

TUNE = Score([Track.of([(n * 480, n * 480 + 480, 60 + n, 80) for n in range(8)])])
EVENTS = ["remi", "performance", "musenet"]
pytestmark = pytest.mark.filterwarnings("error")


def test_they_follow_the_published_388_events():
    events = descant.encoding("performance")

    assert len(events.vocabulary) == 388
    assert (events.pad_id, events.bos_id, events.eos_id) == (388, 389, 390)
    assert events.stream_vocabulary == (*events.vocabulary, "<pad>", "<bos>", "<eos>")


@pytest.mark.parametrize("name", [*EVENTS, "melody", "satb", "deepbach", "riff"])
def test_a_padded_stream_decodes_like_the_plain_array(name):
    encoding = descant.encoding(name)
    ids = encoding.stream(TUNE, special_tokens=True).tolist()

    assert ids == [encoding.bos_id, *encoding.stream(TUNE), encoding.eos_id]
    assert len(set(encoding.stream_vocabulary)) == encoding.eos_id + 1
    plain = encoding.decode(np.asarray(encoding.encode(TUNE)))
    assert encoding.decode_stream([ids + [encoding.pad_id] * 5]).tracks == plain.tracks
    for wrong in ([encoding.eos_id + 1], [-100], [0.5], [[1, 2], [3, 4]]):
        with pytest.raises(DescantError, match="one sequence of whole numbers"):
            encoding.decode_stream(wrong)


@pytest.mark.parametrize("name", EVENTS)
def test_decode_takes_them_as_ids_text_and_logits(name):
    encoding = descant.encoding(name)
    ids = np.append(encoding.stream(TUNE, special_tokens=True), encoding.pad_id)
    text = " ".join(encoding.stream_vocabulary[n] for n in ids)
    logits = np.arange(encoding.eos_id + 1) == ids[:, None]

    for data in (ids, text, logits * 3.0):
        assert encoding.decode(data).tracks == encoding.decode(encoding.stream(TUNE)).tracks


def test_a_path_in_place_of_a_score_is_refused_as_encode_refuses_it():
    remi = descant.encoding("remi")
    for call in (remi.encode, remi.stream):
        with pytest.raises(DescantError, match=r"Give descant\.read"):
            call("song.mid")
