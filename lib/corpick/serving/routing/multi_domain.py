"""Several published projects as one translator, whose components are built on first use.

Modules that only building needs are imported lazily, for a fast start.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpick.errors import InputError
from corpick.models.ngram.mixture import fit_mixture_weights, interpolate_models
from corpick.models.ngram.storage import load_model, save_model
from corpick.models.phrase_based.decoder import PhraseDecoder, SearchOptions
from corpick.models.phrase_based.table import SHARED_WEIGHTS
from corpick.native import count_usable_cores
from corpick.native.mapped import load_rows, save_rows
from corpick.serving.model_cache import ModelArtifacts, load_or_build_model
from corpick.serving.routing.classifier import DomainClassifier, Route
from corpick.serving.translating.model_files import get_summary, read_published_stages
from corpick.serving.translating.stored_model import MultiPathModel, TranslationModel
from corpick.serving.translating.translator import Translator
from corpick.settings import Project
from corpick.settings.schema import NormaliseSettings
from corpick.store.checksums import get_verified_copy
from corpick.store.project_identity import get_project_store


class MultiDomainSystem:
    def __init__(
        self,
        projects: Sequence[Project],
        open_translator: Callable[[Project], Translator],
        log_message: Callable[[str], None],
    ) -> None:
        self.projects, self._log_message = projects, log_message
        self._open_translator = open_translator
        self._stores = list(map(get_project_store, projects))
        _require_one_language_pair(projects, [project.languages for project in projects])
        self._stages = list(map(read_published_stages, self._stores))
        self._text_files = [stages["domain"].files["text.arrow"] for stages in self._stages]
        summaries = list(map(get_summary, self._stages))
        _require_one_language_pair(projects, [summary.languages for summary in summaries])
        normalise = (NormaliseSettings(**summary.settings["normalise"]) for summary in summaries)
        if len({settings.is_masking for settings in normalise}) > 1:
            raise InputError(
                "Only some of these projects were run with masking, so their models cannot be "
                "joined. Give all the same normalise.apply and normalise.steps, and run them again."
            )
        self.languages = summaries[0].languages
        self._translators: dict[Route, Translator] = {}

    @cached_property
    def classifier(self) -> DomainClassifier:
        inputs, train = self._text_files, self._train_classifier
        get_path, metadata = load_or_build_model(self._stores, "classifier", inputs, train)
        return DomainClassifier(
            self.languages[0], load_rows(get_path("features.arrow")), **metadata
        )

    def translate_lines(self, lines: Sequence[str]) -> list[str]:
        """Translate each of `lines` by its route. Translators are opened on demand."""
        indices_by_route, texts = defaultdict(list), [""] * len(lines)
        for index, route in enumerate(self.classifier.assign_routes(lines)):
            if lines[index].strip():
                indices_by_route[route].append(index)
        for route, indices in indices_by_route.items():
            translations = self.get_translator(route).translate(
                [lines[line_index] for line_index in indices]
            )
            for index, (best,) in zip(indices, translations, strict=True):
                texts[index] = best.text
        return texts

    def get_translator(self, route: Route) -> Translator:
        """Return the translator for `route`, which is opened on first use."""
        if route not in self._translators:
            self._translators[route] = (
                self.build_joint_translator(self.multi_path_model)
                if route is None
                else self._open_translator(self.projects[route])
            )
        return self._translators[route]

    def build_joint_translator(self, model: TranslationModel) -> Translator:
        """Return a translator for a `model` of all domains, with the first project's settings."""
        search = SearchOptions(**vars(self.projects[0].settings.decoder))
        search = search.scale_table_limit(model.path_count)
        return replace(self.get_translator(0), model=model, search=search)

    @cached_property
    def multi_path_model(self) -> MultiPathModel:
        settings, states = self.projects[0].settings, [run["publish"].state for run in self._stages]
        inputs = states, settings.tune, settings.normalise
        get_path, metadata = load_or_build_model(self._stores, "paths", inputs, self._tune_paths)
        weights = np.array(metadata["weights"])
        return MultiPathModel(self._models, load_model(get_path("mixed.lm")), weights)

    def read_texts(self, *uses: str) -> list[pa.Table]:
        """Return each domain's `source` and `target` rows of `uses`: train, mono, dev or test."""
        from pyarrow import feather

        tables = []
        for store, file, stages in zip(self._stores, self._text_files, self._stages, strict=True):
            path = get_verified_copy(store / file, stages["domain"].checksums.get(file))
            tables.append(feather.read_table(path).filter(pc.field("use").isin(uses)))
        return [table.drop_columns("use") for table in tables]

    def read_mixed_set(self, use: str) -> pa.Table:
        """Return all domains' dev or test sets as one table, tokenised for a joint model."""
        from corpick.pipeline.training_text import tokenise_held_out

        pairs = pa.concat_tables(self.read_texts(use))
        return tokenise_held_out(pairs, self.get_translator(0).normaliser, self.languages)

    @cached_property
    def dev(self) -> pa.Table:
        return self.read_mixed_set("dev").combine_chunks()

    @cached_property
    def held_out_keys(self) -> np.ndarray:
        """The leak keys of all dev and test sets, since each project has excluded only its own."""
        from corpick.text.hashing import compute_leak_keys

        rows = pa.concat_tables(self.read_texts("dev", "test"))
        return np.union1d(compute_leak_keys(rows["source"]), compute_leak_keys(rows["target"]))

    def tune_weights(self, model: TranslationModel) -> np.ndarray:
        """Return `model`'s weights, tuned on the mixed dev set by the first project's method."""
        from corpick.models.phrase_based.tuning import tune_weights

        settings, sentences = self.projects[0].settings.tune, self.dev["source_tokens"].chunk(0)
        phrases, scores = model.look_up_phrases(sentences)
        search, threads = self.build_joint_translator(model).search, count_usable_cores()
        decoder = PhraseDecoder(model.language_model, phrases, sentences, search, threads)
        decode, references = partial(decoder.translate, scores), self.dev["target_tokens"]
        result = tune_weights(decode, references, model.weights, settings.method, settings.rounds)
        return result.weights

    @property
    def _models(self) -> list[TranslationModel]:
        return [self.get_translator(index).model for index in range(len(self.projects))]

    def _train_classifier(self) -> ModelArtifacts:
        from corpick.serving.routing.training import train_classifier
        from corpick.text.hashing import compute_leak_keys

        self._log_message("Training the domain classifier, once for these projects.")
        texts = []
        for store, rows in zip(self._stores, self.read_texts("train", "mono"), strict=True):
            is_held_out = np.isin(compute_leak_keys(rows["source"]), self.held_out_keys)
            if is_held_out.all():
                problem = "all its in-domain text is in another project's dev or test set"
                raise InputError(f"{store}: {problem}.")
            texts.append(rows["source"].filter(~is_held_out).to_pylist())
        dev = [rows["source"].to_pylist() for rows in self.read_texts("dev")]
        classifier = train_classifier(texts, dev, self.languages[0])
        metadata = {"intercepts": classifier.intercepts, "threshold": classifier.threshold}
        return {"features.arrow": partial(save_rows, classifier.features)}, metadata

    def _tune_paths(self) -> ModelArtifacts:
        """Mix the domains' language models, and tune from the separate models' weights."""
        models, shared_count = self._models, len(SHARED_WEIGHTS)
        message = "Tuning the joint model for sentences of unclear domain, once for these runs."
        self._log_message(message)
        components = [model.language_model for model in models]
        mixture_weights = fit_mixture_weights(components, self.dev["target_tokens"])
        mixture = interpolate_models(components, mixture_weights, count_usable_cores())
        shared_weights = np.mean([model.weights[:shared_count] for model in models], axis=0)
        initial_weights = np.hstack(
            [shared_weights, *(model.weights[shared_count:] for model in models)]
        )
        weights = self.tune_weights(MultiPathModel(models, mixture, initial_weights))
        return {"mixed.lm": partial(save_model, mixture)}, {"weights": weights.tolist()}


def _require_one_language_pair(projects: Sequence[Project], pairs: list[tuple[str, str]]) -> None:
    for project, pair in zip(projects, pairs, strict=True):
        if len({"/".join(codes).lower().replace("_", "-") for codes in (pair, pairs[0])}) > 1:
            expected, actual = (" to ".join(codes) for codes in (pairs[0], pair))
            raise InputError(
                f"{projects[0].store} translates {expected}, but {project.store} translates "
                f"{actual}. Give projects of one language pair."
            )
