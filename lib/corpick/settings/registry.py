"""The built-in rules and rankers. A new one is a module and one line here.

Classes are given as "module:Class" within `corpick.screening` or `corpick.ranking`, so that the
settings can be validated without importing them.
"""

SWITCHED_RULES = {
    "already_in_domain": "domain.domain_pairs:AlreadyInDomain",
    "untranslated": "untranslated:Untranslated",
    "broken_encoding": "artifacts.encoding:BrokenEncoding",
    "escapes": "artifacts.notation:Escapes",
    "markup": "artifacts.notation:Markup",
    "subwords": "artifacts.notation:Subwords",
    "tokenised": "artifacts.tokenised:Tokenised",
    "wrong_language": "wrong_language:WrongLanguage",
    "repetition": "artifacts.repetition:Repetition",
    "misaligned": "misaligned:Misaligned",
    "wrong_placeholders": "mismatch.placeholders:WrongPlaceholders",
    "wrong_urls": "mismatch.urls:WrongUrls",
    "wrong_numbers": "mismatch.numbers:WrongNumbers",
    "wrong_length": "mismatch.length:WrongLength",
    "wrong_names": "mismatch.names:WrongNames",
    "contradicts_domain": "domain.domain_pairs:ContradictsDomain",
    "many_translations": "many_translations:ManyTranslations",
    "near_duplicate": "near_duplicate:NearDuplicate",
}
"""Rules by `reason`, in order of application. Each `reason` is a boolean setting under [screen]."""
DISABLED_BY_DEFAULT = ("contradicts_domain",)

CONFIGURED_RULES = {
    "glossary": "domain.glossary:Glossary",
    "dissimilar": "dissimilar:Dissimilar",
    "personal_data": "personal_data:PersonalData",
    "pattern": "patterns:Pattern",
}
"""Rules that a dedicated setting enables, such as `domain.glossary` or `screen.model`."""

PAIR_METHODS = {
    "ced": "ced:CrossEntropyDifference",
    "ced_source": "ced:SourceCrossEntropyDifference",
    "perplexity": "perplexity:PerplexityRanker",
    "classifier": "classifier:ClassifierRanker",
    "dsir": "dsir:ImportanceResampling",
    "random": "shuffle:RandomRanker",
}
"""Rankers that score each pair independently, by their value of `rank.method`."""

GREEDY_METHODS = {
    "weighted": "infrequent:WeightedNgrams",
    "infrequent": "infrequent:InfrequentNgrams",
    "oov": "infrequent:OovCoverage",
    "feature_decay": "feature_decay:FeatureDecay",
    "cynical": "cynical:CynicalSelection",
}
"""Rankers that order a whole pool, by their value of `rank.method` or `coverage.method`."""
