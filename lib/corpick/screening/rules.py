"""Constructing, fitting and applying rules. Built-in rules and the user's take the same path."""

import re
import reprlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.errors import InputError
from corpick.plugins import plugin
from corpick.plugins.plugin import Plugin
from corpick.screening.base import Pairs, Rule
from corpick.screening.reasons import load_rule_class
from corpick.screening.samples import DomainData
from corpick.settings.registry import CONFIGURED_RULES, SWITCHED_RULES
from corpick.settings.schema import ScreenSettings

type AnyRule = Rule | Plugin[Rule]


def build_rules(settings: ScreenSettings) -> list[AnyRule]:
    """Return the unfitted rules that `settings` enables, in order of application."""
    return [load_rule_class(reason)() for reason in SWITCHED_RULES if getattr(settings, reason)]


def load_rule_plugin(name: str, directory: Path) -> Plugin[Rule]:
    """Import and construct the class `name` of `screen.rules`, from the project's `directory`."""
    rule = plugin.load_plugin(name, Rule, directory, {}, "screen.rules give no arguments, and so")
    instance = cast(Rule, plugin.get_instance(rule))
    if type(instance).breaks is Rule.breaks and type(instance).score is Rule.score:
        raise InputError(f"{name} needs a method breaks.")
    if not (isinstance(reason := get_reason(instance), str) and re.fullmatch(r"\w{1,60}", reason)):
        raise InputError(f'{name}: its reason must be one word, such as "too_informal".')
    if reason in SWITCHED_RULES | CONFIGURED_RULES:
        raise InputError(f"{name}: corpick has a reason {reason}. Set another `reason`.")
    return rule


def get_reason(rule: Rule) -> str:
    """Return `rule.reason`, which defaults to the class name in snake case."""
    return rule.reason or re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", type(rule).__name__).lower()


def fit_rule(rule: AnyRule, domain: DomainData, pool: pa.Table) -> AnyRule:
    """Fit `rule`, and return it in a form that can be sent to the executors."""
    with plugin.activate_instance(rule, "in fit") as instance:
        instance.fit(domain, pool)
    return replace(rule, state=plugin.pickle_instance(rule)) if isinstance(rule, Plugin) else rule


def apply_rules(pairs: Pairs, rules: Sequence[AnyRule]) -> dict[str, pa.Array]:
    """Return the columns `reason` and `matched`, from the first rule that each pair breaks.

    If `pairs` has these columns from earlier rules, their values are kept.
    """
    reasons = matched = pa.nulls(len(pairs), pa.string())
    if "reason" in pairs.column_names:
        reasons, matched = pairs["reason"], pairs["matched"]
    for rule in rules:
        instance, passed = plugin.get_instance(rule), reasons.is_null()
        mask = np.array(passed, np.bool_) | bool(instance.group_sides)
        if not mask.any():
            continue
        inputs = pairs.append_column("passed", passed).select(instance.input_columns).filter(mask)
        with plugin.activate_instance(rule, "in breaks"):
            result = instance.breaks(inputs)
            failed = np.asarray(result)
        if failed.dtype != np.bool_ or failed.shape != (len(inputs),):
            raise InputError(
                f"{plugin.get_class_name(rule)}: breaks must return True or False for each of "
                f"{len(inputs):,} pairs, and returned {reprlib.repr(result)}."
            )
        mask[mask] = failed
        reasons = pc.if_else(mask, get_reason(instance), reasons)
        if failed.any() and (texts := instance.get_matched_texts(inputs, failed)) is not None:
            matched = pc.if_else(mask, texts.take(np.maximum(mask.cumsum() - 1, 0)), matched)
    return {"reason": reasons, "matched": matched}
