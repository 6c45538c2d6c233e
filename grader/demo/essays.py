"""Simulated written answers, made from the model answer and the marking scheme."""

import math
import re
from random import Random

from grader.assignment.graded_cells import GradedCell
from grader.assignment.snapshot import Assignment
from grader.record.marking.rubric import from_scheme, model_answer

LABEL = "*(Simulated answer.)*"
SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`$*])|\n\s*\n|\n\s*(?:[-*+]|\d+[.)])\s+")
CLAUSE_END = re.compile(r"[,;:] (?=(?:because|since|so|which|but|while|and|as)\b)|; ")
VERBATIM = re.compile(r"(\$\$.*?\$\$|\$[^$]*\$|`[^`]*`)")
SYNONYMS = (
    "because/since, so/and therefore, but/yet, large/big, larger/bigger, each/every, shows/says, "
    "gives/yields, about/roughly, only/just, many/lots of, also/moreover, use/take, the same/equal"
)
OPPOSITES = (
    "more/less, most/least, high/low, higher/lower, large/small, larger/smaller, better/worse, "
    "best/worst, increases/decreases, rises/falls, grows/shrinks, before/after, always/never, "
    "training/test, positive/negative, true/false, many/few, cannot/can, overfits/underfits"
)
OPENINGS = ("I think", "As far as I can see,", "From the output above,", "Basically,", "In short,")
PADDING = (
    "We saw something like this in the lecture.",
    "I am not sure about this.",
    "It depends on the data.",
    "This can be seen from the results above.",
    "I ran out of time to check this.",
    "That is just how the method works.",
)
COMMON_WORDINGS = 3


class Essays:
    """What a class may write in one answer cell."""

    def __init__(self, assignment: Assignment, cell: GradedCell, seed: int) -> None:
        self.key = f"{seed} {assignment.name} {cell.key}"
        parts = SENTENCE_END.split(model_answer(assignment, cell))
        sentences = [" ".join(part.split()) for part in parts if re.search(r"\w", part)]
        scheme = [
            item.text.lstrip("… ")
            for item in from_scheme(assignment, cell).items
            if item.points > 0
        ]
        self.points = sentences or [f"{text[:1].upper()}{text[1:].rstrip('.')}." for text in scheme]

    def draw(self, ability: float, random: Random) -> str:
        """Empty for an answer that is left out."""
        skill = 1 / (1 + math.exp(-0.9 - ability))
        if random.random() < 0.15 * (1 - skill):
            return ""
        if random.random() < 0.25:  # Friends who worked together differ in a word or two.
            shared = self._written(0.7, Random(f"{self.key} {random.randrange(COMMON_WORDINGS)}"))
            return f"{_exchanged(shared, SYNONYMS, 0.1, random)}\n\n{LABEL}"
        return f"{self._written(skill, random)}\n\n{LABEL}"

    def _written(self, skill: float, random: Random) -> str:
        sentences = []
        for point in self.points:
            if random.random() > skill + 0.1:
                continue
            if random.random() > skill:
                point = (
                    CLAUSE_END.split(point)[0].rstrip(".") + "."
                )  # The claim without its reason.
            if random.random() < 0.6 * (1 - skill):
                point = _untrue(point, random)
            sentences.append(_exchanged(point, SYNONYMS, 0.5, random))
        if sentences and re.match(r"[A-Z][a-z]* ", sentences[0]) and random.random() < 0.4:
            sentences[0] = f"{random.choice(OPENINGS)} {sentences[0][0].lower()}{sentences[0][1:]}"
        padding = (not sentences) + (random.random() > skill)
        return " ".join([*sentences, *random.sample(PADDING, padding)])


def _untrue(sentence: str, random: Random) -> str:
    def other_number(match: re.Match[str]) -> str:
        return str(int(match[0]) + random.choice((1, 2, 5)))

    for changed in (
        _exchanged(sentence, OPPOSITES, 1, random),
        re.sub(r"(?<![\w.])\d+\b(?!\.\d)", other_number, sentence, count=1),
        re.sub(r" not\b", "", sentence, count=1),
    ):
        if changed != sentence:
            return changed
    return re.sub(r"\b(is|are|was|were|does|will|should)\b", r"\1 not", sentence, count=1)


def _exchanged(text: str, pairs: str, share: float, random: Random) -> str:
    """With that share of the listed words changed for their partners, outside code and formulas."""
    listed = [pair.split("/") for pair in pairs.split(", ")]
    partners = {a: b for pair in listed for a, b in (pair, pair[::-1])}
    words = re.compile(rf"\b({'|'.join(partners)})\b")

    def exchange(match: re.Match[str]) -> str:
        return partners[match[0]] if random.random() < share else match[0]

    parts = VERBATIM.split(text)
    return "".join(part if n % 2 else words.sub(exchange, part) for n, part in enumerate(parts))
