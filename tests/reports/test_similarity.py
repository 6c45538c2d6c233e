import ast
import re
from random import Random

from grader.reports.class_report.aligned_code import side_by_side
from grader.reports.class_report.similarity import Similarity, lines_with

GIVEN = "def summary(rows, k=3):\n    table = sorted(rows, key=len)[::-1] + [[0] * k] * 12 + rows\n"
SHORT = ("sum(xs) / len(xs)", "np.mean(xs)", "float(np.asarray(xs).mean())", "np.sum(xs) / len(xs)")


def program(seed, lines=20):
    """Generated code that has no more in common with another seed's than chance gives."""
    random = Random(seed)

    def term(depth):
        if not depth:
            return random.choice(["va", "vb", "vc", "1", "2", "'text'"])
        shape = random.choice(["{} + {}", "{} * {}", "max({}, {})", "np.dot({}, {})", "va[{}:{}]"])
        return shape.format(term(depth - 1), term(random.randrange(depth)))

    return "".join(f"    v{random.choice('abc')} = {term(3)}\n" for _ in range(lines))


def disguised(code):
    renamed = re.sub(r"\bv([abc])\b", r"my_\1_value", code)
    return ast.unparse(ast.parse(renamed)).replace("\n", "  # all my own work\n\n")


def pairs(codes):
    similarity = Similarity([GIVEN])
    for student, code in codes.items():
        similarity.add(student, code)
    return similarity.pairs(20)[0]


def test_renamed_and_reformatted_copies_rank_first():
    codes = {f"s{number}": GIVEN + program(number) for number in range(60)}
    codes["copy"] = disguised(codes["s7"])
    codes["partial copy"] = GIVEN + program(100) + program(9, lines=10)
    whole, partial = pairs(codes)
    assert (whole.first, whole.second, whole.share) == ("s7", "copy", 1)
    assert (partial.first, partial.second) == ("s9", "partial copy")
    assert set(range(23, 33)) <= lines_with(codes["partial copy"], partial.runs)
    assert len(lines_with(codes["partial copy"], partial.runs)) < 16


def test_copy_is_found_in_a_class_of_three():
    codes = {"a": GIVEN + program(1), "b": GIVEN + program(2), "c": disguised(GIVEN + program(1))}
    assert [(pair.first, pair.second) for pair in pairs(codes)] == [("a", "c")]


def test_three_copies_are_found_in_a_class_of_ten():
    codes = {f"s{number}": GIVEN + program(max(number, 2), lines=3) for number in range(10)}
    found = {(pair.first, pair.second) for pair in pairs(codes)}
    assert found == {("s0", "s1"), ("s0", "s2"), ("s1", "s2")}


def test_like_lines_of_a_pair_stay_beside_each_other():
    first = "a = 1\nb = f(a) + 2\nprint(b)"
    second = "import os\n# Mine.\nx = 1\n\ny = g(x) + 2\nprint(y)"
    cells = re.findall(r'data-line="(\d+)"|<i>', side_by_side(first, second, frozenset()))
    rows = list(zip(cells[::2], cells[1::2], strict=True))
    assert [row for row in rows if all(row)] == [("1", "3"), ("2", "5"), ("3", "6")]


def test_independent_short_answers_are_not_flagged():
    assert pairs({f"s{n}": f"{GIVEN}    return {SHORT[n % 4]}" for n in range(8)}) == []


def test_chance_agreement_among_a_few_usual_answers_is_not_flagged():
    random = Random(0)
    usual = [[f"def f():\n{program(10 * q + n, lines=1)}" for n in range(5)] for q in range(4)]
    codes = {f"s{n}": "".join(map(random.choice, usual)) for n in range(60)}
    assert len(set(codes.values())) < 60
    assert pairs(codes) == []


def test_same_choice_among_usual_answers_in_many_questions_is_flagged():
    random = Random(0)
    usual = [[f"def f():\n{program(10 * q + n, lines=1)}" for n in range(8)] for q in range(12)]
    codes = {f"s{n}": "".join(map(random.choice, usual)) for n in range(200)}
    codes["copy"] = disguised(codes["s5"])
    assert [(pair.first, pair.second) for pair in pairs(codes)] == [("s5", "copy")]


def test_what_much_of_the_class_wrote_is_ignored():
    codes = {f"s{number}": GIVEN + program(max(number, 15)) for number in range(40)}
    assert pairs(codes) == []


def test_broken_and_empty_code_is_no_obstacle():
    assert pairs({}) == pairs({"a": "", "b": "'''never closed (", "c": "%time \ud800 '"}) == []
