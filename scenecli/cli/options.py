"""Arguments and flags that several commands share. The shell completes each by its metavar."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from scenecli.cli.streams import piped_lines
from scenecli.config.settings import parse_value
from scenecli.errors import UsageError

Source = Annotated[str | None, Argument(metavar="SOURCE", help="A folder, list or archive of labelled photos.")]
RunArgument = Annotated[str | None, Argument(metavar="RUN", help="An id, name or tag. The latest run unless given.")]
TextMethod = Annotated[
    str | None,
    Option("--method", "-m", metavar="METHOD", help="What reads the words: clip, or siglip for other languages."),
]
Run = Annotated[str | None, Option("--run", metavar="RUN", help="An id, name or tag. The latest run unless given.")]
Dataset = Annotated[str | None, Option("--dataset", metavar="DATASET", help="The current dataset unless given.")]
Method = Annotated[str | None, Option("--method", "-m", metavar="METHOD", help="See `scene methods`. Join with +.")]
Classifier = Annotated[
    str | None, Option("--classifier", "-c", metavar="CLASSIFIER", help="The method's own unless given.")
]
Set = Annotated[list[str] | None, Option("--set", "-s", metavar="KEY=VALUE", help="A setting; repeat for more.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="Seeds every random choice.")]
Split = Annotated[str | None, Option("--split", metavar="SPLIT", help="train, val or test.")]
# Groups for `command`, which hands them to the `Call` and not to the function.
JSON = {"json": Annotated[bool, Option("--json", help="Print JSON.")]}
TABLE = JSON | {"csv": Annotated[bool, Option("--csv", help="Print CSV.")]}
STORE = {"store": Annotated[str | None, Option("--store", metavar="FILE", help="The store, if not the project's.")]}
RUNTIME = {
    "device": Annotated[str | None, Option("--device", metavar="DEVICE", help="auto, cpu, cuda or mps.")],
    "precision": Annotated[str | None, Option("--precision", metavar="PRECISION", help="auto or float32.")],
    "weights": Annotated[str | None, Option("--weights", metavar="DIR", help="Read pretrained weights from here.")],
}
_READING: dict[str, Any] = {"rich_help_panel": "How to read the source"}
READING = {
    "class_depth": Annotated[
        str | None,
        Option("--class-depth", metavar="N", help="The level of folders that names the classes.", **_READING),
    ],
    "columns": Annotated[
        str | None,
        Option("--columns", metavar="ROLE=COLUMN", help="A list's path, label, split and group columns.", **_READING),
    ],
    "lists": Annotated[
        list[str] | None,
        Option("--list", metavar="GLOB", help="Use only these lists in the folder; repeat for more.", **_READING),
    ],
    "exclude": Annotated[
        list[str] | None,
        Option("--exclude", metavar="GLOB", help="Leave out these files or folders; repeat for more.", **_READING),
    ],
    "multi_label": Annotated[
        bool | None,
        Option("--multi-label/--single-label", help="Whether a photo may have several labels, or none.", **_READING),
    ],
    "keywords": Annotated[
        bool | None,
        Option("--keywords/--no-keywords", help="Take your keywords in sidecars and photos as labels.", **_READING),
    ],
    "keyword_branch": Annotated[
        str | None,
        Option("--keyword-branch", metavar="KEYWORD", help="Take only the keywords under this one.", **_READING),
    ],
    "bands": Annotated[
        str | None, Option("--bands", metavar="R,G,B", help="The three bands of a TIFF to use, from 1.", **_READING)
    ],
}
CLUSTER = {
    "cluster": Annotated[
        str | None, Option("--cluster", metavar="ADDRESS", help="Extract features on this Dask cluster.")
    ]
}


def parse_settings(pairs: Sequence[str] | None) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not (equals and key.strip() and value.strip()):
            raise UsageError(f"--set takes KEY=VALUE, such as words=300, not '{pair}'.")
        parsed = parse_value(value)
        if key.strip() in settings and settings[key.strip()] != parsed:
            raise UsageError(f"--set gives {key.strip()} twice, with different values. Give one.")
        settings[key.strip()] = parsed
    return settings


def fraction(text: str) -> float:
    """0.8 or 80%, so that a figure can be typed as it was printed."""
    try:
        return float(f"{text[:-1]}e-2" if text.endswith("%") else text)
    except ValueError:
        raise BadParameter(f"'{text}' is not a figure such as 80% or 0.8.") from None


def with_stdin(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        for each in filter(None, piped_lines()) if path == "-" else [path]:
            if "\0" in each:
                raise UsageError("Standard input must hold one path a line. With `find`, leave out -print0.")
            yield each
