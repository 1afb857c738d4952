"""The pages in headless Chromium: at each viewport width, in print, and in dark mode."""

import re
import shlex
import shutil

import pytest

from report.chromium import open_tab

WIDTHS = (320, 390, 730, 1280)
EXPAND_DETAILS = 'all("details").forEach((fold) => (fold.open = true));'
TAGS = 'all("*").map((element) => element.localName)'
OVERFLOWING = """
const getBox = (element) => element.getBoundingClientRect(), main = all("main")[0];
const isOverflowing = (inner, outer) => getBox(inner).width > 0 &&
  (getBox(inner).left < getBox(outer).left - 1 || getBox(inner).right > getBox(outer).right + 1);
[
  ...all("main *:not(svg *)").filter((node) => isOverflowing(node, main)),
  ...all("svg text").filter((label) => isOverflowing(label, label.closest("svg"))),
  ...all("html").filter((page) => page.scrollWidth > innerWidth),
].map((node) => node.outerHTML.slice(0, 100))
"""
COLOURS = """
const getStyle = (element) => getComputedStyle(element);
const getBackground = (element) => getStyle(element).backgroundColor == "rgba(0, 0, 0, 0)" ?
  getBackground(element.parentElement) : getStyle(element).backgroundColor;
const hasText = (element) => [...element.childNodes].some((child) =>
  child.nodeType == 3 && child.data.trim());
({
  background: getBackground(document.body),
  text: [
    ...all("main *:not(svg *)").filter(hasText)
      .map((node) => [getStyle(node).color, getBackground(node)]),
    ...all("svg text").map((node) => [getStyle(node).fill, getBackground(node)]),
  ],
  marks: all("svg use").map((node) => getStyle(node).stroke),
  patches: all("svg g:has(> text) > g > path").map((node) => getStyle(node).fill),
})
"""


