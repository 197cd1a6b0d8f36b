"""The key and the chords of a bare melody, from a learned model.

The chords come from a linear-chain conditional random field (CRF) over half bars. Its states are
chords relative to the tonic, its emission scores are linear in the melody's scale degrees and the
place in the phrase, and its transition scores start from counts over the chord corpora.
`training/train_tune_chords.py` writes the weights, `tune_chords.npz`.
"""

from functools import cache
from pathlib import Path

import numpy as np

from descant.errors import DescantError
from descant.score import Bools, Chord, Floats, Ints, Key, Score, Texts
from descant.text import listing
from descant.theory.chords import half_bars
from descant.theory.chroma import chroma
from descant.theory.viterbi import viterbi

FAMILIES = ("", "m", "7", "dim", "m7b5")
STATES = tuple(Chord(degree, family) for family in FAMILIES for degree in range(12))
"""The chords that the model tells apart, with the tonic as C."""
VOCABULARIES = {
    "songbook": FAMILIES,
    "triads": ("", "m", "", "dim", "dim"),
    "sevenths": ("maj7", "m7", "7", "dim7", "m7b5"),
    "blues": ("7", "m7", "7", "dim7", "m7b5"),
}
"""How each vocabulary writes the chords of `FAMILIES`."""
WEIGHTS = Path(__file__).with_name("tune_chords.npz")

_DEGREES = np.array([state.root for state in STATES])
_TONES = np.array([np.isin(range(12), state.pitch_classes) for state in STATES])
_TRIADS = np.array([np.isin(range(12), state.pitch_classes[:3]) for state in STATES])
_CADENCE_DEGREES = (7, 5, 10, 1)  # authentic, plagal, and the subtonic and phrygian of the modes
_RULED_OUT = 30.0  # in nats; finite, so that a tune which fits nothing still gets chords
_OUTSIDE_MODE = 5.0  # the training tunes are major or minor, so a church mode needs this help
_OUTSIDE_TRIADS = 0.7  # for a chromatic or diminished chord, which styles of triads seldom use
_OUTSIDE_BLUES = 2.5  # for a chord other than I, IV and V
_TWO_FIVE = 0.9  # the bonus for ii in a style of sevenths, which prepares V and stands for IV
_SMOOTHING = 0.1  # the weight of the transitions beside the posteriors, tuned on the valid split


@cache
def _weights() -> dict[str, Floats]:
    with np.load(WEIGHTS) as file:
        return {name: file[name].astype(np.float64) for name in file}


def tune_key(tune: Score) -> Key:
    """The key of a bare melody, which has too few notes for `find_key`. A written mode stands.

    >>> from descant.score.typed import parse_notes
    >>> tune_key(parse_notes("D4 G4:2 B4 | A4 G4 E4:2 | D4 G4 B4 A4 | G4:4"))
    Key('G major')
    """
    written = tune.key_signature
    if not len(tune.all_notes(drums=False)) or (written and written.is_modal):
        return written or Key()
    scores = (key_features(tune) * _weights()["key"][:, None]).sum(axis=2)
    minor, tonic = divmod(int(scores.argmax()), 12)
    if written and (signed := Key(written.sharps, bool(minor))).tonic == tonic:
        return signed
    return Key.on(tonic, bool(minor))


def key_features(tune: Score) -> Floats:
    """The evidence for each key: (2 modes, 12 tonics, features)."""
    notes = tune.all_notes(drums=False)
    start, end, pitch = notes[:, :3].T
    lengths = np.bincount(pitch % 12, np.minimum(end - start, 2 * tune.ticks_per_quarter) + 1, 12)
    on_barlines = np.bincount(pitch[np.isin(start, tune.barlines)] % 12, minlength=12)
    first, last = np.eye(12)[pitch[[0, -1]] % 12]
    shares = [np.sqrt(counts / max(counts.sum(), 1)) * 3 for counts in (lengths, on_barlines)]
    profiles = np.array([*shares, first, last])
    by_tonic = np.array([np.roll(profiles, -tonic, axis=1).ravel() for tonic in range(12)])
    signed = np.zeros((2, 12, 1))
    if written := tune.key_signature:
        trust = 0.5 if written == Key() else 1  # many programs write C major whatever the music
        for minor in (False, True):
            signed[int(minor), Key(written.sharps, minor).tonic] = 3 * trust
        signed[1, written.tonic] += 3 * written.minor
    return np.concatenate([np.broadcast_to(by_tonic, (2, *by_tonic.shape)), signed], axis=2)


