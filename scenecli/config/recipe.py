"""A method, a classifier and all their settings: built-in defaults, then scenes.toml, then flags."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from scenecli.config import methods
from scenecli.config.finetuning import FINETUNE, Finetuning, Switch, obstacle, tuned_part
from scenecli.config.runtime import Runtime
from scenecli.config.scenes_toml import Config
from scenecli.config.settings import Setting, build, describe, fields_of, setting, values_of
from scenecli.errors import UsageError, unknown

if TYPE_CHECKING:
    from scenecli.features.base import Feature

USUAL_VIEWS = 3


@dataclass(frozen=True)
class Augmentation:
    augment: bool | int = setting(
        False, f"Extra flipped and cropped views of each training photo; true is {USUAL_VIEWS}", least=0, most=20
    )

    @property
    def views(self) -> int:
        return USUAL_VIEWS if self.augment is True else int(self.augment)


@dataclass(frozen=True)
class Recipe:
    method: str
    # The settings dataclass of each joined method, by name.
    parts: dict[str, Any]
    classifier: str
    classifier_settings: Any
    augmentation: Augmentation
    finetuning: Finetuning | None = None
    # Unless the user named the classifier: the same request with another.
    with_classifier: Callable[[str], "Recipe"] | None = field(default=None, compare=False, repr=False)

    def suited(self, multi_label: bool) -> "Recipe":
        """For a dataset of this kind. A method's usual classifier gives way, and one that was named is refused."""
        if not multi_label or self.classifier == methods.MULTI_LABEL_CLASSIFIER:
            return self
        if any(methods.feature_type(part).kind == "pixels" for part in self.parts):
            raise methods.one_label_only(self.method, "another --method")
        if self.with_classifier is None:
            raise methods.one_label_only(self.classifier)
        return self.with_classifier(methods.MULTI_LABEL_CLASSIFIER)

    def features(self, runtime: Runtime) -> "dict[str, Feature[Any]]":
        features = {name: methods.feature_type(name)(settings, runtime) for name, settings in self.parts.items()}
        if self.finetuning:
            tuned: Any = features[part := tuned_part(self.method)]
            if self.finetuning.blocks > tuned.depth:
                raise UsageError(f"blocks must be at most {tuned.depth} for {part}, not {self.finetuning.blocks}.")
        return features

    def tuned(self, chosen: Mapping[str, Any]) -> "Recipe":
        return replace(self, classifier_settings=replace(self.classifier_settings, **chosen))

    def settings(self) -> dict[str, Any]:
        """Every value, under the key that `--set` takes."""
        values = [value for holder in self._holders() for value in values_of(holder).values()]
        owners = _owners(self.method, self.classifier, finetune=self.finetuning is not None)
        return dict(zip(_keys(owners), values, strict=True))

    def telling_settings(self) -> dict[str, Any]:
        """What a sweep knows a trial by: `settings`, less the neutral ones that are at their default."""
        fields = [each for holder in self._holders() for each in fields_of(holder).values()]
        # Class names change nothing by default only where no part can read them.
        telling = {"name_weight"} if methods.text_part(self.method) else set()
        return {
            key: value
            for (key, value), each in zip(self.settings().items(), fields, strict=True)
            if key in telling or not (each.metadata["neutral"] and value == each.default)
        }

    def _holders(self) -> list[Any]:
        holders = [*self.parts.values(), self.classifier_settings, self.augmentation]
        if self.finetuning:
            return [*holders, Switch(True), self.finetuning]
        return holders if obstacle(self.method, self.classifier) else [*holders, Switch(False)]


class _Owner(NamedTuple):
    """One settings dataclass, and the name that its keys may be prefixed with."""

    name: str
    settings_type: type
    defaults: Mapping[str, Any]
    joined: bool = False

    @property
    def keys(self) -> list[str]:
        return list(fields_of(self.settings_type))


