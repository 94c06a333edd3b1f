"""A real scheduler and real worker processes, all on loopback."""

import socket
import subprocess
import sys

import numpy as np
import pytest
import tifffile

from scenecli import Progress, Project
from scenecli.images.decode import decode

pytest.importorskip("distributed")

SPM = {"words": 20, "scales": [1, 2], "alpha": 50}


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and its two workers. They work in an empty folder of their own."""
    (home := tmp_path / "cluster").mkdir()
    announced = home / "scheduler.json"

    def start(*arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *loopback, "--scheduler-file", announced]
        return subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)),
    ]
    try:
        from distributed import Client

        with Client(scheduler_file=announced, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


class KillsAWorker(Progress):
    def __init__(self, worker):
        self.worker = worker
        self.describing = False

    def stage(self, name, total=None):
        self.describing = name.startswith("Extracting features")

    def advance(self, steps=1):
        if self.describing:
            self.worker.kill()


def test_a_cluster_gives_the_local_descriptors_even_when_a_worker_dies(scene, cluster, project, photos):
    address, workers = cluster
    with Project(store="remote.db", cluster=address, progress=KillsAWorker(workers[0])) as remote:
        for where, out in ((project, "local.npz"), (remote, "remote.npz")):
            where.add(photos)
            assert where.extract(method="spm", settings=SPM, out=out).computed == 45
    assert workers[0].poll() is not None
    with np.load("local.npz") as local, np.load("remote.npz") as far:
        np.testing.assert_allclose(far["features"], local["features"], atol=1e-6)

    assert scene("train", "-m", "dinov2", "--per-class", 8, "--cluster", address, "--json").json["computed"] == 24
    assert scene("train", "-m", "dinov2", "--per-class", 8, "--json").json["computed"] == 0
    (photos / "page.jpg").write_text("<html>")
    paths = [photos / "page.jpg", photos / "absent.jpg", photos / "city"]
    far = scene("classify", *paths, "--cluster", address, "--json", status=3).json
    local = project.model().classify([each["path"] for each in far])
    assert [each["label"] for each in far] == [each.label for each in local] == [None, None] + ["city"] * 15


def test_an_unreachable_scheduler_gets_one_line(scene, sample, monkeypatch):
    monkeypatch.setattr("scenecli.jobs.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert scene("train", sample, "--cluster", address, status=1).err.startswith("Error: No Dask scheduler answers")


def test_workers_see_deep_bands_as_the_client_does(cluster, project, photos):
    for path in sorted(photos.glob("*/*.jpg")):
        tifffile.imwrite(path.with_suffix(".tif"), np.asarray(decode(path.read_bytes(), 224), "u2") * 16)
        path.unlink()
    with Project(store="remote.db", cluster=cluster[0]) as remote:
        for bands in "1,2,3", "3,2,1":
            for name, each in ("local.npz", project), ("remote.npz", remote):
                each.add(photos, bands=bands)
                each.extract(method="color", out=name)
            np.testing.assert_array_equal(np.load("remote.npz")["features"], np.load("local.npz")["features"])


def test_clip_on_a_cluster_gives_the_local_descriptors_to_the_bit(cluster, sample):
    with Project(store="remote.db", cluster=cluster[0], device="cpu") as remote, Project(device="cpu") as local:
        for where, out in ((local, "local.npz"), (remote, "remote.npz")):
            where.add(sample)
            assert where.extract(method="clip", out=out).computed == 45
    with np.load("local.npz") as here, np.load("remote.npz") as far:
        np.testing.assert_array_equal(far["features"], here["features"])
