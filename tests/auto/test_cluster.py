import os
import signal
import socket

import numpy as np
import pytest

import prudent
from tests.auto.test_learning import noisy_table

distributed = pytest.importorskip("distributed")


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_worker_killed_in_mid_search_changes_nothing():
    table = noisy_table(120)
    local = prudent.learn(table, "sold", budget=600)  # First, so that the workers find compiled kernels.
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        victim, *_ = client.run(os.getpid).values()

        def kill_one(step):
            if step.stage == "searching" and step.done == 45:
                os.kill(victim, signal.SIGKILL)

        model = prudent.learn(table, "sold", budget=600, client=cluster.scheduler_address, progress=kill_one)
        assert victim not in client.run(os.getpid).values()
        plugins = client.run(lambda dask_worker: [*dask_worker.plugins])
        assert not any(name.startswith("prudent") for names in plugins.values() for name in names)
    assert model.recipe_ == local.recipe_
    assert np.allclose(model.predict_proba(table), local.predict_proba(table))


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("prudent.auto.search.cluster._SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:  # It is bound but not listening, so nobody else can answer there.
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(prudent.InputError, match=f"Can't reach a Dask scheduler at {address}"):
            prudent.learn(noisy_table(), "sold", client=address)


def test_something_else_is_no_client():
    with pytest.raises(prudent.InputError, match="must be a Dask Client"):
        prudent.learn(noisy_table(), "sold", client=4)
