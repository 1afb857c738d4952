import pyarrow as pa
import pytest

from corpick.dedup.domain_text import add_token_columns
from corpick.models.normalising.learning import learn_lexicon
from corpick.models.normalising.lexicon import Lexicon
from corpick.models.normalising.normaliser import Normaliser
from corpick.settings.schema import NormaliseSettings
from corpick.text.tokeniser import tokenise

POOL = 60 * [
    "i don't know what you are doing",
    "it's a really good program and its window is small",
    "please open the window because the server is down",
    "we cannot separate the files",
    "the plan b is good",
    "they were at the station and we're at home",
    "the string is short",
    "the sting is short",
] + [" ".join(f"w{start + step}" for step in range(9)) for start in range(0, 40_000, 7)]
DOMAIN = 2 * ["Start the servr tool from Server.Open now", "install grub"]


@pytest.fixture(scope="session")
def lexicon(tmp_path_factory):
    pairs = pa.table({"source": ["install grub"], "target": ["installiere grub"]})
    domain, pool = (tokenise(pa.array(lines), "en") for lines in (DOMAIN, POOL))
    learnt_lexicon = learn_lexicon(
        domain, DOMAIN, add_token_columns(pairs, ("en", "de")), pool, "en"
    )
    directory = tmp_path_factory.mktemp("lexicon")
    for name, write in learnt_lexicon.iter_file_writers():
        write(directory / name)
    return Lexicon.load(directory.joinpath)


@pytest.fixture
def create_normaliser(lexicon):
    return lambda **settings: Normaliser(lexicon, "en-GB", NormaliseSettings(**settings))
