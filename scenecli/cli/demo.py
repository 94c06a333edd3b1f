"""demo: the real commands, one after another, in a project of their own."""

from pathlib import Path
from typing import Annotated

import typer

from scenecli import command_line
from scenecli.cli.call import Session, console
from scenecli.cli.dispatch import dispatch
from scenecli.config.scenes_toml import STORE_NAME
from scenecli.wording import short_path

SAMPLE_PER_CLASS = 40
CLASSIFIED = 5


def demo(
    context: typer.Context,
    photos: Annotated[str | None, typer.Argument(metavar="SOURCE", help="Your photos, in place of the sample.")] = None,
    folder: Annotated[str, typer.Option(metavar="DIR", help="Where the demo keeps its files.")] = "scene-demo",
    method: Annotated[str, typer.Option(metavar="METHOD", help="spm needs no download.")] = "spm",
) -> None:
    """Train, evaluate and classify on a drawn sample, or on your photos."""
    from scenecli.images.sample import write_sample
    from scenecli.project import Project
    from scenecli.views.hints import command_for_store, next_step
    from scenecli.views.text import plain

    store = str(Path(folder, STORE_NAME))

    def step(*arguments: str) -> None:
        line = command_for_store(command_line.join(["scene", *arguments]), store)
        console().print("", plain(f"$ {line}", "bold cyan"), sep="\n")
        if status := dispatch(context.find_root().command, arguments, Session(store)):
            raise typer.Exit(status)

    if photos is None:
        photos = str(write_sample(Path(folder, "sample"), range(SAMPLE_PER_CLASS)))
        console().print(plain(f"{photos} is a sample of drawn scenes, so its accuracy says nothing about real photos."))
    step("train", photos, "--method", method)
    step("evaluate")
    with Project(store=store) as project:
        unseen = project.images(split="test") or project.images(split="val")
    step("classify", *(short_path(image.path) for image in unseen[:: 1 + (len(unseen) - 1) // CLASSIFIED]))
    console().print("", next_step("look around in the dashboard", "--store", store, "dash"), sep="\n")
