"""Find a student by a file's name or a TA's words: an id, an address, a number or a name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from grader.course.roster.identity import Person, fold, run_together

FILLER = (
    r"final|copy|kopie|v\d+|untitled\d*|submissions?|submitted|abgaben?|solution|l(?:ö|oe)sung"
    r"|(?:hw|homework|assignment|exercise|blatt|aufgabe|(?:ü|ue)bung)[ _-]?\d{0,2}"
)


class Directory:
    def __init__(self, people: Iterable[Person], numbers: Mapping[str, str] | None = None) -> None:
        """`numbers` holds matriculation numbers, by id."""
        self._people = {person.id: person for person in people}
        self._by_key: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for student, person in self._people.items():
            number = (numbers or {}).get(student, "")
            for key in (student, person.email, person.email.partition("@")[0], number):
                self._by_key[" ".join(fold(key))].add(student)
            for name in person.spellings:
                self._by_name[name].add(student)

    def named(self, name: str) -> list[Person]:
        """Those with this name, in either order and however it is spaced."""
        return self._sorted(self._by_name.get(run_together(name) or "-", ()))

    def find(self, label: str) -> list[Person]:
        """Those whom the whole of `label` fits."""
        words = fold(label)
        if not words:
            return []
        if label in self._people:
            return [self._people[label]]
        # An id that was made from a name says no more than the name, which may be shared.
        if len(namesakes := self.named(label)) > 1:
            return namesakes
        return (
            self._sorted(self._by_key.get(" ".join(words), ()))
            or namesakes
            or self._by_key_and_name(words)
        )

    def _by_key_and_name(self, words: list[str]) -> list[Person]:
        """As in "Example_Alex_1234567"."""
        return self._sorted(
            student
            for word in words
            for student in self._by_key.get(word, ())
            if set(words) <= {word, *fold(self._people[student].name)}
        )

    def _sorted(self, students: Iterable[str]) -> list[Person]:
        return [self._people[student] for student in sorted(set(students))]


def label_pattern(titles: Iterable[str]) -> re.Pattern[str]:
    """What in a file's name is not the student's: `titles` of the assignment, and filler."""
    spellings = ("[ _.-]?".join(re.findall(r"[^\W\d_]+|\d+", title)) for title in titles)
    words = "|".join([*sorted(filter(None, spellings), key=len, reverse=True), FILLER])
    return re.compile(rf"(?<![^\W_])(?:{words})(?![^\W_])|\(\d+\)", re.IGNORECASE)
