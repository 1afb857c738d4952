import pytest

import toy
from altered import FakeSnapshot
from corpick.cli.main import main


@pytest.fixture
def explain(default_run, capsys):
    def run_explain(text):
        capsys.readouterr()
        assert main(["explain", str(default_run.file), "--", text]) == 0
        matches = []
        for paragraph in capsys.readouterr().out.split("\n\n")[:-1]:
            matches.append({})
            for line in paragraph.split("\n"):
                matches[-1].setdefault(line[:8].strip(), []).append(line[8:])
        return matches

    return run_explain


@pytest.fixture
def snapshot(default_run, monkeypatch):
    return FakeSnapshot(default_run, monkeypatch)


def get_pair_status(explain, pair_id):
    [match] = explain(pair_id)
    return match["fate"][0]


def test_each_pair_status_matches_the_tables(default_run, explain):
    tried_batches = {row["batch"] for row in default_run.read_rows("trials")}
    expected = {
        row["pair_id"]: "refused" if row["batch"] in tried_batches else "not tried"
        for row in default_run.read_rows("batches")
    }
    expected |= {row["pair_id"]: "selected" for row in default_run.read_rows("selected")}
    for row in default_run.read_rows("screened"):
        expected[row["pair_id"]] = f"screened out as {row['reason']}"
    expected |= {
        row["pair_id"]: f"rejected as {row['reason']}"
        for row in default_run.read_rows("rejected")
        if row["reason"] != "duplicate"
    }
    rows = [row for row in default_run.read_rows("origins") if row["pair_id"]]
    matching_ids = {
        row["pair_id"] for row in rows if "i" in (row["source"] + row["target"]).lower()
    }
    statuses = {
        match["pair_id"][0]: match["fate"][0] for match in explain("i") if "pair_id" in match
    }
    assert {pair_id: text.split(":")[0] for pair_id, text in statuses.items()} == {
        pair_id: expected[pair_id] for pair_id in matching_ids
    }
    assert {"selected", "refused", "not tried"} < {expected[pair_id] for pair_id in matching_ids}


def test_a_pair_shows_its_origins_scores_batch_and_trial(default_run, explain):
    [duplicate] = [row for row in default_run.read_rows("rejected") if row["reason"] == "duplicate"]
    [match] = explain(f"{duplicate['source']}\t{duplicate['target']}")
    assert match["from"] == ["pool/good.tsv:1 (good)", "pool/odd.tsv:11 (odd), a duplicate"]
    pair = default_run.read_rows("selected")[0]
    [trial] = [row for row in default_run.read_rows("trials") if row["batch"] == pair["batch"]]
    [match] = explain(pair["pair_id"])
    assert float(match["score"][0].split()[0]) == pytest.approx(pair["score"], abs=1e-3)
    assert match["batch"][0].startswith(f"{pair['batch']} ({pair['ranking']})")
    assert f"gain {trial['gain']:+.2f}" in match["trial"][0]


def test_unreadable_and_domain_rows_are_found(snapshot, explain):
    row = {"setting": "domain.train", "file": "t.tsv", "line": 4, "source": "so lonely"}
    snapshot.rows["domain_rejected"].append(row | {"reason": "leak"})
    matches = explain("lonely")
    assert [(match["from"][0], match["fate"][0].split(":")[0]) for match in matches] == [
        ("pool/odd.tsv:14 (odd)", "rejected as wrong_columns"),
        ("t.tsv:4 (domain.train)", "rejected as leak"),
    ]


def test_search_text_is_literal_and_control_codes_are_escaped(snapshot, explain):
    text = "-It's \"50%\" of_C:\\E (a|b)*? $id {x} #&~ '); DROP TABLE pairs; --"
    snapshot.rows["pairs"][0] |= {
        "source": text,
        "target": "U\u0308ber\u00a0\x1b[2J\nx",
        "file": "\a",
    }
    searches = [text, "'", '"50%"', "%", "_", "\\E", "(A|B)*", "über [2j"]
    for search in (*searches, toy.RESERVED_PAIR[0][:15]):
        assert len(explain(search)) == 1, search
    assert explain(".*") == explain("' OR 1=1 --") == []
    [match] = explain("'")
    assert (match["source"], match["target"]) == ([text], ["U\u0308ber\u00a0\\x1b[2J\\nx"])
    assert match["from"][0].startswith("\\x07:")


