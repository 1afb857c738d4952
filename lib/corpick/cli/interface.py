"""Every command with its help and its arguments. Importing this loads no heavy library."""

from pathlib import Path

from corpick.cli.arguments import JSON, LANGUAGES, PROJECT, SET, Argument, Command, Flag, parse_size

EXPORT_FORMATS = ("tsv", "moses", "jsonl", "tmx", "parquet", "chat", "huggingface", "opustrainer")

_SELECTION_COMMANDS = {
    "demo": Command(
        "demo:run_demo",
        "Try data selection on a small example, with `init` and `run`.",
        """This downloads an English-German translation memory and a pool of general-domain parallel
        corpora, prints each of the two commands, and runs it.""",
        Argument(
            "directory",
            "where the data, the project file and the results go (default: %(default)s)",
            "DIR",
            nargs="?",
            type=Path,
            default="out/demo",
        ),
        SET,
    ),
    "init": Command(
        "init:create_project",
        "Write a project file for your in-domain data and a pool.",
        """The in-domain data is usually a translation memory, and the pool is the general-domain
        parallel corpora to select from. This says what it finds in each file. `corpick run` is the
        next step.""",
        Argument("memory", "in-domain pairs, in a file or a directory; or monolingual source text"),
        Argument("pool", "the corpora to select from: files, directories or archives", nargs="+"),
        *LANGUAGES,
        Argument("--output", "a new file (default: %(default)s)", "FILE", default="project.toml"),
    ),
    "run": Command(
        "selection:run_selection",
        "Select the pairs that improve translation in your domain.",
        """This ranks the pool of parallel corpora by closeness to your in-domain data, filters out
        noisy pairs, and keeps the batches of pairs that help to translate held-out text. It prints
        the gain in BLEU, and writes report.html in the store, which is the project's output
        directory. Run it again after any change or failure: finished work is not repeated.""",
        *PROJECT,
        Flag("--rebuild", "start from scratch, and reuse no earlier work"),
    ),
    "validate": Command(
        "validate:validate_selection",
        "Test the selection by fine-tuning a neural model on it.",
        """The model is also fine-tuned on controls of the same size, which are random pairs and the
        top of the ranking, each with and without your in-domain pairs. This prints BLEU and chrF
        for all of them. It needs the extra `neural`, or your own trainer in neural.command.""",
        *PROJECT,
    ),
    "export": Command(
        "export:export_selection",
        "Write the selection as a parallel corpus for your trainer.",
        """For domain adaptation, add your in-domain pairs with --with-domain. Other options write a
        control or the top of the ranking in place of the selection.""",
        *PROJECT,
        Argument(
            "--format",
            f"one of {', '.join(EXPORT_FORMATS)}; or moses-model, for the phrase-based system",
            "FORMAT",
            choices=[*EXPORT_FORMATS, "moses-model"],
            required=True,
        ),
        Argument(
            "--output",
            """the file, compressed if its name ends in .gz, .bz2, .xz or .zst. moses writes two,
            such as PATH.en and PATH.de. huggingface, opustrainer and moses-model take a
            directory""",
            "PATH",
            required=True,
        ),
        [
            Argument(
                "--top",
                """the top of the ranking, with no filtering or trial. N is a number of pairs, a
                share of the pool such as "5%%", or "3000000 words".""",
                "N",
                type=parse_size,
            ),
            Argument(
                "--curve",
                "N pairs along the report's learning curve: the selected batches, then the others",
                "N",
                type=parse_size,
            ),
            Argument(
                "--control",
                "random pairs or the top of the ranking, with as many words as the selection",
                choices=["random", "top"],
            ),
        ],
        Flag("--screened", "with --top: only pairs that have passed screening (corpus filtering)"),
        Flag("--with-domain", "add all of domain.train: first in a file, or across the splits"),
        Flag("--with-held-out", "train on the pairs that corpick set aside, also in a directory"),
        Flag("--shuffle", "mix all pairs, in an order that is the same every time"),
        Flag("--allow-harm", "export a selection that was measured to make translation worse"),
    ),
}
_INSPECTION_COMMANDS = {
    "peek": Command(
        "peek:print_corpus",
        "Print a parallel corpus as corpick reads it.",
        """Pairs go to stdout as TSV. Each unreadable row goes to stderr, with its line and the
        reason. This needs no project file.""",
        Argument("file", "a parallel corpus, or a directory or archive of corpora"),
        Argument("target_file", "the translations, if FILE has only the source side", nargs="?"),
        *LANGUAGES,
        Argument("--encoding", "if there is no byte-order mark (default: utf-8)", default="utf-8"),
        Argument(
            "--columns",
            "the columns that hold the two sides, by name or counted from 1",
            ("SOURCE", "TARGET"),
            nargs=2,
            type=lambda text: int(text) if text.isdecimal() else text,
        ),
        Flag("--drafts", "also take translations that nobody has confirmed"),
        Flag("--placeholders", "keep inline codes, as placeholders"),
        Argument(
            "--quotes",
            "whether a TSV's quotation marks are text or CSV quoting (default: its rows decide)",
            choices=("text", "csv"),
        ),
    ),
    "explain": Command(
        "explain:explain_matches",
        "Say why the pairs that contain a text were selected or left out.",
        """For each sentence pair of the pool, this prints its file and line, its score and rank,
        the trial of its batch, and its fate. It also finds the rejected rows of your in-domain
        files.""",
        *PROJECT,
        Argument("text", "part of a source or target sentence, or a pair_id"),
    ),
    "query": Command(
        "query:run_query",
        "Run SQL over a project's tables of pairs, scores and trials.",
        """The table `selected` has the selection, `pairs` the whole pool, and `screened` the pairs
        that corpus filtering removed.""",
        *PROJECT,
        Argument("sql", "in DuckDB's dialect, such as SHOW TABLES"),
        Argument("--format", "(default: table)", choices=("table", "csv", "json"), default="table"),
    ),
    "status": Command(
        "status:print_store_status",
        "List a project's runs, and say what the next run would repeat.",
        "This changes nothing. With --set, it shows which stages that change would repeat.",
        *PROJECT,
        JSON,
        Flag("--verify", "read all of the store, and exit with 2 if the latest result is damaged"),
    ),
    "diff": Command(
        "history:print_diff",
        "Show how the selection changed between two runs.",
        "This counts the pairs added and removed in each corpus, and gives the change in BLEU.",
        *PROJECT,
        Argument("runs", "two run numbers (default: the last two)", "RUN", nargs="*", type=int),
        JSON,
    ),
    "rollback": Command(
        "history:roll_back_store",
        "Go back to an earlier run's selection.",
        "That run is published again under a new number, so `export` and other commands use it.",
        *PROJECT,
        Argument("run", "the run's number, as `status` lists it", type=int),
    ),
}
_EXPERIMENT_COMMANDS = {
    "score": Command(
        "selection:score_pool",
        "Only rank the pool, by closeness to your in-domain data.",
        """By default this is cross-entropy difference (Moore-Lewis). It tests nothing and needs no
        dev set, and monolingual in-domain text is enough. `corpick export --top N` then writes the
        best pairs.""",
        *PROJECT,
    ),
    "compare": Command(
        "compare:compare_methods",
        "Compare methods of data selection and domain adaptation.",
        """This trains, tunes and tests a phrase-based system for each method in a grid, on your own
        data, and prints the settings of the best. With several projects, it compares ways of
        translating mixed-domain text.""",
        Argument("projects", "the project file, or one for each domain", "PROJECT", nargs="+"),
        SET,
        Argument(
            "--grid",
            """the methods to compare: a grid file, `default`, `rankings`, or a published
            experiment: `chapter5` or `chapter6` (Banerjee, 2013), or `chinea-rios`""",
        ),
    ),
}
_TRANSLATION_COMMANDS = {
    "translate": Command(
        "translation:translate_stdin",
        "Translate stdin with the run's phrase-based system.",
        """That system is trained on your in-domain pairs and the selection. It writes one line for
        each line that it reads.""",
        *PROJECT,
        Argument("--n-best", "print up to N translations, as Moses's n-best list", "N", type=int),
    ),
    "normalise": Command(
        "translation:normalise_stdin",
        "Correct spelling, chat forms and punctuation in noisy text.",
        """This reads user-generated text from stdin, and writes one line for each. It needs a
        finished run. Data selection does not need it.""",
        *PROJECT,
        Flag("--changes", "print each change instead, as tab-separated LINE, STEP, BEFORE, AFTER"),
    ),
    "route": Command(
        "translation:route_stdin",
        "Translate mixed-domain text, each line with its domain's system.",
        """This reads stdin, and a domain classifier sends each line to one of the projects. Each
        needs a finished run. Data selection does not need it.""",
        Argument("projects", "a project file for each domain", "PROJECT", nargs="+"),
        SET,
        Flag("--labels", "print the PROJECT of each line's likeliest domain, and no translation"),
    ),
}
COMMAND_GROUPS = {
    "select training data": _SELECTION_COMMANDS,
    "look at files and results": _INSPECTION_COMMANDS,
    "try other methods": _EXPERIMENT_COMMANDS,
    "translate text (not needed for data selection)": _TRANSLATION_COMMANDS,
}