@pytest.fixture(scope="module")
def tab(pages, tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with open_tab(chromium, tmp_path_factory.mktemp("browser")) as browser_tab:
        yield browser_tab


def read_table(tab, section):
    """Return the visible cells of the first table in `section`, as one dict per row."""
    names, *rows = tab.evaluate_script(f"""[...all("#{section} table")[0].rows].map((row) =>
        [...row.cells].filter((cell) => cell.checkVisibility()).map((cell) => cell.innerText))""")
    return [dict(zip(names, row, strict=True)) for row in rows]


def compute_luminance(colour):
    """Return the WCAG 2 relative luminance of the CSS `colour`."""
    channels = [int(digits) / 255 for digits in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (
        value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4
        for value in channels
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def compute_contrast(*colours):
    min_luminance, max_luminance = sorted(map(compute_luminance, colours))
    return (max_luminance + 0.05) / (min_luminance + 0.05)


def test_no_element_overflows_at_any_viewport_width(tab, pages):
    assert len(pages) == 10
    for name, page in pages.items():
        tab.load_page(page)
        tab.evaluate_script(EXPAND_DETAILS)
        for width in WIDTHS:
            tab.resize_viewport(width)
            assert not tab.evaluate_script(OVERFLOWING), (name, width)


def test_the_charts_are_drawn(tab, pages):
    tab.load_page(pages["plain"])
    heights = tab.evaluate_script('all("svg").map((chart) => chart.getBoundingClientRect().height)')
    assert len(heights) == 4 and min(heights) > 100


def test_recommendation_is_in_the_first_viewport_and_commands_copy_as_one_line(tab, pages):
    tab.load_page(pages["awkward_text"], width=390)
    assert tab.evaluate_script(
        """all("header a")[0].getBoundingClientRect().bottom < innerHeight"""
    )
    text = tab.evaluate_script("""getSelection().selectAllChildren(all("#recommendation pre")[0]);
        getSelection().toString()""")
    assert "\n" not in text.strip()
    assert shlex.split(text)[:3] == ["corpick", "export", "./-it's  <b> $(my) ä.toml"]


def test_narrow_viewport_shows_pair_counts_and_corpus_shares(tab, pages, case):
    tab.load_page(pages["plain"], width=320)
    selected, pool = case.summary["selected"], case.summary["pool"]
    assert read_table(tab, "verdict")[1]["Pairs added"] == str(selected["pairs"])
    rows = read_table(tab, "corpora")
    assert list(rows[0]) == ["Corpus", "Usable", "Selected", "Share selected"]
    shares = [float(row["Share selected"].strip("%")) / 100 for row in rows]
    assert shares == sorted(shares, reverse=True)
    for row, share in zip(rows, shares, strict=True):
        selected_count, kept_count = (
            selected["corpora"].get(row["Corpus"], 0),
            pool["corpora"][row["Corpus"]]["kept"],
        )
        assert (row["Selected"], row["Usable"]) == (str(selected_count), str(kept_count))
        assert share == pytest.approx(selected_count / max(kept_count, 1), abs=0.001)
    assert "not stated" not in tab.evaluate_script("document.body.innerText")


def test_curve_table_matches_the_stored_points(tab, pages, case):
    tab.load_page(pages["plain"], width=320)
    points = sorted(
        (row["pairs"], row["quality"]) for row in case.read_rows("curve") if row["quality"]
    )
    rows = [(row["Pairs added"], row["Dev BLEU"]) for row in read_table(tab, "curve")]
    assert rows == [(str(pairs), f"{quality:.2f}") for pairs, quality in points]
    text = tab.evaluate_script('all("#curve")[0].innerText')
    assert "untuned" in text and f"{case.summary['dev']['selected']['bleu']:.2f} BLEU" in text
    assert "--set 'select.size=" in text and "--curve" in text


def test_print_shows_the_samples_of_closed_sections(tab, pages):
    visibility_script = 'all(".samples li").map((sample) => sample.checkVisibility())'
    tab.load_page(pages["plain"])
    assert not all(tab.evaluate_script(visibility_script))
    tab.load_page(pages["plain"], media="print")
    assert len(tab.evaluate_script(visibility_script)) > 20 and all(
        tab.evaluate_script(visibility_script)
    )


@pytest.mark.parametrize(
    ("media", "scheme", "is_dark"),
    [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)],
)
def test_text_and_charts_have_sufficient_contrast_in_each_theme(tab, pages, media, scheme, is_dark):
    for name in ("plain", "dev_regression", "no_test_set"):
        tab.load_page(pages[name], media=media, scheme=scheme)
        colours = tab.evaluate_script(EXPAND_DETAILS + COLOURS)
        assert (compute_luminance(colours["background"]) < 0.1) == is_dark
        assert min(compute_contrast(*pair) for pair in colours["text"]) >= 4.5
        assert min(compute_contrast(mark, colours["background"]) for mark in colours["marks"]) >= 3
        assert set(colours["patches"]) == (
            set() if name == "no_test_set" else {colours["background"]}
        )


def test_markup_in_user_text_is_escaped(tab, pages, markup):
    tab.load_page(pages["awkward_text"])
    text = tab.evaluate_script(f"{EXPAND_DETAILS} document.body.innerText")
    assert not {"img", "script"} & set(tab.evaluate_script(TAGS))
    assert f"\n{markup}\n" in text and f"{markup} a b c d" in text
    for location in ("file", "corpus", "licence", "warning", "path", "changed", "matched"):
        assert f"{location} {markup}" in text, location


def test_markup_in_the_trainer_name_is_escaped(tab, pages, markup):
    tab.load_page(pages["validated"])
    assert not {"img", "script"} & set(tab.evaluate_script(TAGS))
    assert f"trained with {markup}" in tab.evaluate_script("document.body.innerText")


def test_text_direction_is_set_per_sentence(tab, pages):
    tab.load_page(pages["awkward_text"])
    texts = tab.evaluate_script(
        f'{EXPAND_DETAILS} all("[dir]:dir(rtl)").map((element) => element.innerText)'
    )
    assert texts and all(text.startswith("افتح") for text in texts)
    assert "请先打开文件，然后保存。" in tab.evaluate_script("document.body.innerText")
