"""The answers on the Train screen, and the command that they come to. Its settings come from their dataclasses."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from scenecli.config.finetuning import FINETUNE, Finetuning
from scenecli.config.settings import Setting, build, describe, fields_of, format_value, parse_value, setting
from scenecli.errors import UsageError
from scenecli.project import Project
from scenecli.project.runs import train_arguments
from scenecli.wording import short_path


@dataclass(frozen=True)
class Flags:
    name: str | None = setting(None, "A name for the run")
    seed: int = setting(0, "Seeds every random choice", least=0)
    per_class: int | None = setting(None, "Use only so many photos of each class, for a quick try", least=1)
    all: bool = setting(False, "Train on every split, for a model to ship")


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
    # New photos, in place of the dataset.
    source: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    flags: Flags = field(default_factory=Flags)

    @classmethod
    def begin(cls, project: Project) -> "Form":
        recipe = project.recipe()
        return cls(project, recipe.method, recipe.classifier)

    def using(self, method: str, classifier: str | None = None) -> "Form":
        """Settings carry over to another classifier where it has them too, and never to another method."""
        recipe = self.project.recipe(method, classifier)
        kept = {
            key: value for key, value in self.settings.items() if method == self.method and key in recipe.settings()
        }
        return replace(self, method=method, classifier=recipe.classifier, settings=kept)

    def entries(self) -> list[Entry]:
        """A setting's default is the one in scenes.toml, where that gives one."""
        (described,) = self.project.methods(self.method, self.classifier)
        recipe = self.project.recipe(self.method, self.classifier, self.settings)
        usual = self.project.recipe(self.method, self.classifier, {FINETUNE: recipe.finetuning is not None})
        values, defaults = recipe.settings(), usual.settings() | {FINETUNE: False}
        shown = [each for each in described.settings if each.key in values]
        own = [Entry(replace(each, default=defaults[each.key]), values[each.key], False) for each in shown]
        return own + [Entry(each, getattr(self.flags, each.key), True) for each in describe(Flags)]

    def answered(self, entry: Entry, text: str) -> "Form":
        """No text means the default."""
        key = entry.setting.key
        if entry.is_flag:
            value = entry.setting.default if not text else text if key == "name" else parse_value(text)
            return replace(self, flags=build(Flags, vars(self.flags) | {key: value}))
        # The settings of fine-tuning go with its switch.
        dropped = {key, *(fields_of(Finetuning) if key == FINETUNE else ())}
        settings = {other: value for other, value in self.settings.items() if other not in dropped}
        if text and text != format_value(entry.setting.default):
            settings[key] = parse_value(text)
        self.project.recipe(self.method, self.classifier, settings)
        return replace(self, settings=settings)

    def arguments(self, dataset: str | None) -> list[str]:
        if self.source is None and dataset is None:
            raise UsageError("Choose the photos first: press a.")
        name, seed, per_class, use_all = vars(self.flags).values()
        command, *flags = train_arguments(
            None if self.source else dataset, self.method, self.classifier, seed, self.settings, per_class, use_all
        )
        source = [] if self.source is None else [self._source_word(self.source)]
        return [command, *source, *flags, *([] if name is None else ["--name", name])]

    def _source_word(self, source: Path) -> str:
        word = short_path(str(source)) if self.project.folder == Path.cwd() else str(source)
        return f"./{word}" if word.startswith(("-", "~")) else word
