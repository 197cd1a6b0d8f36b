import time
from itertools import count, islice

import pytest

from descant import DescantError, limits
from descant.corpus import cluster
from descant.corpus.executor import mapped

distributed = pytest.importorskip("distributed")


@pytest.fixture
def local():
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(0, 5, processes=False, **settings) as made:
        yield made


def test_workers_that_join_later_are_given_work(local, monkeypatch):
    drawn = count()
    results = mapped(abs, (next(drawn) for _ in count()), scheduler=local.scheduler_address)
    monkeypatch.setattr(cluster, "warn", lambda _: local.scale(1))  # once told that there are none

    assert next(results) == 0
    time.sleep(1)  # the workers are counted once a second
    assert list(islice(results, 2)) == [1, 2]
    results.close()

    assert next(drawn) >= 4 * 5


def test_a_worker_with_another_version_is_refused(local, monkeypatch):
    local.scale(1)
    local.wait_for_workers(1)
    monkeypatch.setattr(cluster, "__version__", "0.0.1")

    with pytest.raises(DescantError, match=r"cannot run Descant 0\.0\.1: it has"):
        list(mapped(abs, [1], scheduler=local.scheduler_address))


@pytest.mark.filterwarnings("ignore")
def test_a_lost_scheduler_is_one_error(local, monkeypatch):
    monkeypatch.setattr(limits, "SCHEDULER_SILENCE_SECONDS", 2)
    local.scale(1)
    results = mapped(abs, count(), scheduler=local.scheduler_address)
    next(results)

    local.close()

    with pytest.raises(DescantError, match="or was lost"):
        list(results)
