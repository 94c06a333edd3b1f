"""How often `--target-precision` holds on test, over draws of the training photos.

python -m benchmarks.precision PHOTOS PER_CLASS TARGET...
"""

import argparse
import statistics
import tempfile

from scenecli import Project

DRAWS = 20


def measure(project, per_class, target):
    outcomes = []
    for seed in range(DRAWS):
        project.train(per_class=per_class, seed=seed, target_precision=target)
        evaluation = project.evaluate()
        if evaluation.accepted.images:
            outcomes.append((evaluation.accepted.precision, evaluation.accepted.images / evaluation.images))
    print(f"Target {target}: promised in {len(outcomes)} of {DRAWS} draws", flush=True)
    if outcomes:
        precisions, kept = zip(*outcomes, strict=True)
        print(
            f"  reached in {sum(each >= target for each in precisions)}; precision {min(precisions):.1%} to "
            f"{max(precisions):.1%}; {statistics.fmean(kept):.0%} of test photos accepted on average",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos")
    parser.add_argument("per_class", type=int)
    parser.add_argument("targets", type=float, nargs="+")
    parser.add_argument("--project", help="a folder whose store keeps the descriptors between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Project(arguments.project or folder) as project:
        project.add(arguments.photos)
        for target in arguments.targets:
            measure(project, arguments.per_class, target)


if __name__ == "__main__":
    main()
