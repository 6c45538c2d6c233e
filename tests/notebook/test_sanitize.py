"""Notebooks are rendered with the Formgrader's own template, and opened in a browser."""

import base64

import nbformat
import pytest
from courses import cell, chromium, essay, text
from damage import encode
from nbconvert import HTMLExporter
from nbgrader.server_extensions.formgrader import handlers
from playwright.sync_api import sync_playwright

from grader.notebook.html import MAX_TAGS, safe_html
from grader.notebook.parse import read_notebook
from grader.notebook.sanitize import make_safe

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="  # noqa: E501
RUN = "console.log('ran')"
IMAGE = f'<img src=x onerror="{RUN}">'
SVG = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{RUN}"></svg>'
MARKUP = [
    f"<script>{RUN}</script>",
    IMAGE,
    SVG,
    f'<iframe srcdoc="<script>{RUN}</script>"></iframe>',
    f'<details open ontoggle="{RUN}">',
    f'<a href="javascript:{RUN}">link</a>',
    f'<a href="files/javascript:{RUN}">link</a>',
    f'<a href="data:text/html,<script>{RUN}</script>">link</a>',
    f'<math><mtext><table><mglyph><style><!--</style><img title="-->&lt;img src=x onerror={RUN}&gt;">',  # noqa: E501
    '</div></div><input class="score" id="why"><form action="x"></form><base href="x/">',
    '<style>body { display: none }</style><div style="position: fixed" class="score">x</div>',
]
MARKDOWN = [
    f"[link](javascript:{RUN})",
    f"[link][1]\n\n[1]: javascript:{RUN}",
    f"`a`` {IMAGE} ``b`",
    f"$ ` $ {IMAGE} `",
    f"$$\n\n{IMAGE}\n\n$$",
    f"```\n$$\n```\n$$\n{IMAGE}\n```",
    f"| a |\n| - |\n| `x | {IMAGE}` |",
    f"<pre>\n\n[link](javascript:{RUN})\n\n</pre>",
    f"# &lt;img src=x onerror={RUN}&gt;",
    f'```x" onmouseover="{RUN}\ncode\n```',
]


def shown(data, metadata=None):
    output = {"output_type": "display_data", "data": data, "metadata": metadata or {}}
    return {**cell("show()"), "outputs": [output]}


HOSTILE = [
    *({**text(""), "source": source} for source in MARKUP + MARKDOWN),
    *(cell(source, "raw") for source in MARKUP),
    *(shown({"text/html": source}) for source in MARKUP),
    *(shown({"text/markdown": source}) for source in MARKUP + MARKDOWN),
    *(shown({mime: IMAGE}) for mime in ("text/latex", "text/plain", "text/vnd.mermaid")),
    shown({"application/javascript": RUN}),
    shown({"image/svg+xml": SVG}),
    shown({"image/png": f'">{IMAGE}'}),
    shown({"image/png": PIXEL}, {"image/png": {"width": f'1" onload="{RUN}'}}),
    shown({"text/html": IMAGE}, {"text/html": {"isolated": True}}),
    {**text("![a](attachment:a)"), "attachments": {"a": {"text/html": f'">{IMAGE}'}}},
    essay(f'">{IMAGE}', 1, "An answer with a forged grade id"),
]
FIND_ACTIVE = """() => [...document.querySelectorAll("#notebook-container *")].filter(
    node => /^(script|iframe|form|input|style|base|svg)$/.test(node.localName)
        || [...node.attributes].some(attribute => attribute.name.startsWith("on"))
        || /^(javascript|data):/.test(node.href ?? "")
        || node.matches(".score") || node.style.position
).map(node => node.outerHTML)"""


@pytest.fixture(scope="module")
def formgrader():
    """Opens a notebook. Gives the page, and what its scripts have logged."""
    exporter = HTMLExporter(
        template_name="formgrade", extra_template_basedirs=[handlers.template_path]
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())

        def show(notebook):
            resources = {"index": 0, "total": 1, "base_url": "", "notebook_id": "hw"}
            html, _ = exporter.from_notebook_node(nbformat.from_dict(notebook.as_json()), resources)
            page = browser.new_page()
            logged = []
            page.on("console", lambda message: logged.append(message.text))
            page.route("**/*", lambda route: route.abort())
            page.set_content(html)
            return page, logged

        yield show
        browser.close()


