"""The pieces that miniature datasets are made of."""

from pathlib import Path

KINDS = ["beach", "city", "forest"]
# A class's number, its name, and a photo's number within it.
EVERY = [(k, kind, n) for k, kind in enumerate(KINDS) for n in range(5)]
TRAIN, TEST = [each for each in EVERY if each[2] < 4], [each for each in EVERY if each[2] == 4]


def photos(pattern, among=EVERY):
    return dict.fromkeys(lines(pattern, among).split("\n"), "")


def lines(pattern, among=EVERY, header=None):
    rows = [pattern.format(k=k, kind=kind, n=n, id=100 + 5 * k + n, initial=kind[0], odd=n % 2) for k, kind, n in among]
    return "\n".join([header, *rows] if header else rows)


def classes(pattern):
    return sorted(set(lines(pattern).split("\n")))


def one_hot(among):
    rows = (f"{k}{n}.jpg, " + ", ".join(str(int(k == column)) for column in range(3)) for k, _, n in among)
    return "\n".join(["filename, " + ", ".join(KINDS), *rows])


def write(files):
    for name, text in files.items():
        Path("ds", name).parent.mkdir(parents=True, exist_ok=True)
        Path("ds", name).write_text(text)