def resolve(
    config: Config, method: str | None = None, classifier: str | None = None, given: Mapping[str, Any] | None = None
) -> Recipe:
    """Check everything, so that a wrong key or value is refused before any work."""
    _check_tables(config)
    if method in (None, config.method):
        classifier = classifier or config.classifier
    if classifier == methods.ZERO_SHOT:
        if method is not None and methods.text_part(method) is None:
            raise UsageError(f"{method} cannot compare photos with texts. Use --method clip or --method siglip.")
        method = methods.text_part(method or config.method or methods.TEXT_METHOD) or methods.TEXT_METHOD
    method = method or config.method or methods.DEFAULT_METHOD
    with_classifier = None if classifier else partial(resolve, config, method, given=given)
    classifier = classifier or methods.default_classifier(method)
    given = dict(given or {})
    finetune = build(Switch, {FINETUNE: given.pop(FINETUNE, False)}).finetune
    if finetune and (reason := obstacle(method, classifier)):
        raise UsageError(reason)
    owners = _owners(method, classifier, finetune)

    values = []
    for owner in owners:
        filed = {"augment": config.augment} | config.tables.get(owner.name, {})
        values.append(dict(owner.defaults) | {key: value for key, value in filed.items() if key in owner.keys})
    for key, value in given.items():
        values[_owner_of(key, owners)][key.rpartition(".")[2]] = value

    built: list[Any] = [build(owner.settings_type, own) for owner, own in zip(owners, values, strict=True)]
    named_parts = dict(zip(methods.parts_of(method), built, strict=False))
    classifier_settings, augmentation, *tuning = built[len(named_parts) :]
    finetuning = tuning[-1] if finetune else None
    recipe = Recipe(method, named_parts, classifier, classifier_settings, augmentation, finetuning, with_classifier)
    if len(named_parts) > 1 and any(methods.feature_type(name).kind == "pixels" for name in named_parts):
        raise UsageError("mlp and cnn learn from pixels, so they cannot be joined with another method.")
    return recipe


def available_settings(method: str, classifier: str | None = None) -> list[Setting]:
    """The settings of a method with a classifier (its own, unless named), under the keys that `--set` takes."""
    owners = _owners(method, classifier or methods.default_classifier(method), finetune=True)
    described = [
        replace(each, default=owner.defaults.get(each.key, each.default))
        for owner in owners
        for each in describe(owner.settings_type)
    ]
    return [replace(each, key=key) for key, each in zip(_keys(owners), described, strict=True)]


def _owners(method: str, classifier: str, finetune: bool) -> list[_Owner]:
    """Where fine-tuning is possible there is its switch, and with `finetune` its settings too."""
    parts = methods.parts_of(method)
    tuning = [] if obstacle(method, classifier) else [Switch, Finetuning] if finetune else [Switch]
    return [
        *(_method_owner(part)._replace(joined=len(parts) > 1) for part in parts),
        _classifier_owner(classifier)._replace(defaults=methods.CLASSIFIER_DEFAULTS.get((method, classifier), {})),
        _Owner(method, Augmentation, {}),
        *(_Owner(FINETUNE, settings_type, {}) for settings_type in tuning),
    ]


def _method_owner(name: str) -> _Owner:
    return _Owner(name, methods.feature_type(name).Settings, methods.METHODS[name].defaults)


def _classifier_owner(name: str) -> _Owner:
    return _Owner(name, methods.classifier_type(name).Settings, {})


def _keys(owners: list[_Owner]) -> list[str]:
    """Each owner's keys in turn, prefixed in a join and wherever two owners share one."""
    uses = Counter(key for owner in owners for key in owner.keys)
    return [f"{owner.name}.{key}" if owner.joined or uses[key] > 1 else key for owner in owners for key in owner.keys]


def _owner_of(key: str, owners: list[_Owner]) -> int:
    prefix, _, bare = key.rpartition(".")
    found = [place for place, owner in enumerate(owners) if bare in owner.keys and prefix in ("", owner.name)]
    if not found and bare in fields_of(Finetuning) and owners[-1].settings_type is Switch:
        raise UsageError(f"{bare} is a setting of fine-tuning. Add --finetune, or --set {FINETUNE}=true.")
    if not found:
        raise unknown("setting", key, _keys(owners))
    if len(found) > 1:
        raise UsageError(f"Say whose '{key}' you mean: {' or '.join(f'{owners[i].name}.{key}' for i in found)}.")
    return found[0]


def _check_tables(config: Config) -> None:
    """A slip in any table of scenes.toml is reported, whether or not this command uses that table."""
    for name, table in config.tables.items():
        try:
            owners = [_classifier_owner(name)] if name in methods.CLASSIFIERS else []
            owners += [_method_owner(name)] if name in methods.METHODS else []
            owners += [_Owner(name, Augmentation, {})] if name in methods.OFFERED else []
            owners += [_Owner(name, Finetuning, {})] if name == FINETUNE else []
            if not owners:
                raise unknown("table", name, [*methods.METHODS, *methods.CLASSIFIERS, FINETUNE, "sweeps"])
            for key, value in table.items():
                build(owners[_owner_of(key, owners)].settings_type, {key: value})
        except UsageError as error:
            raise UsageError(f"{config.path}, [{name}]: {error}") from None
