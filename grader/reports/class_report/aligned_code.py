"""The code of a similar pair in two columns, with like lines beside each other."""

from difflib import SequenceMatcher
from itertools import zip_longest

from markupsafe import Markup

from grader.reports.class_report.similarity import line_forms, lines_with
from grader.reports.markup import coloured_lines, shortened

MOST_LINES = 1500


def side_by_side(first: str, second: str, runs: frozenset[int]) -> Markup:
    """Lines with one of the `runs` are marked."""
    codes = [shortened(code.rstrip()) for code in (first, second)]
    cells, forms = [], []
    for code in codes:
        marked, form = lines_with(code, runs), line_forms(code)
        lines = list(enumerate(coloured_lines(code)[:MOST_LINES], 1))
        tags = {number: "mark" if number in marked else "span" for number, _ in lines}
        cells.append([f'<{tags[n]} data-line="{n}">{line}</{tags[n]}>' for n, line in lines])
        forms.append([form.get(number, ()) for number, _ in lines])
    blocks = SequenceMatcher(lambda form: not form, forms[0], forms[1]).get_opcodes()
    rows = (
        left + right
        for _, a, a_end, b, b_end in blocks
        for left, right in zip_longest(cells[0][a:a_end], cells[1][b:b_end], fillvalue="<i></i>")
    )
    return Markup(f'<pre class="code pair" tabindex="0">{"".join(rows)}</pre>')