def test_duplicates_beyond_the_limit_are_counted(snapshot, explain):
    pair, line_numbers = snapshot.rows["pairs"][0], range(9000, 9030)
    snapshot.rows["rejected"] = [
        pair | {"line": line, "reason": "duplicate"} for line in line_numbers
    ]
    [match] = explain(pair["pair_id"])
    assert len(match["from"]) == 11 and match["from"][-1].startswith("21 more")


def test_pair_status_names_the_limiting_setting(snapshot, explain):
    pair, select_settings = (
        snapshot.rows["selected"][0],
        snapshot.summary_json["settings"]["select"],
    )
    pair_id = pair["pair_id"]
    snapshot.drop_pair(pair_id, "selected")
    assert get_pair_status(explain, pair_id).startswith("cut:")
    snapshot.drop_pair(pair_id, "batches")
    assert get_pair_status(explain, pair_id).startswith("pending:")
    snapshot.drop_pair(pair_id, "offers")
    assert get_pair_status(explain, pair_id).startswith(
        "not offered: no ranking has it within the top"
    )
    select_settings["corpus_cap"] = {"amount": 5, "unit": "pairs"}
    assert "fill select.corpus_cap" in get_pair_status(explain, pair_id)
    select_settings["min_words"] = 99
    assert "select.min_words, 99" in get_pair_status(explain, pair_id)
    select_settings["never"] = [pair["corpus"]]
    assert get_pair_status(explain, pair_id).startswith(
        f"excluded: select.never names {pair['corpus']}"
    )


def test_pair_status_covers_held_batches_dev_sets_and_select_always(snapshot, explain):
    pair = snapshot.rows["selected"][0]
    pair_id = pair["pair_id"]
    [trial] = [row for row in snapshot.rows["trials"] if row["batch"] == pair["batch"]]
    snapshot.drop_pair(pair_id, "selected")
    snapshot.rows["trials"] = [trial | {"verdict": "held", "accepted": False}]
    assert "was held" in get_pair_status(explain, pair_id)
    snapshot.rows["trials"] = [trial | {"dev_set": 1}, trial | {"dev_set": 2, "batch": 99}]
    assert get_pair_status(explain, pair_id).startswith("not tried on every dev set")
    snapshot.rows["trials"].append(trial | {"dev_set": 2, "verdict": "refused", "accepted": False})
    [match] = explain(pair_id)
    assert len(match["trial"]) == 2 and match["fate"][0].startswith("refused")
    snapshot.rows["selected"].append(pair)
    next(row for row in snapshot.rows["batches"] if row["pair_id"] == pair_id)["batch"] = 0
    assert "select.always" in get_pair_status(explain, pair_id)


def test_after_scoring_a_pair_is_undecided(snapshot, explain):
    snapshot.drop_selection_tables()
    [match] = explain(snapshot.rows["pairs"][0]["pair_id"])
    assert "score" in match and match["fate"][0].startswith("undecided")


@pytest.mark.parametrize("text", ["", " \t", "a" * 5_001, "\udcff"], ids=range(4))
def test_invalid_search_text_is_rejected(default_run, capsys, text):
    assert main(["explain", str(default_run.file), text]) == 2
    assert "The text" in capsys.readouterr().err


def test_search_text_of_maximum_length_is_accepted(explain):
    assert explain("é " * 2_500) == []


def test_a_leak_and_a_near_duplicate_show_what_they_matched(default_run, snapshot, explain):
    [leak] = explain(default_run.test[0][0].upper() + "!")
    assert leak["matched"] == [default_run.test[0][0]]
    screened_row, selected_row = snapshot.rows["screened"][0], snapshot.rows["selected"][0]
    screened_row |= {"reason": "near_duplicate", "matched": selected_row["pair_id"]}
    [match] = explain(screened_row["pair_id"])
    assert match["matched"] == [
        selected_row["source"],
        selected_row["target"],
        selected_row["pair_id"],
    ]
    assert "matched" not in explain(selected_row["pair_id"])[0]
