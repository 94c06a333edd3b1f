"""The values that an argument accepts: for our shell, and for bash, zsh and fish."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, get_args

from scenecli.cli.options import parse_settings
from scenecli.config.finetuning import FINETUNE, with_switch
from scenecli.config.methods import CLASSIFIERS, DEFAULT_METHOD, JOINS, METHODS, feature_type, parts_of, summary_of
from scenecli.config.runtime import Device, Precision
from scenecli.config.settings import fields_of, parse_value
from scenecli.errors import SceneError
from scenecli.results.datasets import SPLITS
from scenecli.results.inspection import CHECKS, KINDS, METHODS_OF
from scenecli.results.runs import ORDERS, RunSummary
from store.errors import StoreError

if TYPE_CHECKING:
    from scenecli.project import Project
    from scenecli.project.line_check import Line, LineCheck

# A value, and a few words about it.
Candidate = tuple[str, str]
Paths = Literal["none", "files", "folders"]

# What our shell has besides the commands.
BUILT_IN = {
    "use": "Set the current dataset or run.",
    "cd": "Go to another folder.",
    "ls": "List a folder.",
    "clear": "Clear the screen.",
    "help": "List the commands.",
    "exit": "Leave the shell.",
}

REMOVABLE = ("run", "sweep", "dataset", "image")

_TRAINING = ("train", "sweep", "repeat", "demo")
_PATH_METAVARS = ("SOURCE", "PATH", "PHOTO", "FILE", "GLOB")


@dataclass(frozen=True)
class Asked:
    """Where on a command line a value is wanted."""

    command: str
    # The parameter's name in the command's function.
    parameter: str
    metavar: str
    typed: str
    # The command's other values so far, by parameter.
    given: Mapping[str, Any]

    @property
    def paths(self) -> Paths:
        if self.metavar == "DIR":
            return "folders"
        if self.parameter == "targets":
            return "files" if list(self.given.get("targets") or ())[:1] == ["image"] else "none"
        is_run = self.parameter == "images" and self.given.get("kind") == "confusion"
        return "files" if not is_run and any(word in self.metavar for word in _PATH_METAVARS) else "none"

    def line_with(self, value: str) -> "Line":
        several = self.metavar.endswith("...")
        return {**self.given, self.parameter: [*(self.given.get(self.parameter) or ()), value] if several else value}

    @property
    def settings(self) -> dict[str, Any]:
        """Those that the line already has."""
        return with_switch(parse_settings(self.given.get("settings")), bool(self.given.get("finetune")))


def candidates(asked: Asked, open_project: Callable[..., "Project"]) -> list[Candidate]:
    """Those that start with what is typed."""
    try:
        project = open_project(store=asked.given.get("store"))
        return [(value, about) for value, about in _every_value(asked, project) if value.startswith(asked.typed)]
    except (SceneError, StoreError):
        return []


def usable(kinds: Iterable[str], typed: str, open_project: Callable[..., "Project"]) -> list[Candidate]:
    """What our shell's `use` takes, of the kinds "dataset" and "run"."""
    return [each for kind in kinds for each in candidates(Asked("use", kind, kind.upper(), typed, {}), open_project)]