def safe(cells, trusted=()):
    return make_safe(read_notebook(encode(cells)), trusted)


@pytest.mark.slow
def test_nothing_of_a_students_runs_in_the_formgrader(formgrader):
    page, logged = formgrader(read_notebook(encode(HOSTILE)))
    assert "ran" in logged, "the samples must do harm as they are"
    assert page.evaluate(FIND_ACTIVE)

    page, logged = formgrader(safe(HOSTILE))
    assert page.locator("#notebook-container > .cell").count() == len(HOSTILE) - len(MARKUP)
    assert "ran" not in logged
    assert page.evaluate(FIND_ACTIVE) == []


@pytest.mark.slow
def test_ordinary_work_still_shows_in_the_formgrader(formgrader):
    written = r"""
        # Result

        It holds **if** $a<b$ and $c_1 * d_1>e_2 * f$, see `List<int>` and [this](https://example.org).

        $$
        x < y \\
        - z
        $$

        | k | error |
        | - | ----- |
        | 3 | $|e|<1$ |

        ```python
        if a<b: print("<b>$")
        ```

        ![pasted](attachment:my%20plot.png) <img src="attachment:b.png" width="20">
    """
    pictures = {name: {"image/png": PIXEL} for name in ("my plot.png", "b.png")}
    svg = SVG.replace(f' onload="{RUN}"', "")
    page, _ = formgrader(
        safe(
            [
                {**essay("why", 2, written), "attachments": pictures},
                text(f"![inline](data:image/png;base64,{PIXEL})"),
                text(
                    f"![vector](data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()})"
                ),
                shown({"image/png": PIXEL + "\n"}),
                shown({"image/svg+xml": svg}),
                shown({"text/html": "<style>td {}</style><table><tr><td>setosa</td></tr></table>"}),
                shown({"text/html": "<div><script>plot()</script></div>", "text/plain": "Figure"}),
            ]
        )
    )
    answer = page.locator(".nbgrader_cell .rendered_html")
    assert answer.locator("h1, strong, a").all_inner_texts() == ["Result", "if", "this"]
    assert "$a<b$ and $c_1 * d_1>e_2 * f$" in answer.text_content()
    assert "$$\nx < y \\\\\n- z\n$$" in answer.text_content()
    assert answer.locator("code").all_text_contents() == ["List<int>", 'if a<b: print("<b>$")\n']
    assert page.locator("td").all_inner_texts() == ["3", "$|e|<1$", "setosa"]
    widths = page.locator("#notebook img").evaluate_all("all => all.map(img => img.naturalWidth)")
    assert widths == [1, 1, 1, 9, 1, 9]
    assert page.locator(".output_text").inner_text().strip() == "Figure"
    assert page.locator("input#why").count() == 1


@pytest.mark.slow
def test_missing_attachment_does_not_break_the_page(formgrader):
    prompt = "Look at ![the plot](attachment:gone.png)"
    page, _ = formgrader(safe([text(prompt)], trusted=[prompt]))
    assert "Look at" in page.inner_text("#notebook")


def test_instructors_markdown_and_plain_answers_stay_as_they_are():
    sources = ['<div class="alert">Hint</div>', "Because *k* > 3, $x^2$ grows."]
    notebook = safe([text(source) for source in sources], trusted=sources[:1])
    assert [cell.source for cell in notebook.cells] == sources


def test_tags_left_open_do_not_multiply():
    markup = "<p>" + "".join(f"<b title={n}>" for n in range(2000)) + "<p>text" * 2000
    assert safe_html(markup).count("<b ") == 2000


def test_large_table_falls_back_on_its_text():
    notebook = safe([shown({"text/html": "<td>1</td>" * MAX_TAGS, "text/plain": "1 1 1"})])
    assert notebook.cells[0].outputs[0]["data"] == {"text/plain": "1 1 1"}


def test_html_past_the_limit_is_replaced_by_a_note():
    assert "Not shown" in safe_html("<div>" * (MAX_TAGS + 1))
