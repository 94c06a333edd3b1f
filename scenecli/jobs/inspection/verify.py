"""Run the fast paths beside their literal definitions, on one photo."""

from collections.abc import Sequence
from importlib import import_module

from scenecli.config.recipe import resolve
from scenecli.config.runtime import Runtime
from scenecli.config.scenes_toml import Config
from scenecli.errors import SceneError, UnreadableImage, unknown
from scenecli.images.given import Single, name_of, path_of
from scenecli.model.extractor import open_image
from scenecli.progress import Progress
from scenecli.results.inspection import CHECKS, PRETRAINED, Check, Verified

LEAST_SIDE = 500


def verify(photo: Single, only: Sequence[str], runtime: Runtime, progress: Progress) -> Verified:
    for name in only:
        if name not in CHECKS:
            raise unknown("check", name, CHECKS)
    checks = []
    for name in only or CHECKS:
        if name in PRETRAINED:
            # Fetched here, where a download can show its progress.
            (feature,) = resolve(Config(), name).features(runtime).values()
            feature.weights_id(progress)
        progress.stage(f"Checking {name}")
        check = import_module(f"scenecli.reference.{name}").check
        try:
            image = open_image(photo, LEAST_SIDE)
            differences = check(image, runtime) if name in PRETRAINED else check(image)
        except UnreadableImage as error:
            raise SceneError(f"Cannot use {name_of(photo)}: {error}") from None
        checks += [Check(name, **vars(each), passed=bool(each.passed)) for each in differences]
    return Verified(path_of(photo), all(check.passed for check in checks), checks)