def _every_value(asked: Asked, project: "Project") -> list[Candidate]:
    from scenecli.project.line_check import LineCheck

    check = LineCheck(project, asked.command)

    def accepted(values: Iterable[Candidate]) -> list[Candidate]:
        return [each for each in values if each[0].startswith(asked.typed) and check.accepts(asked.line_with(each[0]))]

    match asked.command, asked.parameter:
        case "verify", "only":
            return _bare(CHECKS)
        case "runs", "sort":
            return _bare(ORDERS)
        case "runs", "experiment":
            return accepted(check.experiments.items())
        case "runs", "where":
            return _bare(dict.fromkeys(f"{key}=" for run in check.listed(asked.given) for key in run.settings))
        case "runs", "method" | "classifier" | "status":
            return _bare(dict.fromkeys(getattr(run, asked.parameter) for run in check.listed(asked.given)))
        case "tag", "remove":
            return [(tag, _about(run)) for run in project.runs(expand=True) for tag in run.tags]
        case "rm", "targets":
            return _removable(asked, project)
        case "split", "rename" if not asked.given.get("rename"):
            moved = check.dataset(asked.given.get("dataset"))
            return _bare(split for split in SPLITS if moved and moved.splits[split])
        case "split", "rename":
            return _bare(split for split in SPLITS if split not in asked.given["rename"])
        case "view", "images" if asked.given.get("kind") == "confusion":
            return [] if asked.given.get("images") or asked.given.get("run") else accepted(_runs(project))
        case "label", "words" if not (asked.given.get("words") or asked.given.get("merge")):
            # Photos come before their class.
            return []
    match asked.metavar.replace("...", "").split()[-1:]:
        case ["SPLIT"]:
            return accepted(_bare(SPLITS))
        case ["DEVICE"]:
            from scenecli.config.hardware import seems_usable

            return _bare(name for name in get_args(Device) if name.startswith(asked.typed) and seems_usable(name))
        case ["PRECISION"]:
            return _bare(get_args(Precision))
        case ["ROLE=COLUMN"]:
            from scenecli.sources.reading import ROLES

            earlier = asked.typed[: asked.typed.rfind(",") + 1]
            return _bare(
                f"{earlier}{role}="
                for role in ROLES
                if f",{role}=" not in f",{earlier}" and asked.typed != f"{earlier}{role}="
            )
        case ["KIND"]:
            return accepted(_bare(KINDS))
        case ["METHOD"]:
            return _methods(asked, project)
        case ["CLASSIFIER"]:
            return _classifiers(asked, project)
        case ["DATASET"]:
            return accepted((each.dataset, f"{each.images:,} photos") for each in check.datasets)
        case ["CLASS"]:
            return _bare(_classes(asked, check))
        case ["SWEEP"]:
            sweeps = [run for run in project.runs(dataset=asked.given.get("dataset")) if run.experiment_kind == "sweep"]
            stored = [(run.experiment or "", "sweep") for run in sweeps if run.dataset]
            return [(name, "in scenes.toml") for name in project.config.sweeps] + stored
        case ["RUN"]:
            return accepted(_runs(project))
        case ["KEY=VALUE" | "KEY=A,B,C"]:
            return _settings(asked, project)
    return []


def _bare(values: Iterable[str]) -> list[Candidate]:
    return [(value, "") for value in values]


def _classes(asked: Asked, check: "LineCheck") -> list[str]:
    run, dataset = asked.given.get("run"), asked.given.get("dataset")
    if asked.command == "mistakes" and check.experiments.get(run or "") == "repeat":
        run = check.project.runs(experiment=run)[0].run
    if asked.command in ("explain", "mistakes"):
        return check.project.find_run(run, dataset).details.get("classes", [])
    named = asked.given.get("words") or ()
    return [name for name in found.classes if name not in named] if (found := check.dataset(dataset)) else []


def _about(run: RunSummary) -> str:
    return f"{run.method} on {run.dataset}" if run.dataset else run.method


def _names(run: RunSummary) -> list[Candidate]:
    """A repeat is known by its name alone. A sweep's name also stands for its winner."""
    own = [*run.tags, run.experiment or run.name, None if run.experiment_kind == "repeat" else run.run]
    return [(str(each), _about(run)) for each in own if each is not None]


def _runs(project: "Project") -> list[Candidate]:
    return [each for run in project.runs() for each in _names(run)]


