"""Renders the page. `decision/` and `sections/` compute its content for `templates/`."""

from datetime import datetime
from typing import Any

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from corpick.dedup.domain_text import DomainText
from corpick.query.sql import open_database
from corpick.report import charts, labels, text
from corpick.report.decision.actions import ActionBuilder
from corpick.report.decision.commands import CommandBuilder
from corpick.report.decision.recommendation import choose_recommendation
from corpick.report.decision.verdict import build_opening_verdict
from corpick.report.privacy import PrivacyPolicy
from corpick.report.sections import corpora, funnel, scores, sentences, terms, trials, words
from corpick.report.sections.samples import RowSampler
from corpick.report.sections.settings import format_settings
from corpick.report.systems import list_systems
from corpick.report.validation import ValidationRow, format_notes
from corpick.settings import Project
from corpick.store.snapshot import Snapshot

_FILTERS = {
    "number": "{:,}".format,
    "score": "{:.2f}".format,
    "p_value": labels.format_p_value,
    "label": labels.format_label,
    "sort_by_count": funnel.sort_by_count,
    "signed": text.format_signed,
    "counted": text.format_count,
    "percent_of": text.format_percent,
    "duration": text.format_duration,
    "inline_code": text.format_inline_code,
}


def render_report(
    run: Snapshot,
    domain: DomainText,
    changes: dict[str, Any] | None,
    comparison: list[dict[str, Any]] | None = None,
    validation_rows: list[dict[str, Any]] | None = None,
    *,
    project: Project,
) -> str:
    """Return the HTML report on `run`, whose `changes` since the previous run are from `diff_runs`.

    `comparison` and `validation_rows` are the contents of compare.json and validation.json. The
    page's commands name the file of `project`, whose settings define what is private.
    """
    summary, privacy = run.get_summary(), PrivacyPolicy(project.settings.screen)
    validation = msgspec.convert(validation_rows or [], list[ValidationRow])
    trial_rows, curve = trials.read_trial_rows(run), trials.read_curve_points(run)
    commands, term_report = CommandBuilder(project, privacy), terms.build_term_report(run, privacy)
    verdict = build_opening_verdict(summary, validation)
    actions = ActionBuilder(summary, curve, commands)
    has_conflicts = bool(term_report and term_report.conflicts)
    content: dict[str, Any] = {
        "summary": summary,
        "time": datetime.fromisoformat(summary.time).strftime("%Y-%m-%d %H:%M UTC"),
        "verdict": verdict,
        "recommendation": choose_recommendation(
            verdict, actions, is_validated=bool(validation), has_term_conflicts=has_conflicts
        ),
        "commands": commands,
        "actions": actions,
        "systems": list_systems(summary),
        "validation": validation,
        "validation_notes": validation and format_notes(validation),
        "comparison": comparison,
        "varying_keys": labels.find_varying_keys(comparison or []),
        "metric": labels.METRIC_LABELS[summary.select_settings.metric],
        "curve": curve,
        "listed_points": trials.subsample_curve(curve),
        "trials": trial_rows,
        "dev_sizes": list(map(len, domain.dev)),
        "terms": term_report,
        "corpora": corpora.build_corpus_rows(summary),
        "licences": corpora.build_licence_rows(summary),
        "changes": changes,
        "changed_corpora": changes and corpora.build_change_rows(changes),
        "settings": format_settings(summary, privacy),
    }
    with open_database(run) as database:
        sampler = RowSampler(database, privacy)
        content["funnel"] = funnel.build_funnel(sampler, summary, trial_rows)
        content["domain_rejected"] = sampler.group_rejected_rows("domain_rejected", "setting")
        content["scores"] = scores.compute_histogram(database, summary.settings["rank"]["method"])
    if summary.dev:
        selection, (source, target) = run.open_table("selected"), summary.languages
        translations = msgspec.json.decode(run.get_file("translations.json").read_bytes())
        content["unknown"] = words.count_unknown_words(domain, selection, source, privacy)
        content["unknown_by_step"] = words.read_unknown_by_step(run, domain)
        content["effects"] = sentences.compute_effects(domain.test, translations, target, privacy)
    environment = Environment(
        loader=PackageLoader("corpick.report"),
        autoescape=True,
        finalize=text.sanitise_value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= _FILTERS | {"redacted": privacy.redact_text}
    return environment.get_template("page.html").render(content, charts=charts, privacy=privacy)
