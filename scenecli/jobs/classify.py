"""Label new photos, through the cache."""

from collections.abc import Iterator, Sequence

from scenecli.jobs.descriptors import describe_paths
from scenecli.jobs.job import Job
from scenecli.model import Model
from scenecli.results.classifying import Classification, Unreadable


def classify(job: Job, model: Model, paths: Sequence[str], top: int) -> Iterator[Classification | Unreadable]:
    model.check_weights(job)
    job.stage("Classifying", len(paths))
    for some_paths, described in describe_paths(job, model.extractors, paths):
        yield from model.label(some_paths, described, top)
