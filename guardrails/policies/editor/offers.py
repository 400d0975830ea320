"""A rule that a link brings to the editor, such as the one for a model that has just been trained."""

from typing import Any, Literal, NamedTuple

from forge_engine.model_names import ModelName, model_name


class Offer(NamedTuple):
    outcome: Literal["added", "moved", "present"]
    #: All of the policy's rules, with the offer taken up.
    rules: list[Any]
    #: Where the rules that it concerns are.
    places: list[int]
    model: ModelName | None = None


def _model_of(rule: Any) -> ModelName | None:
    is_learned = isinstance(rule, dict) and rule.get("type") == "learned"
    return model_name(str(rule.get("model"))) if is_learned else None


def offered(rules: list[Any], rule: Any) -> Offer:
    """Adds the rule, unless it is for a model that the policy uses already, in this version or another."""
    model, models = _model_of(rule), list(map(_model_of, rules))
    places = [place for place, one in enumerate(models) if one and model and one.name == model.name]
    if not places:
        return Offer("added", [*rules, rule], [len(rules)])
    if model in models:
        return Offer("present", rules, [models.index(model)], model)
    # Several rules for one model may differ in their thresholds on purpose.
    taken = ("model", "threshold") if len(places) == 1 else ("model",)
    change = {name: rule[name] for name in taken if name in rule}
    moved = [one | change if place in places else one for place, one in enumerate(rules)]
    return Offer("moved", moved, places, model)
