"""Arms: the recipes that a comparison sets side by side."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from kbner.defaults import DEFAULT_THRESHOLD
from kbner.errors import KbnerError, UsageError
from kbner.fewshot.definitions import read_definitions
from kbner.fewshot.settings import FewShotSettings
from kbner.files import read_toml
from kbner.pipeline.recipe import RELATION_SETTINGS, Recipe

Hiding = Literal["never", "training", "always"]


@dataclass(frozen=True, slots=True)
class Member:
    """One model to train in each run. `extra` pairs a corpus with its label map, or with "".

    With `few_shot`, a language model is asked instead, and nothing else here applies.
    """

    recipe: Recipe
    extend_vocabulary: bool = False
    hide_test_names: Hiding = "never"
    extra: tuple[tuple[str, str], ...] = ()
    few_shot: FewShotSettings | None = None

    @property
    def needs_knowledge_base(self) -> bool:
        if self.few_shot:
            return self.few_shot.hints
        return self.extend_vocabulary or self.recipe.augment > 0 or self.hide_test_names != "never"


@dataclass(frozen=True, slots=True)
class Arm:
    """Its members vote. `settings` is what the user wrote, for the report."""

    name: str
    members: tuple[Member, ...]
    settings: Mapping[str, Any]
    threshold: float = DEFAULT_THRESHOLD
    follow_habits: bool = True


_RECIPE_KEYS = {name: hint for name, hint in get_type_hints(Recipe).items() if name not in RELATION_SETTINGS}
_MEMBER_KEYS = {"extend_vocabulary": bool, "hide_test_names": Hiding, "extra": dict}
_DECODING_KEYS = {"threshold": float, "follow_habits": bool}
_FEW_SHOT_KEYS = {"llm": str, "endpoint": str, "shots": int, "definitions": str, "hints": bool}
_KEYS: dict[str, Any] = _RECIPE_KEYS | _MEMBER_KEYS | _FEW_SHOT_KEYS | _DECODING_KEYS | {"vote": list}


def default_arms(base: Recipe) -> list[Arm]:
    """Return {base, extended vocabulary} x {frozen, fine-tuned}, with no match features, and what `train` does."""
    plain: dict[str, Any] = {"match_features": False}
    tables = {
        "frozen": plain,
        "extended, frozen": plain | {"extend_vocabulary": True},
        "fine-tuned": plain | {"finetune": True},
        "extended, fine-tuned": plain | {"extend_vocabulary": True, "finetune": True},
        "recommended": {"match_features": True},
    }
    return _arms(tables, {}, base, Path())


def read_arms(path: Path, base: Recipe) -> list[Arm]:
    """Read `[arms.NAME]` tables, and an optional `[defaults]` table that they all start from."""
    document = read_toml(path)
    tables, defaults = document.get("arms"), document.get("defaults", {})
    shaped = isinstance(tables, dict) and all(isinstance(table, dict) for table in (defaults, *tables.values()))
    if not tables or not shaped or document.keys() - {"arms", "defaults"}:
        raise KbnerError(
            f"{path} should hold only an [arms.NAME] table for each arm, and perhaps [defaults]. Correct it."
        )
    try:
        return _arms(tables, defaults, base, path.parent)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _arms(
    tables: Mapping[str, Mapping[str, Any]], defaults: Mapping[str, Any], base: Recipe, folder: Path
) -> list[Arm]:
    arms: dict[str, Arm] = {}
    for name, table in tables.items():
        settings = {**defaults, **table}
        try:
            for key, value in settings.items():
                _check(key, value)
            if "vote" in table:
                members, shown = _voters(table, arms), dict(table)
            else:
                settings = shown = _of_its_kind(settings, table)
                members = (_member(settings, base, folder),)
        except UsageError as error:
            raise UsageError(f"in the arm {name!r}, {error}") from None
        # A language model is scored on what `extract` would give.
        decoding: dict[str, Any] = {"follow_habits": not all(member.few_shot for member in members)}
        decoding |= {key: settings[key] for key in _DECODING_KEYS if key in settings}
        arms[name] = Arm(name, members, shown, **decoding)
    return list(arms.values())


def _check(key: str, value: object) -> None:
    if key not in _KEYS:
        near = difflib.get_close_matches(key.lower().replace("-", "_"), _KEYS, 1)
        raise UsageError(
            f"{key} is not a setting. " + (f"Write {near[0]}." if near else f"Choose from {', '.join(_KEYS)}.")
        )
    hint = _KEYS[key]
    if get_origin(hint) is Literal:
        if value not in get_args(hint):
            raise UsageError(f"{key} is {value!r}. Give {', '.join(get_args(hint))}.")
        return
    wanted = (get_args(hint) or (hint,))[0]
    if type(value) is not wanted and not (wanted is float and type(value) is int):
        raise UsageError(f"{key} is {value!r}. Give a value of type {wanted.__name__}.")
    if key == "threshold" and isinstance(value, int | float) and not 0 < value <= 1:
        raise UsageError(f"threshold is {value}. Give a number above 0 and at most 1.")


def _of_its_kind(settings: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the defaults that are for the other kind of arm: one either trains, or asks a language model."""
    foreign = {*_RECIPE_KEYS, *_MEMBER_KEYS} if "llm" in settings else set(_FEW_SHOT_KEYS)
    if misplaced := foreign & own.keys():
        raise UsageError(f"{min(misplaced)} is for an arm {'without' if 'llm' in settings else 'with'} llm. Remove it.")
    return {key: value for key, value in settings.items() if key not in foreign}


def _voters(table: Mapping[str, Any], earlier: Mapping[str, Arm]) -> tuple[Member, ...]:
    if misplaced := table.keys() - {"vote", *_DECODING_KEYS}:
        raise UsageError(f"{min(misplaced)} cannot apply to a vote. Set it in the arms that vote.")
    if not table["vote"] or not all(isinstance(name, str) and name in earlier for name in table["vote"]):
        raise UsageError(f"vote is {table['vote']}. List arms that stand above it in the file.")
    return tuple(member for name in table["vote"] for member in earlier[name].members)


def _member(settings: Mapping[str, Any], base: Recipe, folder: Path) -> Member:
    def beside_file(name: object) -> str:
        """Read a path from the file's own folder when it is there; anything else is a name, or a path from here."""
        return str(folder / str(name)) if name and (folder / str(name)).exists() else str(name)

    if "llm" in settings:
        asked = {key: value for key, value in settings.items() if key in _FEW_SHOT_KEYS}
        if "endpoint" not in asked:
            asked["llm"] = beside_file(asked["llm"])
        if "definitions" in asked:
            asked["definitions"] = read_definitions(beside_file(asked["definitions"]))
        return Member(base, few_shot=FewShotSettings(**asked))
    given = {key: value for key, value in settings.items() if key in _RECIPE_KEYS}
    if "encoder" in given:
        given["encoder"] = beside_file(given["encoder"])
    member = Member(
        replace(base, **given),
        settings.get("extend_vocabulary", False),
        settings.get("hide_test_names", "never"),
        tuple((beside_file(corpus), beside_file(label_map)) for corpus, label_map in settings.get("extra", {}).items()),
    )
    if member.recipe.transfer != "converted" and not member.extra:
        raise UsageError('transfer needs a corpus to learn from. Add: extra = { "CORPUS" = "LABEL_MAP" }')
    if member.extend_vocabulary and member.hide_test_names != "never":
        raise UsageError("names cannot be hidden from an extended vocabulary. Remove one of the two settings.")
    return member
