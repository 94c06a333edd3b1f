"""audit, explain, similar, search, view and verify."""

from typing import Annotated

from typer import Argument, Option

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.options import JSON, RUNTIME, TABLE, parse_settings
from scenecli.errors import SceneError
from scenecli.results.inspection import USUAL_MATCHES, USUAL_NEIGHBOURS, Match

Image = Annotated[str, Argument(metavar="PHOTO", help="One photo.")]
Among = Annotated[list[str] | None, Argument(metavar="PATH...", help="Folders or files to look in; else the dataset.")]
Top = Annotated[int, Option("--top", metavar="K", min=1, help="How many photos to list.")]
FeaturesOfRun = Annotated[
    str | None, Option("--run", metavar="RUN", help="Use this run's features. The latest run's unless given.")
]
FeaturesOfMethod = Annotated[
    str | None, Option("--method", "-m", metavar="METHOD", help="Use this method's features in place of a run's.")
]
MATCH_COLUMNS = ("path", "similarity", "label", "split")


@command(TABLE, RUNTIME)
def audit(
    call: Call,
    dataset: options.Dataset = None,
    split: options.Split = None,
    run: FeaturesOfRun = None,
    method: FeaturesOfMethod = None,
    limit: Annotated[
        int, Option("--limit", metavar="N", min=1, help="How many of each finding to show. JSON and CSV give all.")
    ] = 10,
) -> None:
    """Find copies, leaks, wrong labels, outliers and rare classes."""
    from scenecli.views.inspection.audit import CSV_COLUMNS, audit_rows, audit_view

    found = call.project.audit(dataset=dataset, run=run, method=method, split=split)
    call.show(found, lambda _: audit_view(found, limit), audit_rows(found), CSV_COLUMNS)


@command(JSON, RUNTIME)
def explain(
    call: Call,
    image: Image,
    run: options.Run = None,
    dataset: options.Dataset = None,
    label: Annotated[
        str | None, Option("--class", metavar="CLASS", help="Show what speaks for this class, not the winner.")
    ] = None,
    top: Top = USUAL_NEIGHBOURS,
    out: Annotated[str | None, Option("--out", metavar="FILE", help="Also draw it in a .png file.")] = None,
) -> None:
    """Show the regions that decided a photo's label, and the nearest training photos."""
    from scenecli.views.inspection.explain import explanation_view

    found = call.project.explain(image, run=run, dataset=dataset, label=label, top=top, out=out)
    call.show(found, explanation_view)


@command(TABLE, RUNTIME)
def similar(
    call: Call,
    image: Image,
    among: Among = None,
    top: Top = USUAL_MATCHES,
    dataset: options.Dataset = None,
    run: FeaturesOfRun = None,
    method: FeaturesOfMethod = None,
) -> None:
    """Find the photos most like this one."""
    _show(call, call.project.similar(image, among or None, top=top, dataset=dataset, run=run, method=method))


@command(TABLE, RUNTIME)
def search(
    call: Call,
    text: Annotated[str, Argument(metavar="TEXT", help="What the photo shows, in quotes.")],
    among: Among = None,
    top: Top = USUAL_MATCHES,
    dataset: options.Dataset = None,
    method: options.TextMethod = None,
) -> None:
    """Find photos by describing them."""
    _show(call, call.project.search(text, among or None, top=top, dataset=dataset, method=method))


def _show(call: Call, matches: list[Match]) -> None:
    from scenecli.views.inspection.similar import matches_view

    call.show_photos(matches, matches_view, map(vars, matches), MATCH_COLUMNS)


@command(JSON, RUNTIME)
def view(
    call: Call,
    kind: Annotated[
        str, Argument(metavar="KIND", help="filters, corners, words, histogram, blocks, tiny or confusion.")
    ],
    images: Annotated[
        list[str] | None,
        Argument(metavar="PHOTO...", help="Photos; with none, filters draws its kernels. For confusion, a run."),
    ] = None,
    run: Annotated[str | None, Option("--run", metavar="RUN", help="Use this run's settings and vocabulary.")] = None,
    settings: options.Set = None,
    dataset: options.Dataset = None,
    seed: options.Seed = 0,
    out: Annotated[str | None, Option("--out", "-o", metavar="FILE", help="Write a .png instead.")] = None,
) -> None:
    """Draw what a method sees in photos, or a confusion matrix."""
    from scenecli.views.inspection.view import picture_view

    if kind == "confusion" and run is None and images:
        run, *images = images
    given = parse_settings(settings)
    picture = call.project.view(kind, images, run=run, settings=given, dataset=dataset, seed=seed, out=out)
    facts = {key: value for key, value in vars(picture).items() if key not in ("panels", "bars")}
    call.show(facts, lambda _: picture_view(picture))


@command(TABLE, RUNTIME)
def verify(
    call: Call,
    image: Annotated[str, Argument(metavar="PHOTO", help="Any photo.")],
    only: Annotated[
        list[str] | None,
        Option(
            "--method", "-m", metavar="METHOD", help="color, spm, sift, fisher, classifiers, clip, dinov2 or vgg16."
        ),
    ] = None,
) -> None:
    """Check the fast paths against their literal definitions."""
    from scenecli.views.inspection.verify import verified_view

    result = call.project.verify(image, only=only or ())
    call.show(result, verified_view, result.checks)
    if not result.passed:
        raise SceneError("A fast path differs from its definition by more than is allowed.")
