"""A track's controllers as step functions of time."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from descant.score import Floats, Ints, Track
from descant.score import controllers as cc

_DATA, _DATA_FINE, _NRPN_FINE, _NRPN, _RPN_FINE, _RPN = 6, 38, 98, 99, 100, 101
_BEND_RANGE, _FINE_TUNING, _COARSE_TUNING = (0, 0), (0, 1), (0, 2)
_NO_PARAMETER = 127


class Steps(NamedTuple):
    """`values[0]` holds at first, and `values[n + 1]` from `times[n]` on."""

    times: Ints
    values: Floats

    def at(self, times: ArrayLike) -> Floats:
        """The value in force at each of `times`."""
        return np.asarray(self.values[self.times.searchsorted(np.asarray(times), side="right")])


class Channel:
    """What the controllers of `track` do, in the track's own unit of time."""

    def __init__(self, track: Track) -> None:
        self.track = track

    def controller(self, number: int) -> Steps:
        """One controller's values, from 0 to 127."""
        tick, numbers, value = self.track.controls.columns
        rest = cc.AT_REST.get(number, 0)
        is_reset = (numbers == cc.RESET) & (number in (cc.EXPRESSION, cc.MODULATION))
        rows = (numbers == number) | is_reset
        return Steps(tick[rows], np.append(float(rest), np.where(is_reset, rest, value)[rows]))

    @cached_property
    def pitch(self) -> Steps:
        """Rows of the cents of bend and tuning, and the modulation wheel from 0 to 1."""
        controls, bends = self.track.controls, self.track.bends
        resets = controls.tick[controls.number == cc.RESET]
        ticks = np.concatenate([resets, bends.tick])
        order = ticks.argsort(kind="stable")
        positions = np.concatenate([np.zeros(len(resets)), bends.value / 8192])
        bend = Steps(ticks[order], np.append(0, positions[order]))
        wheel, parameters = self.controller(cc.MODULATION), self._registered_parameters()
        times = _distinct(np.concatenate([[-1], bend.times, wheel.times, parameters.times]))
        bend_range, tuning = parameters.at(times).T
        cents = tuning + bend_range * bend.at(times)
        return _changes(times, np.column_stack([cents, wheel.at(times) / 127]))

    @cached_property
    def mixing(self) -> Steps:
        """Rows of gain, pan from -1 to 1, and the reverb and chorus sends from 0 to 1."""
        numbers = (cc.VOLUME, cc.EXPRESSION, cc.PAN, cc.REVERB, cc.CHORUS)
        curves = [self.controller(number) for number in numbers]
        times = _distinct(np.concatenate([[-1], *(curve.times for curve in curves)]))
        volume, expression, pan, reverb, chorus = (curve.at(times) for curve in curves)
        gain = (volume * expression / 127**2) ** 2
        return _changes(times, np.column_stack([gain, pan / 64 - 1, reverb / 127, chorus / 127]))

    def _registered_parameters(self) -> Steps:
        """Rows of the bend range and the tuning, in cents. Data for an NRPN changes neither."""
        controls = self.track.controls
        rows = np.isin(controls.number, (*cc.PARAMETERS, cc.RESET))
        data = {_BEND_RANGE: [2, 0], _FINE_TUNING: [64, 0], _COARSE_TUNING: [64, 0]}
        chosen, registered = [_NO_PARAMETER, _NO_PARAMETER], False
        times, values = [], [(200.0, 0.0)]
        for tick, number, value in zip(*(c[rows].tolist() for c in controls.columns), strict=True):
            if number in (_RPN, _RPN_FINE):
                chosen[number == _RPN_FINE], registered = value, True
            elif number in (_NRPN, _NRPN_FINE):
                registered = False
            elif number == cc.RESET:
                chosen = [_NO_PARAMETER, _NO_PARAMETER]
            elif number in (_DATA, _DATA_FINE) and registered and tuple(chosen) in data:
                data[chosen[0], chosen[1]][number == _DATA_FINE] = value
                (semitones, cents), (fine, finer), (coarse, _) = data.values()
                tuning = 100 * (coarse - 64) + 100 * (fine + finer / 128 - 64) / 64
                times.append(tick)
                values.append((100 * semitones + cents, tuning))
        return Steps(np.array(times, np.int64), np.array(values))


def _distinct(times: Ints) -> Ints:
    """As `np.unique`, whose first call costs the import of `numpy.ma`."""
    times = np.sort(times)
    return np.asarray(times[np.append(True, times[1:] != times[:-1])])


def _changes(times: Ints, rows: Floats) -> Steps:
    """The `rows` that differ from the one before. The first holds from before time zero."""
    if len(times) > 1 and times[1] == 0:
        times, rows = times[1:], rows[1:]
    differs = (rows[1:] != rows[:-1]).any(axis=1)
    return Steps(times[1:][differs], rows[np.append(True, differs)])
