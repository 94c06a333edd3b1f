"""The models that give keywords. Nobody reads those answers one by one, so they are stricter than usual."""

from dataclasses import replace

from scenecli.errors import UsageError
from scenecli.features.base import TextFeature
from scenecli.features.unit import unit_rows
from scenecli.jobs.scoring.classify import Choice, chosen_model
from scenecli.jobs.workspace import Workspace
from scenecli.keywords.merging import BUILT_IN, CUSTOM
from scenecli.model import builtin
from scenecli.model.decision import OneLabel, SeveralLabels
from scenecli.model.model import Model

# The least confidence, unless the user or the model has another. Built-in scenes share theirs with close kin.
LEAST_BUILT_IN = 0.5
LEAST_TRAINED = 0.8
# From this cosine on, a built-in scene is no rival of a word: "aquarium" must not beat "fish tank".
SAME_MEANING = 0.5


def keyword_models(workspace: Workspace, choice: Choice, with_builtin: bool) -> dict[str, Model]:
    """By the branch of keywords that each fills. `with_builtin` adds the built-in scenes to what `choice` names."""
    models = {}
    if choice.names_a_model or not (with_builtin or choice.is_builtin(workspace)):
        models[CUSTOM] = _strict(workspace, chosen_model(workspace, choice), choice)
    if with_builtin or not models:
        scenes = Choice(builtin=True, unfamiliar=choice.unfamiliar, min_confidence=choice.min_confidence)
        models[BUILT_IN] = _with_threshold(chosen_model(workspace, scenes), LEAST_BUILT_IN)
    return models


def _strict(workspace: Workspace, model: Model, choice: Choice) -> Model:
    if choice.min_confidence is not None or model.knows_one_class:
        return model
    if choice.has_words:
        return _against_builtin(workspace, model) if choice.unfamiliar else model
    if model.decision.temperature is None:
        raise UsageError(
            "This model states no confidence, so it cannot tell which answers are unsure. Train it on more photos, "
            "or take every answer with --min-confidence 0."
        )
    return _with_threshold(model, LEAST_TRAINED)


def _with_threshold(model: Model, least: float) -> Model:
    decision = model.decision
    if decision.threshold is not None or (isinstance(decision, SeveralLabels) and decision.precise_from):
        return model
    return replace(model, decision=replace(decision, threshold=least))


def _against_builtin(workspace: Workspace, model: Model) -> Model:
    """Some word is always the closest. It counts only if it fits better than the built-in scenes and non-scenes."""
    (reader,) = model.transform.features
    assert isinstance(reader, TextFeature)
    entries = builtin.entry_vectors(reader, workspace.progress)
    # All texts lie close together, so they are compared about their centre.
    centre = unit_rows(entries).mean(axis=0)
    likeness = unit_rows(unit_rows(entries) - centre) @ unit_rows(model.fitted["texts"] - centre).T
    return replace(model, decision=OneLabel(others=entries[likeness.max(axis=1) < SAME_MEANING]))
