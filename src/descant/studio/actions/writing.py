"""Actions that write music or words."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import descant
from descant import models
from descant.jobs import band_editing, editing
from descant.jobs.takes import DEFAULT_MODEL
from descant.score import Score, find_span
from descant.score.document import to_document
from descant.studio import forms, projects
from descant.studio.actions.order import Order, Result, inputs_of, model_of, options_of
from descant.studio.folder import Folder

_EXAMPLE_BARS = 4


def _counted(options: dict[str, Any]) -> dict[str, Any]:
    """`options` with a `count`, with which a job returns a list."""
    return {"count": 1} | options


def _takes(folder: Folder, order: Order, job: Callable[..., list[Score]]) -> Result:
    model = model_of(folder, order.model)
    return _songs(job(model=model, **_counted(options_of(folder, order, model.kind))))


def _songs(scores: list[Score]) -> Result:
    return {"takes": [to_document(projects.editable(score)) for score in scores]}


def _band_songs(scores: list[Score]) -> Result:
    documents = zip(scores, _songs(scores)["takes"], strict=True)
    return {"takes": [band_editing.arranged_authorship(s).added_to(song) for s, song in documents]}


def generate(folder: Folder, order: Order) -> Result:
    """New songs."""
    model = model_of(folder, order.model)
    songs = descant.generate(model, **_counted(options_of(folder, order, model.kind)))
    return (_band_songs if model.kind == "band" else _songs)(songs)


def remake(folder: Folder, order: Order) -> Result:
    """The song of a dropped recipe, which gets no further than the forms do."""
    recipe = order.recipe or {}
    model = model_of(folder, str(recipe.get("model")))
    options = forms.accepted(folder, "generate", model.kind, recipe.get("options", {}))
    return _songs(descant.generate(model, recipe=recipe | {"options": options}, count=1))


def start(folder: Folder, order: Order) -> Result:
    """A song from typed notes or chords."""
    return _band_songs(descant.arrange(count=1, **options_of(folder, order)))


def example(folder: Folder, order: Order) -> Result:
    """A few bars in a style, which are the same every time."""
    options = options_of(folder, order) | {"bars": _EXAMPLE_BARS, "form": "chorus", "seed": 1}
    return _songs(descant.generate(model_of(folder, models.DEFAULT_KIND), count=1, **options))


def arrange(folder: Folder, order: Order) -> Result:
    """Another band. Its bars are then up to date."""
    options = _counted(options_of(folder, order))
    takes = band_editing.arrange_in_place(order.score, order.authorship, span=order.span, **options)
    start, end = find_span(takes[0], order.span) if order.span else (0, math.inf)
    stale = [tick for tick in order.authorship.stale if not start <= tick < end]
    return {"takes": [song | {"stale": stale} for song in _songs(takes)["takes"]]}


def follow(folder: Folder, order: Order) -> Result:
    """The same band on the chords of the bars that are out of date."""
    song, left_alone = band_editing.follow_edits(order.score, order.authorship)
    return _songs([song]) | {"left_alone": left_alone}


def redo(folder: Folder, order: Order) -> Result:
    """Other notes for some tracks and bars."""
    job = partial(descant.redo, order.score, track=order.tracks or None, span=order.span)
    return _takes(folder, order, job)


def continue_(folder: Folder, order: Order) -> Result:
    """More bars."""
    return _takes(folder, order, partial(descant.continue_, order.score))


def accompany(folder: Folder, order: Order) -> Result:
    """More parts."""
    # The library chooses between the band and the stock network, unless it is given a model.
    model = None if order.model == DEFAULT_MODEL else model_of(folder, order.model)
    options = _counted(options_of(folder, order, model.kind if model else DEFAULT_MODEL))
    song = order.score, order.authorship
    return _songs(band_editing.accompany_in_place(*song, span=order.span, model=model, **options))


def harmonize(folder: Folder, order: Order) -> Result:
    """A choir's other voices."""
    job = partial(editing.harmonize_in_place, order.score, track=order.track, span=order.span)
    return _takes(folder, order, job)


def remix(folder: Folder, order: Order) -> Result:
    """The open song and others as one."""
    songs = [order.score, *inputs_of(folder, order)]
    return _songs(descant.remix(songs, **_counted(options_of(folder, order))))


def words(folder: Folder, order: Order) -> Result:
    """The lyrics of a song's only track, with the typed ones in place of its own."""
    from descant.jobs.words import set_words

    score = order.score
    lyrics, left_over = set_words(score.tracks[0], order.lyrics, score.ticks_per_quarter)
    return {"lyrics": list(lyrics), "left_over": left_over}
