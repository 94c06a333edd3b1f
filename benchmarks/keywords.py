"""`classify --xmp`: how often its keywords are right, and what a second run costs; and `add --keywords`.

python -m benchmarks.keywords DATA right    on the test photos of places100
python -m benchmarks.keywords DATA again    a library of 10,000 photos that has not changed
python -m benchmarks.keywords DATA read     the same, as a dataset whose labels are its keywords
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.commands import scene
from benchmarks.everyday import scene_of
from scenecli import Project
from scenecli.jobs.stamps import TICK_NS
from scenecli.model.builtin import scene_groups

SETS = ("scene15", "places100", "aerial21")
PER_FOLDER = 200
SIDECAR = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:subject><rdf:Bag><rdf:li>{}</rdf:li><rdf:li>{}</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF>"""


def right(options, project, scratch):
    photos = sorted((options.data / "places100/test").glob("*/*.jpg"))
    truths, groups = list(map(scene_of, photos)), scene_groups()

    def given(**choice):
        """Each keyword's label, with the photo's true scene."""
        answers = project.classify_to_sidecars(photos, dry_run=True, **choice)
        return [(each.label, true) for each, true in zip(answers, truths, strict=True) if each.keywords]

    def tell(name, pairs, wanted):
        hits = sum(scene_of(Path(label, "photo")) == true for label, true in pairs)
        print(f"{name}: {hits / len(pairs):.0%} of keywords right; {hits / wanted:.0%} of photos get the right one")

    run, names = project.train(options.data / "places100").run, sorted(set(truths))
    for title, strictness in (("default", {}), ("--min-confidence 0", {"min_confidence": 0})):
        tell(f"Built-in scenes, {title}", pairs := given(builtin=True, **strictness), len(photos))
        print(f"  the group is right for {np.mean([groups[label] == groups[true] for label, true in pairs]):.0%}")
        tell(f"Trained, {title}", given(run=run, **strictness), len(photos))
        pairs = []
        for words in np.random.default_rng(0).permutation(names).reshape(-1, 10):
            pairs += given(labels=words.tolist(), **strictness)
        tell(f"Ten words at a time, {title}", pairs, len(photos))


def _library(options, library):
    """Returns the original of each photo, by its path."""
    sources = sorted(photo for name in SETS for photo in (options.data / name).glob("*/*/*.jpg"))
    originals = {}
    for number in range(options.photos):
        (folder := library / f"{number // PER_FOLDER}").mkdir(parents=True, exist_ok=True)
        source = sources[number % len(sources)]
        originals[shutil.copyfile(source, folder / f"{number}.jpg")] = source
    return originals


def read(options, project, scratch):
    for photo, original in _library(options, library := scratch / "tagged").items():
        Path(f"{photo}.xmp").write_text(SIDECAR.format(original.parent.name, original.parts[-4]))
    command = ("add", library, "--keywords", "--store", project.store_path)
    first = scene(scratch, *command)
    seconds = statistics.median(scene(scratch, *command).seconds for _ in range(options.rounds))
    print(f"add --keywords: first {first.seconds:.1f} s, again {seconds:.1f} s. {first.out.splitlines()[-2]}")


def again(options, project, scratch):
    _library(options, library := scratch / "library")
    time.sleep(TICK_NS / 1e9)
    run = project.train(options.data / "places100").run
    for title, flags in (("Built-in scenes", []), ("With a trained model too", ["--run", run])):
        command = ("classify", library, "--xmp", "--builtin", *flags, "--store", project.store_path)
        first = scene(scratch, *command)
        before = _times(library)
        seconds = statistics.median(scene(scratch, *command).seconds for _ in range(options.rounds))
        touched = len(_times(library).items() ^ before.items())
        print(f"{title}: first {first.seconds:.1f} s. {first.out.splitlines()[-1]}")
        print(f"  again {seconds:.1f} s, with {touched} files or folders changed")


def _times(library):
    return {path: os.stat(path).st_ctime_ns for path in library.rglob("*")}


def main():
    measures = {"right": right, "again": again, "read": read}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("measures", nargs="+", choices=measures)
    parser.add_argument("--store", type=Path, help="A store, to keep descriptors in from one call to the next.")
    parser.add_argument("--photos", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = (options.store or Path(scratch, "scenes.db")).resolve()
        with Project(scratch, store=store) as project:
            for name in options.measures:
                measures[name](options, project, Path(scratch))


if __name__ == "__main__":
    main()