def span_features(tune: Score, key: Key) -> tuple[Floats, Floats, Ints]:
    """What the model sees of each half bar.

    Returns profiles of scale degrees (spans, 9, 12), the span's context (spans, 27), and the
    metrical level of the span's start: 0 within a bar, 1 at an even bar and 2 at an odd one.
    """
    edges, notes = half_bars(tune), tune.all_notes(drums=False)
    notes[:, 2] -= key.tonic
    start, end, pitch = notes[:, :3].T
    lengths = np.diff(edges)[:, None]
    sounding = chroma(notes, edges) / lengths
    moves = np.abs(np.diff(pitch, append=pitch[-1]))
    left_by_leap = chroma(notes, edges, (moves > 2).astype(np.float64)) / lengths
    moment = edges[:-1] + tune.ticks_per_quarter // 16  # just after the beat, for a late player
    latest = (start.searchsorted(moment, side="right") - 1).clip(0)
    held = (start[latest] <= moment) & (end[latest] > moment)
    accented = np.eye(12)[pitch[latest] % 12] * held[:, None]
    struck = accented * (start[latest] >= edges[:-1] - tune.ticks_per_quarter // 2)[:, None]
    bar = tune.bar_at(edges[:-1])
    whole_bar = (chroma(notes, tune.barlines) / np.diff(tune.barlines)[:, None])[bar - bar[0]]
    silence = np.zeros((1, 12))
    before, after = np.vstack([silence, sounding[:-1]]), np.vstack([sounding[1:], silence])
    next_accent = np.vstack([accented[1:], silence])
    own = [sounding, np.sqrt(sounding), left_by_leap, accented, struck, whole_bar]
    profiles = np.stack([*own, before, after, next_accent], axis=1)

    # An upbeat is often written as a whole bar that starts with rests.
    opening_bar = int(tune.bar_at(start[0]))
    late = start[0] - tune.bar_start(opening_bar) >= np.diff(tune.barlines)[-1] // 2
    count = bar - opening_bar - (late or opening_bar == 0)
    on_barline = np.isin(edges[:-1], tune.barlines)
    spans_left = edges.searchsorted(start[-1], side="right") - 1 - np.arange(len(bar))
    places = [np.ones(len(bar)), count == 0, spans_left <= 0, np.isin(spans_left, (1, 2))]
    in_scale = np.isin(pitch % 12, (np.array(key.scale) - key.tonic) % 12)
    chromaticism = np.full(len(bar), 2 * np.sqrt(1 - in_scale.mean()))
    onsets = np.diff(start.searchsorted(edges))
    whole_bars = np.full(len(bar), on_barline.all())
    texture = [chromaticism, onsets == 0, whole_bars, on_barline, np.log1p(onsets) / 2]
    halves = [count % 16 >= 14, (count % 16 >= 6) & (count % 16 < 8)]
    late_halves = np.eye(8)[count % 8] * ~on_barline[:, None]
    place = np.column_stack([*places, *texture, *halves, np.eye(8)[count % 8], late_halves])
    return profiles, place, on_barline * (2 - count % 2)


def chords_under(tune: Score, key: Key | None = None, vocabulary: str = "songbook") -> Texts:
    """Chord symbols for the melody `tune`, at most two a bar, that end with a cadence.

    `key` is by default `tune_key`, and `vocabulary` is one of `VOCABULARIES`. A tune whose last
    note is outside the tonic chord ends with a half cadence.

    >>> from descant.score.typed import parse_notes
    >>> tune = parse_notes("C5 C5 G5 G5 | A5 A5 G5:2 | F5 F5 E5 E5 | D5 D5 C5:2")
    >>> " ".join(chords_under(tune, vocabulary="triads").text)
    'C F C F C G C'
    """
    if vocabulary not in VOCABULARIES:
        raise DescantError(
            f'"{vocabulary}" is not a vocabulary of chords. Give {listing(VOCABULARIES, "or")}.'
        )
    key = key or tune_key(tune)
    notes = tune.all_notes(drums=False)
    if not len(notes):
        return Texts.none()
    edges, weights, mode = half_bars(tune), _weights(), int(key.minor)
    profiles, place, level = span_features(tune, key)
    features = np.hstack([profiles.reshape(len(place), -1), place])
    emissions = features @ weights["emissions"][mode] + _biases(key, vocabulary)
    transitions = weights["transitions"][mode]

    home = STATES.index(Chord(0, "m" * key.minor))
    last_degree = (notes[-1, 2] - key.tonic) % 12
    closing = min(int(edges.searchsorted(notes[-1, 0], side="right")), len(place)) - 1
    if 2 * (edges[closing + 1] - notes[-1, 0]) <= notes[-1, 1] - edges[closing + 1]:
        closing += 1  # the last note anticipates its chord
    last = home if _TONES[home, last_degree] else None
    if last is None and _TONES[dominant := STATES.index(Chord(7, "7")), last_degree]:
        last = dominant if last_degree == 5 else STATES.index(Chord(7))
    if last is not None:
        emissions[closing:] -= _RULED_OUT * (np.arange(len(STATES)) != last)
    path = _decode(emissions, transitions, level)
    if last == home and closing:
        away = (_DEGREES[path] != 0).nonzero()[0]
        approach = int(away[-1]) if len(away) else closing - 1
        if _DEGREES[path[approach]] not in _CADENCE_DEGREES:
            emissions[approach] -= _RULED_OUT * ~np.isin(_DEGREES, _CADENCE_DEGREES)
            path = _decode(emissions, transitions, level)
    symbols = _symbols(path, profiles[:, 0], key, vocabulary)
    return Texts(edges[:-1], symbols).changes()


def _in_scale(key: Key, tones: Bools) -> Bools:
    """Whether each row of `tones` lies in `key`, where a minor key may raise its seventh."""
    degrees = [(tone - key.tonic) % 12 for tone in key.scale]
    plain_minor = key.minor and not key.is_modal
    return np.asarray(~(tones & ~np.isin(range(12), degrees + [11] * plain_minor)).any(axis=1))


def _biases(key: Key, vocabulary: str) -> Floats:
    """The logit bias of each state, for the mode and the vocabulary."""
    biases = np.zeros(len(STATES))
    if key.is_modal:
        biases -= _OUTSIDE_MODE * ~_in_scale(key, _TONES)
    diminished = np.array([state.quality in ("dim", "m7b5") for state in STATES])
    if vocabulary == "triads":
        biases -= _OUTSIDE_TRIADS * (~_in_scale(key, _TRIADS) + 2.0 * diminished)
    elif vocabulary == "blues":
        biases -= _OUTSIDE_BLUES * (~np.isin(_DEGREES, (0, 5, 7)) | diminished)
    elif vocabulary == "sevenths":
        biases[STATES.index(Chord(2, "m7b5" if key.minor else "m"))] += _TWO_FIVE
    return biases


def _decode(emissions: Floats, transitions: Floats, level: Ints) -> Ints:
    """A state for each span: the path that best follows the posterior probability of the roots.

    The likeliest whole path is right less often, and each span's likeliest chord wavers.
    """
    likelihoods = np.exp(emissions - emissions.max(axis=1, keepdims=True)) + 1e-30
    moves = np.exp(transitions)
    forward, backward = likelihoods.copy(), np.ones_like(likelihoods)
    for span in range(1, len(level)):
        forward[span] *= forward[span - 1] @ moves[level[span]]
        forward[span] /= forward[span].sum()
        backward[-span - 1] = moves[level[-span]] @ (likelihoods[-span] * backward[-span])
        backward[-span - 1] /= backward[-span - 1].sum()
    posterior = forward * backward
    posterior /= posterior.sum(axis=1, keepdims=True)
    of_root = posterior.reshape(len(level), len(FAMILIES), 12).sum(axis=1)[:, _DEGREES]
    scores = np.log(of_root + 1e-30) + 0.3 * np.log(posterior + 1e-30)

    staying = transitions[:, 0, 0]  # the levels differ only in their reward for staying
    change_costs = (staying - staying.min())[level]
    return viterbi(scores, _SMOOTHING * transitions[staying.argmin()], _SMOOTHING * change_costs)


def _symbols(path: Ints, sounding: Floats, key: Key, vocabulary: str) -> list[str]:
    """Each state's symbol. An added seventh gives way to a melody note that would clash with it."""
    starts = np.diff(path, prepend=-1).nonzero()[0]
    symbols = []
    for first, stop in zip(starts, [*starts[1:], len(path)], strict=True):
        state = STATES[path[first]]
        held = np.roll(sounding[first:stop].max(axis=0), -state.root) >= 0.5  # above the root
        quality = VOCABULARIES[vocabulary][FAMILIES.index(state.quality)]
        if quality == "maj7":
            seventh = (key.tonic + state.root + 11) % 12
            is_dominant = state.root in (2, 4, 7, 9, 11) or held[10]
            modal = seventh not in key.scale and state.root in (0, 5)
            quality = "7" if is_dominant or modal else "6" if held[0] else "maj7"
        if quality in ("7", "m7") and state.quality != "7" and held[11]:
            quality = state.quality
        chord = Chord((key.tonic + state.root) % 12, quality)
        symbols += [chord.symbol(key)] * (stop - first)
    return symbols
