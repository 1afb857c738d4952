"""corpick installed outside the checkout, and used as the README and the walk-through show."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.sax.saxutils import escape

import polib
import pytest

from corpick.cli.demo_corpus import download_demo_data

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.install
AFTER_THE_DEMO = """
corpick init out/demo/memory.po out/demo/corpora --source en --target de
corpick query out/demo/demo.toml "SELECT corpus, count(*) AS pairs FROM selected GROUP BY corpus"
corpick export out/demo/demo.toml --format tmx --output out/selected.tmx
"""


def read_code_blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())


def run_script(script, directory, scripts):
    path = f"{scripts}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=directory,
        env=os.environ | {"PATH": path, "PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def build_distribution(kind, directory):
    """Return a pip target. `git` installs the last commit; the other kinds, the working tree."""
    if kind == "git":
        return f"git+{ROOT.as_uri()}"
    if kind == "wheel":
        build = ["-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "-w", directory, ROOT]
    else:
        build = ["-c", f"import scikit_build_core.build as b; b.build_sdist({str(directory)!r})"]
    subprocess.run([sys.executable, *build], cwd=ROOT, check=True, capture_output=True)
    return next(directory.glob("corpick-*"))


@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_an_installation_runs_the_demo(kind, tmp_path):
    scripts = tmp_path / "environment/bin"
    subprocess.run([sys.executable, "-m", "venv", scripts.parent], check=True)
    install = [
        scripts / "pip",
        "install",
        "--quiet",
        "--no-compile",
        build_distribution(kind, tmp_path),
    ]
    subprocess.run([*install, "--constraint", ROOT / "requirements.lock"], check=True)

    *_, job, settings = run_script("corpick --help", tmp_path, scripts).splitlines()
    for path in (Path(line.split(": ")[1]) for line in (job, settings)):
        assert path.is_file() and path.is_relative_to(scripts.parent)

    output = run_script("corpick demo", tmp_path, scripts)
    summary = json.loads((tmp_path / "out/demo/store/summary.json").read_bytes())
    readme_bleu = re.search(
        r"with the selection +\S+ +\S+ +(\S+)", (ROOT / "README.md").read_text()
    )
    assert summary["test"]["selected"]["bleu"] == pytest.approx(float(readme_bleu[1]), abs=0.5)
    assert f"Selected {summary['selected']['pairs']:,} of" in output

    output = run_script(AFTER_THE_DEMO, tmp_path, scripts)
    assert "corpick run project.toml" in output
    for corpus, pair_count in summary["selected"]["corpora"].items():
        assert re.search(rf"(?m)^{re.escape(corpus)} +{pair_count}$", output.replace(",", ""))
    assert (tmp_path / "out/selected.tmx").read_text().count("<tu ") == summary["selected"]["pairs"]


def test_walkthrough_and_readme_commands_run(tmp_path):
    scripts, pool = Path(sys.executable).parent, tmp_path / "demo/corpora"
    download_demo_data(tmp_path / "demo")
    entries = polib.pofile(tmp_path / "demo/memory.po").translated_entries()
    rows = [(entry.msgid, entry.msgstr) for entry in entries if not entry.msgid_plural]
    unit = "<tu><tuv xml:lang='en'><seg>{}</seg></tuv><tuv xml:lang='de'><seg>{}</seg></tuv></tu>\n"
    units = "".join(unit.format(*map(escape, row)) for row in rows)
    (tmp_path / "memory.tmx").write_text(f"<tmx version='1.4'><body>\n{units}</body></tmx>")
    (pool / "art.tsv").unlink()  # it takes over half of the run time
    (pool / "everyday.tsv").rename(tmp_path / "new.tsv")
    pool.rename(tmp_path / "corpora")

    three_commands, *other_blocks = read_code_blocks("docs/walkthrough.md", "sh")
    assert read_code_blocks("README.md", "sh") == [three_commands]
    run_script(three_commands, tmp_path, scripts)
    settings = tomllib.loads((tmp_path / "project.toml").read_text())
    assert settings == tomllib.loads(*read_code_blocks("docs/walkthrough.md", "toml")) | {
        "select": {}
    }
    summary = json.loads((tmp_path / "store/summary.json").read_bytes())
    row_count = (tmp_path / "train.jsonl").read_bytes().count(b"\n")
    domain = summary["domain"]
    rejected = domain["rejected"].get("domain.train", {})
    memory_size = domain["train"] + sum(domain["set_aside"].values())
    memory_size += rejected.get("too_long", 0) + rejected.get("length_ratio", 0)
    assert row_count == memory_size + summary["selected"]["pairs"]

    run_script("".join(other_blocks), tmp_path, scripts)
    summary = json.loads((tmp_path / "store/summary.json").read_bytes())
    assert summary["run"] == 2 and summary["pool"]["corpora"]["new"]["kept"]
    assert summary["test"]["selected"]["pairs"] == summary["selected"]["pairs"] > 0
