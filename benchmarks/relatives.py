"""What the search for relatives finds, what it joins besides, and what it costs.

python -m benchmarks.relatives DATA planted              the share of planted relatives that are joined
python -m benchmarks.relatives DATA found --keep DIR     each set as it comes, with contact sheets to look at
python -m benchmarks.relatives DATA videos               a still camera and a slow pan
python -m benchmarks.relatives DATA add --peer TREE      `add` on scene15, beside that of another checkout
python -m benchmarks.relatives DATA scale                `add` on 10,000 and 100,000 photos, and on ten more

The thresholds were chosen on places100, tags5 and the drawn sample, so relatives are planted in other sets.
"""

import argparse
import io
import random
import resource
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.commands import SCENE, measure, scene
from benchmarks.derived import derive
from benchmarks.timing import race, report
from scenecli import Progress
from scenecli.jobs.datasets.relatives import families
from store import datasets, images
from store.database import Store

SETS = ["scene15", "sun8", "backgrounds5", "places100", "aerial21", "tags5"]
# How many photos get each kind of relative.
PLANTED = {"sun8": 140, "scene15": 400}
SHEET_COLUMNS, SHEET_ROWS, TILE = 14, 12, 98


def window(photo, share, left, top):
    return photo.crop(
        [round(part * side) for part, side in zip((left, top, left + share, top + share), photo.size * 2, strict=True)]
    )


def burst(photo, draw):
    left, top = draw.choice([(0.05, 0), (0, 0.05), (0.05, 0.05)])
    return window(photo, 0.95, left, 0), window(photo, 0.95, 0, top).point(lambda level: level * 1.1)


def recompressed(photo, draw):
    photo.save(file := io.BytesIO(), "JPEG", quality=draw.randint(15, 50))
    return photo, Image.open(file)


