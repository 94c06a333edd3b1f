from collections import Counter

import pytest

from scenecli.images.decode import content_hash
from scenecli.model import extractor


@pytest.fixture
def added(project, sample):
    """A project that holds the sample, as the dataset `sample`."""
    project.add(sample)
    return project


@pytest.fixture
def two(added):
    """Run 1 is good, and run 2 sees only four pixels."""
    added.train(method="tiny", name="good")
    added.train(method="tiny", settings={"size": 2, "k": 5})
    return added


@pytest.fixture
def decoded(monkeypatch):
    """How often each photo has been decoded for a feature, by content hash."""
    counts, decode = Counter(), extractor.decoded

    def counting(data, *how):
        counts.update([content_hash(data)])
        return decode(data, *how)

    monkeypatch.setattr(extractor, "decoded", counting)
    return counts


@pytest.fixture
def interrupt(added, monkeypatch):
    """Press Ctrl-C, once, when a stage that starts with these words begins."""

    def at(words):
        stage = added.progress.stage

        def interrupting(name, total=None):
            if name.startswith(words):
                monkeypatch.setattr(added.progress, "stage", stage)
                raise KeyboardInterrupt

        monkeypatch.setattr(added.progress, "stage", interrupting)

    return at
