import pytest

from grader.reports.feedback.outputs import shown
from grader.reports.markup import highlighted, inline, markdown
from grader.reports.pages import duration

PICTURE = "data:image/png;base64," + "AAAA" * 20_000


@pytest.mark.parametrize(
    "text", ["$a_1 < b_2$", "$$\\frac{a}{b}$$", "\\begin{align}a &= b\\\\c &= d\\end{align}"]
)
def test_formulas_become_mathml(text):
    assert "<math" in markdown(text)
    assert "<mi>a</mi>" in markdown(text)


@pytest.mark.parametrize("latex", ["x^a^b", "\\def\\a{\\a\\a}\\a", "x+" * 2000])
def test_formula_that_cannot_be_converted_stays_readable(latex):
    assert f"<code>{latex}</code>" in markdown(f"${latex}$")


def test_sentence_keeps_its_stars_and_angle_brackets():
    assert inline("a*b*c <b> `k` $5 or $6") == "a*b*c &lt;b&gt; <code>k</code> $5 or $6"


def test_pasted_and_attached_pictures_are_shown_once():
    assert markdown(f"![plot]({PICTURE})").count(PICTURE) == 1
    assert markdown("![](attachment:a.png)" * 9, {"attachment:a.png": PICTURE}).count(PICTURE) == 1


@pytest.mark.parametrize("text", ["![](./a%20b.png)", "<IMG width=9 src='a b.png'>"])
def test_picture_beside_the_notebook_is_embedded(text):
    assert f'src="{PICTURE}"' in markdown(text, {"a b.png": PICTURE})


def test_pictures_from_elsewhere_are_not_requested():
    assert "src" not in markdown("![](https://example.org/a.png) ![](b.png)")


def test_tags_left_open_are_not_repeated_in_every_paragraph():
    opened = "".join(f"<b title={number}>" for number in range(100))
    (part,) = shown([{"data": {"text/html": f"<p>{opened}" + "<p>x" * 100}}])
    assert part.count("<b") == 100


def test_code_keeps_its_lines():
    html = highlighted('\nx = """a\nb"""\x0c\ny = "<b>"', {4})
    assert html.count("<mark>") == 1
    assert "&lt;b&gt;" in html.split("<mark>")[1]


def test_long_output_is_cut_and_progress_bars_show_their_last_state():
    flood, bar = shown(
        {"output_type": "stream", "text": text}
        for text in ("x\n" * 10**6, "10%\r50%\r\x1b[32m100%\x1b[0m\n")
    )
    assert len(flood) < 5000
    assert "characters left out" in flood
    assert bar.striptags() == "100%"


def test_output_that_is_all_script_falls_back_to_its_text():
    data = {"text/html": "<div></div><script>draw()</script>", "text/plain": "Figure()"}
    assert [part.striptags() for part in shown([{"data": data}])] == ["Figure()"]


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.2, "1 second"), (3600, "1 hour"), (183_700, "2 days 3 hours")]
)
def test_lateness_reads_naturally(seconds, text):
    assert duration(seconds) == text