def moving_subject(photo, draw):
    """A patch that covers an eighth of the frame moves by a tenth of its width."""
    subject = ImageOps.flip(photo).resize((photo.width // 4, photo.height // 2))
    frames, left = (photo.copy(), photo.copy()), draw.randrange(photo.width // 2)
    for step, frame in enumerate(frames):
        frame.paste(subject, (left + step * photo.width // 10, photo.height // 3))
    return window(frames[0], 0.97, 0, 0), window(frames[1], 0.97, 0.02, 0.01)


# From a photo, to the two that take its place.
KINDS = {
    "resized to a half or a quarter": lambda photo, draw: (photo, photo.reduce(draw.choice([2, 4]))),
    "recompressed at quality 15 to 50": recompressed,
    "mirrored": lambda photo, draw: (photo, ImageOps.mirror(photo)),
    "shifted by 5% and 10% brighter": burst,
    "cropped to 85%": lambda photo, draw: (photo, window(photo, 0.85, draw.uniform(0, 0.15), draw.uniform(0, 0.15))),
    "turned by 2°": lambda photo, draw: (
        window(photo, 0.9, 0.05, 0.05),
        window(photo.rotate(2, Image.Resampling.BICUBIC), 0.9, 0.03, 0.06),
    ),
    "with a moving subject": moving_subject,
}


def files_of(folder):
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def stored(project):
    """The store, and its families as lists of photos with different content."""
    store = Store(project / ".scenes" / "scenes.db")
    with store.read() as connection:
        dataset = datasets.read_all(store, connection)[0]
    photos = {photo.hash: photo for photo in images.find(store, dataset.id)}
    found = defaultdict(list)
    for content, family in families(store, list(photos), Progress()).items():
        found[family].append(photos[content])
    return store, sorted(found.values(), key=len, reverse=True)


def timed_add(project, *arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    measured = scene(project, "add", *arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    busy = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{measured.seconds:.2f} s ({busy:.2f} s of processor time)"


def planted(data, home, arguments):
    for name, count in PLANTED.items():
        draw, files, project = random.Random(0), files_of(data / name), fresh(home / f"planted-{name}")
        draw.shuffle(files)
        folder, kinds = fresh(project / "photos"), [kind for kind in KINDS for _ in range(count)]
        for number, kind in enumerate(kinds):
            for side, photo in enumerate(KINDS[kind](Image.open(files[number]).convert("RGB"), draw)):
                photo.save(folder / f"{number}-{side}.jpg", quality=90)
        for number in range(len(kinds), len(files)):
            shutil.copy(files[number], folder / f"{number}-0.jpg")
        scene(project, "add", folder, "--unlabelled")
        family = {photo.hash: number for number, photos in enumerate(stored(project)[1]) for photo in photos}
        of_file = {Path(row["path"]).stem: family[row["hash"]] for row in scene(project, "images", "--json").json}
        for kind in KINDS:
            joined = sum(of_file[f"{n}-0"] == of_file[f"{n}-1"] for n, own in enumerate(kinds) if own == kind)
            print(f"{name}, {kind}: {joined} of {count} ({joined / count:.1%})", flush=True)


def found(data, home, arguments):
    for name in SETS:
        project = fresh(home / f"found-{name}")
        (listed := project / "all.txt").write_text("\n".join(map(str, files_of(data / name))))
        scene(project, "add", listed, "--unlabelled")
        store, every = stored(project)
        joined = [family for family in every if len(family) > 1]
        counts = f"{sum(map(len, joined))} of {sum(map(len, every)):,} pictures in {len(joined)} families"
        print(f"{name}: {counts}; the largest has {len(every[0])}", flush=True)
        # A white tile ends each family.
        tiles = [content for family in joined for content in (*(photo.hash for photo in family), "")]
        thumbnails, room = images.thumbnails(store, tiles), SHEET_COLUMNS * SHEET_ROWS
        for start in range(0, len(tiles), room):
            sheet = Image.new("RGB", (SHEET_COLUMNS * TILE, SHEET_ROWS * TILE), "white")
            for place, content in enumerate(tiles[start : start + room]):
                if content:
                    row, column = divmod(place, SHEET_COLUMNS)
                    sheet.paste(Image.open(io.BytesIO(thumbnails[content])), (column * TILE, row * TILE))
            sheet.save(home / f"{name}-{start // room + 1}.png")


def videos(data, home, arguments):
    rng, files = np.random.default_rng(0), files_of(data / "sun8")
    strip = np.hstack([np.asarray(Image.open(path).convert("RGB").resize((200, 150))) for path in files[::50]])
    for frames in (1000, 4000):
        for name, travel in (("still", 0), ("pan", strip.shape[1] - 200)):
            project = fresh(home / f"{name}-{frames}")
            folder = fresh(project / "frames")
            for number, left in enumerate(np.linspace(0, travel, frames).astype(int)):
                frame = strip[:, left : left + 200] + rng.normal(0, 3, (150, 200, 1))
                Image.fromarray(frame.clip(0, 255).astype(np.uint8)).save(folder / f"{number}.jpg")
            cost = timed_add(project, folder, "--unlabelled")
            print(f"{name}, {frames:,} frames: {len(stored(project)[1])} families; {cost}", flush=True)


def add(data, home, arguments):
    def adding(*environment):
        return lambda: measure(["env", *environment, SCENE, "add", str(data / "scene15")], fresh(home / "add"))

    peers = {"peer": adding(f"PYTHONPATH={arguments.peer.resolve()}")} if arguments.peer else {}
    report("add scene15", race({"this tree": adding()} | peers, rounds=3))


def mosaics(scene15, folder, count):
    """Photos with no relatives: each is four random parts of random photos."""
    if not (done := folder / ".complete").exists():
        photos = [Image.open(path).convert("L").resize((96, 96)) for path in files_of(scene15)]
        for number in range(count):
            draw, mosaic = random.Random(f"{count} {number}"), Image.new("L", (96, 96))
            for corner in ((0, 0), (0, 48), (48, 0), (48, 48)):
                mosaic.paste(window(draw.choice(photos), 0.5, draw.uniform(0, 0.5), draw.uniform(0, 0.5)), corner)
            (own := folder / f"class{number % 10}").mkdir(parents=True, exist_ok=True)
            mosaic.save(own / f"{number}.jpg", quality=85)
        done.touch()
    return folder


def scale(data, home, arguments):
    """Crops are the hard case: there are only 4,485 originals, so nearly all of 100,000 have relatives."""
    scene15 = data / "scene15"
    for count in arguments.images:
        for name, folder in (
            ("mosaics", mosaics(scene15, home / f"mosaics-{count}", count)),
            ("crops", derive(scene15, home / f"photos-{count}", count, 100)),
        ):
            project = fresh(home / f"scale-{name}-{count}")
            cost = timed_add(project, folder)
            every = stored(project)[1]
            print(f"{count:,} {name}: {cost}; {len(every):,} families, the largest of {len(every[0])}", flush=True)
            print(f"  ten more: {timed_add(project, mosaics(scene15, home / 'ten', 10))}", flush=True)


def main() -> None:
    measures = {each.__name__: each for each in (planted, found, videos, add, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--keep", type=Path, help="keep the photos, stores and contact sheets here")
    parser.add_argument("--peer", type=Path, help="a checkout of another version")
    parser.add_argument("--images", type=int, nargs="*", default=[10_000, 100_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measures[arguments.measure](arguments.data.resolve(), (arguments.keep or Path(scratch)).resolve(), arguments)


if __name__ == "__main__":
    main()