def _removable(asked: Asked, project: "Project") -> list[Candidate]:
    kind = next(iter(asked.given.get("targets") or ()), None)
    if kind == "dataset":
        return _bare(each.dataset for each in project.datasets())
    if kind == "image":
        return []
    runs = project.runs(expand=True)
    held = {run.experiment for run in runs if run.tags or run.status == "running"}
    experiments = [(name, about) for name, about in project.experiment_kinds().items() if name not in held]
    if kind == "sweep":
        return experiments
    free = [run for run in runs if not (run.tags or run.experiment or run.status == "running")]
    return _bare(REMOVABLE if kind is None else ()) + experiments + [each for run in free for each in _names(run)]


def _methods(asked: Asked, project: "Project") -> list[Candidate]:
    if asked.given.get("run"):
        # A run brings its own method.
        return []
    if asked.command in ("classify", "search"):
        return [(name, method.summary) for name, method in METHODS.items() if method.reads_text]
    joined = asked.typed[: asked.typed.rfind("+") + 1]
    names = [joined + name for name in (*METHODS, *JOINS) if (joined + name).startswith(asked.typed)]
    if asked.command in _TRAINING:
        names = [name for name in names if _trains(asked, project, name, asked.given.get("classifier"), asked.settings)]
    else:
        names = [
            name for name in names if _succeeds(project.recipe, name, asked.given.get("classifier"), asked.settings)
        ]
    if asked.command in ("audit", "label", "similar"):
        from scenecli.features.base import LearnedFeature

        names = [
            name for name in names if not any(issubclass(feature_type(part), LearnedFeature) for part in parts_of(name))
        ]
    return [(name, summary_of(name)) for name in names]


def _classifiers(asked: Asked, project: "Project") -> list[Candidate]:
    method = asked.given.get("method")
    return [
        (name, summary)
        for name, (_, summary) in CLASSIFIERS.items()
        if name.startswith(asked.typed) and _trains(asked, project, method, name, asked.settings)
    ]


def _settings(asked: Asked, project: "Project") -> list[Candidate]:
    method = asked.given.get("method") or project.config.method or DEFAULT_METHOD
    classifier, base = asked.given.get("classifier"), asked.settings
    settings = project.methods(method, classifier)[0].settings
    if asked.command == "view":
        # It has no classifier, and its method follows from the kind of picture.
        method = METHODS_OF.get(asked.given.get("kind") or "", [""])[0]
        own = fields_of(feature_type(method).Settings) if method else {}
        settings = [each for each in project.methods(method)[0].settings if each.key in own]
    if asked.command not in _TRAINING:
        settings = [each for each in settings if each.key != FINETUNE]
    settings = [
        each
        for each in settings
        if each.key not in base and _succeeds(project.recipe, method, classifier, base | {each.key: each.default})
    ]
    if "=" not in asked.typed:
        return [(f"{each.key}=", each.help) for each in settings]
    pairs = [
        (each.key, choice) for each in settings if asked.typed.startswith(f"{each.key}=") for choice in each.choices
    ]
    return _bare(
        f"{key}={choice}"
        for key, choice in pairs
        if asked.command not in _TRAINING
        or _trains(asked, project, method, classifier, base | {key: parse_value(choice)})
    )


def _trains(
    asked: Asked,
    project: "Project",
    method: str | None,
    classifier: str | None,
    settings: Mapping[str, Any],
) -> bool:
    """Whether a dry run takes it."""
    if "timm" in (method or ""):
        # Planning would fetch the network's card, and Tab must not wait for a download. All backbones pair alike.
        pairs = classifier is None or _trains(asked, project, "dinov2", classifier, {})
        return pairs and _succeeds(project.recipe, method, classifier, settings)
    if asked.given.get("source"):
        # The current dataset says nothing of a new source, so the plan is made where there is no store.
        project = type(project)(project.folder, store=project.store_path / "none")
    dataset = asked.given.get("dataset") if project.exists else None
    return _succeeds(project.dry_run, method=method, classifier=classifier, settings=settings, dataset=dataset)


def _succeeds(check: Callable[..., object], *arguments: Any, **named: Any) -> bool:
    try:
        check(*arguments, **named)
    except SceneError:
        return False
    return True
