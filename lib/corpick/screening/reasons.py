"""Looking up a rule's class by its reason. Only that rule's module is imported."""

from pkgutil import resolve_name

from corpick.screening.base import Rule
from corpick.settings.registry import CONFIGURED_RULES, SWITCHED_RULES


def load_rule_class(reason: str) -> type[Rule]:
    """Return the built-in rule with this `reason`, or `Rule` itself if there is none."""
    name = (SWITCHED_RULES | CONFIGURED_RULES).get(reason, "base:Rule")
    return resolve_name(f"corpick.screening.{name}")


def describe_reason(reason: str) -> str:
    """Return the `description` of the rule class for `reason`."""
    return load_rule_class(reason).description
