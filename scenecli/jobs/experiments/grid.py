"""From what a sweep asks for to the recipes of its trials. All of it is checked before any work."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from scenecli.config import methods
from scenecli.config.finetuning import FINETUNE, Finetuning
from scenecli.config.recipe import Recipe, resolve
from scenecli.config.scenes_toml import Config
from scenecli.config.settings import build, fields_of, setting
from scenecli.errors import UsageError, unknown
from scenecli.jobs.workspace import Workspace
from store import experiments, runs

MOST_TRIALS = 500
CHOOSERS = ("method", "classifier")


@dataclass(frozen=True)
class _Filed:
    """The plain keys of a [sweeps.NAME] table."""

    method: str | None = setting(None, "The method")
    classifier: str | None = setting(None, "The classifier")
    dataset: str | None = setting(None, "The dataset")
    seed: int = setting(0, "The seed of every trial")
    per_class: int | None = setting(None, "Photos of each class", least=1)


@dataclass(frozen=True)
class SweepRequest(_Filed):
    grid: dict[str, list[Any]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)

    def overridden(self, grid: Mapping[str, Any], settings: Mapping[str, Any], **plain: Any) -> "SweepRequest":
        """What is given replaces what was there, and so a key can move between the grid and the fixed settings."""
        given = {key: value for key, value in plain.items() if value is not None}
        if both := [key for key in grid if key in settings or key in given]:
            raise UsageError(f"'{both[0]}' is in the grid and is also fixed. Give one or the other.")
        listed = {key: _listed(values) for key, values in grid.items()}
        kept_grid = {key: own for key, own in self.grid.items() if key not in settings and key not in given}
        kept_settings = {key: value for key, value in self.settings.items() if key not in grid}
        return replace(self, grid=kept_grid | listed, settings=kept_settings | dict(settings), **given)


def known_request(workspace: Workspace, name: str | None, has_grid: bool) -> SweepRequest:
    """The plan of the sweep with this name in scenes.toml or, unless a new grid is given, in the store."""
    config = workspace.config
    if name in config.sweeps:
        return filed_request(config, name)
    if name is None or has_grid:
        return SweepRequest()
    stored = experiments.list_all(workspace.open_store()) if workspace.exists else []
    earlier = {each.name: each for each in stored if each.kind == "sweep"}
    if name not in earlier:
        raise unknown("sweep", name, [*config.sweeps, *earlier])
    request = SweepRequest(**earlier[name].plan["request"])
    # It goes on with the method that it began with, whatever the default has become.
    used = {run.method for run in runs.of_experiment(workspace.open_store(), earlier[name].id)}
    return replace(request, method=used.pop()) if len(used) == 1 and "method" not in request.grid else request


def filed_request(config: Config, name: str) -> SweepRequest:
    """The sweep that scenes.toml calls `name`."""
    try:
        table = config.sweeps[name]
        if not isinstance(table, dict) or not all(isinstance(table.get(key, {}), dict) for key in ("grid", "set")):
            raise UsageError('Write a table, with `grid = { k = [1, 3] }` and perhaps `set = { metric = "cosine" }`.')
        plain = {key: value for key, value in table.items() if key not in ("grid", "set")}
        if strange := [key for key in plain if key not in vars(_Filed())]:
            raise unknown("key", strange[0], [*vars(_Filed()), "grid", "set"])
        grid, settings = _dotted(table.get("grid", {})), _dotted(table.get("set", {}))
        return SweepRequest().overridden(grid, settings, **vars(build(_Filed, plain)))
    except UsageError as error:
        raise UsageError(f"{config.path}, [sweeps.{name}]: {error}") from None


def recipes(config: Config, request: SweepRequest) -> list[tuple[dict[str, Any], Recipe]]:
    """Each distinct point of the grid, with its recipe. A setting goes to the methods and classifiers that have it."""
    grid = request.grid
    if not grid or not all(grid.values()):
        raise UsageError("A sweep needs values to try, such as --grid k=1,3,5.")
    if (size := math.prod(map(len, grid.values()))) > MOST_TRIALS:
        raise UsageError(
            f"This grid has {size:,} trials, and the limit is {MOST_TRIALS}. Drop values, or sweep in stages."
        )
    found: list[tuple[dict[str, Any], Recipe]] = []
    keys: dict[str, None] = dict.fromkeys(CHOOSERS)
    for values in itertools.product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        method = str(point["method"]) if "method" in point else request.method
        classifier = str(point["classifier"]) if "classifier" in point else request.classifier
        usual = resolve(config, method, classifier)
        asked = request.settings | point
        if FINETUNE in asked and _has_setting(usual, FINETUNE):
            # It brings settings of its own.
            usual = resolve(config, method, classifier, {FINETUNE: asked[FINETUNE]})
        given = {key: value for key, value in asked.items() if _has_setting(usual, key)}
        recipe = resolve(config, method, classifier, given)
        keys |= dict.fromkeys([*usual.settings(), *given])
        if all(recipe != other for _, other in found):
            found.append(({key: value for key, value in point.items() if key in given or key in CHOOSERS}, recipe))
    if strange := [key for key in (*grid, *request.settings) if key not in keys]:
        # With the method at hand, the refusal may give a reason.
        resolve(config, method, classifier, {strange[0]: asked[strange[0]]} if _of_finetuning(strange[0]) else {})
        raise unknown("setting", strange[0], keys)
    return found


def _of_finetuning(key: str) -> bool:
    return key == FINETUNE or key in fields_of(Finetuning)


def _listed(values: Any) -> list[Any]:
    """From a list, a range, a NumPy array or a single value."""
    values = values.tolist() if hasattr(values, "tolist") else values
    return list(values) if isinstance(values, list | tuple | range) else [values]


def _has_setting(recipe: Recipe, key: str) -> bool:
    owner, _, bare = key.rpartition(".")
    owned = owner in ("", FINETUNE, recipe.classifier, *recipe.parts)
    return owned and any(bare == name.rpartition(".")[2] for name in recipe.settings())


def _dotted(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `sift.words = 400` as a table called sift."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        owned = isinstance(value, dict) and (key in methods.METHODS or key in methods.CLASSIFIERS)
        flat |= {f"{key}.{name}": own for name, own in value.items()} if owned else {key: value}
    return flat
