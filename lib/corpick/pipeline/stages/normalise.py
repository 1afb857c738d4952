"""Stage `normalise`: the source language's lexicon, and the kinds of the held-out unknown words."""

from corpick.models.normalising.lexicon import LEXICON_FILES
from corpick.models.normalising.normaliser import Normaliser
from corpick.models.normalising.unknown import OovAnalyser
from corpick.pipeline.executor.context import Context
from corpick.pipeline.executor.stage import Stage
from corpick.pipeline.pool.fitting import build_project_lexicon


def declare_stage(is_enabled: bool) -> Stage:
    """Return the stage. Unless `is_enabled`, commands learn the lexicon on demand."""
    arguments = ["ingest", "domain"], ["normalise"], ["unknown_words"], LEXICON_FILES
    description = "learning the source language's words"
    stage = Stage("normalise", run_stage, description, 6, *arguments, frozen=True)
    return stage if is_enabled else stage.disable()


def run_stage(context: Context) -> None:
    lexicon, domain = build_project_lexicon(context), context.raw_domain
    for name, write in lexicon.iter_file_writers():
        context.save_file(name, write)
    normaliser = Normaliser(lexicon, context.languages[0], context.settings.normalise)
    analyser, rows = OovAnalyser(normaliser, domain.train["source_tokens"]), []
    for split, sets in ("dev", domain.dev), ("test", [domain.test] if domain.test else []):
        if texts := [text for pairs in sets for text in pairs["source"].to_pylist()]:
            for position, counts in enumerate(analyser.count_by_step(texts)):
                rows.append({"held_out": split, "position": position} | counts)
    context.write_table("unknown_words", rows)
