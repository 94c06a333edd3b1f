"""The answers on the Train screen, and the command that they come to. Its settings come from their dataclasses."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from scenecli.config.finetuning import FINETUNE, Finetuning
from scenecli.config.settings import Setting, build, describe, fields_of, format_value, parse_value, setting
from scenecli.errors import UsageError
from scenecli.project import Project
from scenecli.project.runs import train_arguments
from scenecli.project.training import check_seed, check_target_precision
from scenecli.results.datasets import DatasetSummary
from scenecli.wording import short_path


@dataclass(frozen=True)
class Flags:
    name: str | None = setting(None, "A name for the run")
    seed: int = setting(0, "Seeds every random choice", least=0)
    per_class: int | None = setting(None, "Use only so many photos of each class, for a quick try", least=1)
    all: bool = setting(False, "Train on every split, for a model to ship")
    target_precision: float | None = setting(None, "Accept only answers that are this often right, such as 0.98")
    multi_label: bool = setting(False, "Read the photos again, so that each may have several labels")


class Entry(NamedTuple):
    setting: Setting
    value: Any
    is_flag: bool

    @property
    def changed(self) -> bool:
        return format_value(self.value) != format_value(self.setting.default)


@dataclass(frozen=True)
class Form:
    """Every change makes a new form, and is refused if `train` would refuse its value."""

    project: Project
    method: str
    classifier: str
    dataset: DatasetSummary | None = None
    # Whether the user chose the classifier, so that it does not give way to one that suits the dataset.
    named: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    flags: Flags = field(default_factory=Flags)

    @classmethod
    def begin(cls, project: Project) -> "Form":
        recipe = project.recipe()
        return cls(project, recipe.method, recipe.classifier)

    def on(self, dataset: DatasetSummary | None) -> "Form":
        """--multi-label starts as the dataset is read now."""
        if _kind(dataset) == _kind(self.dataset):
            return replace(self, dataset=dataset)
        return replace(self, dataset=dataset)._reading(multi_label=bool(dataset and dataset.multi_label))

    def _reading(self, multi_label: bool) -> "Form":
        form = replace(self, flags=replace(self.flags, multi_label=multi_label))
        return form.using(self.method, self.classifier if self.named else None)

    def using(self, method: str, classifier: str | None = None) -> "Form":
        """Settings carry over to another classifier where it has them too, and never to another method."""
        recipe = self.project.recipe(method, classifier)
        # One that cannot suit the dataset stays on the form, and `arguments` says why there is no command.
        with suppress(UsageError):
            recipe = recipe.suited(self.flags.multi_label)
        if (method, recipe.classifier) == (self.method, self.classifier):
            return replace(self, named=classifier is not None)
        kept = {
            key: value for key, value in self.settings.items() if method == self.method and key in recipe.settings()
        }
        return replace(self, method=method, classifier=recipe.classifier, named=classifier is not None, settings=kept)

    def entries(self) -> list[Entry]:
        """A setting's default is the one in scenes.toml, where that gives one."""
        (described,) = self.project.methods(self.method, self.classifier)
        recipe = self.project.recipe(self.method, self.classifier, self.settings)
        usual = self.project.recipe(self.method, self.classifier, {FINETUNE: recipe.finetuning is not None})
        values, defaults = recipe.settings(), usual.settings() | {FINETUNE: False}
        shown = [each for each in described.settings if each.key in values]
        own = [Entry(replace(each, default=defaults[each.key]), values[each.key], False) for each in shown]
        flags = [replace(each, default=getattr(self._usual_flags, each.key)) for each in describe(Flags)]
        # The flags and the switch for fine-tuning come first, since most users change nothing else.
        switch_first = sorted(own, key=lambda entry: entry.setting.key not in (FINETUNE, *fields_of(Finetuning)))
        return [Entry(each, getattr(self.flags, each.key), True) for each in flags] + switch_first

    @property
    def _usual_flags(self) -> Flags:
        return Flags(multi_label=bool(self.dataset and self.dataset.multi_label))

    def answered(self, entry: Entry, text: str) -> "Form":
        """No text means the default."""
        key = entry.setting.key
        if entry.is_flag:
            value = entry.setting.default if not text else text if key == "name" else parse_value(text)
            flags = build(Flags, vars(self.flags) | {key: value})
            self.project.check_name(flags.name if key == "name" else None)
            check_seed(flags.seed)
            check_target_precision(flags.target_precision)
            return self._reading(flags.multi_label) if key == "multi_label" else replace(self, flags=flags)
        # The settings of fine-tuning go with its switch.
        dropped = {key, *(fields_of(Finetuning) if key == FINETUNE else ())}
        settings = {other: value for other, value in self.settings.items() if other not in dropped}
        if text and text != format_value(entry.setting.default):
            settings[key] = parse_value(text)
        self.project.recipe(self.method, self.classifier, settings)
        return replace(self, settings=settings)

    def arguments(self) -> list[str]:
        if (dataset := self.dataset) is None:
            raise UsageError("Add some photos first: press a.")
        flags = self.flags
        self.project.recipe(self.method, self.classifier, self.settings).suited(flags.multi_label)
        command, *words = train_arguments(
            dataset.dataset,
            self.method,
            self.classifier,
            flags.seed,
            {key: value for key, value in self.settings.items() if key != FINETUNE},
            flags.per_class,
            flags.all,
        )
        words += ["--finetune"] if self.settings.get(FINETUNE) else []
        words += [] if flags.target_precision is None else ["--target-precision", str(flags.target_precision)]
        words += [] if flags.name is None else ["--name", flags.name]
        return [command, *self._read_again(dataset), *words]

    def _read_again(self, dataset: DatasetSummary) -> list[str]:
        """The source and its flag, if the dataset is to change its kind."""
        if self.flags.multi_label == dataset.multi_label:
            return []
        flag = "--multi-label" if self.flags.multi_label else "--single-label"
        if len(dataset.sources) != 1:
            raise UsageError(f"{dataset.dataset} has several sources. Press a, and add each again with {flag}.")
        (source,) = dataset.sources
        word = short_path(source) if self.project.folder == Path.cwd() else source
        return [f"./{word}" if word.startswith(("-", "~")) else word, flag]


def _kind(dataset: DatasetSummary | None) -> tuple[str, bool] | None:
    return None if dataset is None else (dataset.dataset, dataset.multi_label)
