"""Who is who: one id for a student, whichever list or LMS names them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

# An id names a folder, and nbgrader's exchange gives + and * a meaning.
VALID_ID = re.compile(r"\w[\w.@-]{0,99}")
SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "o", "ł": "l", "đ": "d"})
SPELLED_OUT[0x131] = "i"  # Turkish has one without a dot.


@dataclass(frozen=True)
class Person:
    id: str = ""
    """Empty until the person is enrolled, unless the source gives a login."""
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()

    @property
    def name_key(self) -> str:
        return " ".join(sorted(fold(self.name)))

    @property
    def spellings(self) -> set[str]:
        """The name without its spaces, in both orders, as files are called."""
        first, last = run_together(self.first_name), run_together(self.last_name)
        return {first + last, last + first} - {""}

    def may_be_called_like(self, other: "Person") -> bool:
        """False only for names with no word in common: lists shorten and lengthen names.

        Names in different scripts cannot be compared.
        """
        ours, theirs = set(fold(self.name)), set(fold(other.name))
        is_alike = bool(ours & theirs or self.spellings & other.spellings)
        return is_alike or _scripts(self.name).isdisjoint(_scripts(other.name))

    def contradicts(self, other: "Person") -> bool:
        """Whether what is known of both shows them to be two people."""
        return _differ(self, other, "email", "lms_user_id", "name_key")

    def __str__(self) -> str:
        label = self.id or self.email
        return f"{label} ({self.name})" if label and self.name else label or self.name


def fold(text: str) -> list[str]:
    """The words of `text`, without the case, accents and punctuation that sources differ in."""
    spelled = unicodedata.normalize("NFKC", text).casefold().translate(SPELLED_OUT)
    letters = unicodedata.normalize("NFKD", spelled)
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f'’]", "", letters))
    if plain.isascii():
        return re.findall(r"[^\W_]+", plain)
    # In the scripts of India and South-East Asia vowels are marks, which \w leaves out.
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain).split()


def id_from_name(name: str) -> str:
    return "-".join(re.findall(r"\w+", " ".join(fold(name))))


def _scripts(text: str) -> set[str]:
    return {unicodedata.name(char, "").partition(" ")[0] for char in text if char.isalpha()}


def run_together(text: str) -> str:
    return "".join(fold(text))


def split_name(name: str) -> tuple[str, str]:
    """First and last name, from "Alex Example" or "Example, Alex"."""
    last, comma, first = name.partition(",")
    if not comma:
        first, _, last = name.rpartition(" ")
    return first.strip(), last.strip()


def natural_ids(person: Person) -> list[str]:
    """The ids that a person without a login may get, best first."""
    email = person.email.lower()
    options = (email.partition("@")[0], email, id_from_name(person.name)[:80])
    return [option for option in options if VALID_ID.fullmatch(option)]


class Register:
    """The enrolled students, with the means to recognise them in a list or by a label."""

    def __init__(self, enrolled: Iterable[Person]) -> None:
        self.people: dict[str, Person] = {}
        self._ids: dict[tuple[str, str], set[str]] = defaultdict(set)
        for person in enrolled:
            self._keep(person)

    def find(self, people: Sequence[Person]) -> list[list[Person]]:
        """For each of a list of different people, the students that they may be.

        A name counts only for students whom nobody else on the list is known to be. Several
        candidates mean that it cannot be told.
        """
        certain = [self._by_key(person) for person in people]
        taken = {found[0].id for found in certain if len(found) == 1}
        unsure = Counter(p.name_key for p, found in zip(people, certain, strict=True) if not found)
        return [
            found or self._by_name(person, taken, unsure[person.name_key])
            for person, found in zip(people, certain, strict=True)
        ]

    def labelled(self, label: str) -> list[Person]:
        """Those whom all of a file's name or a TA's words fit: an id, address, number or name."""
        words = fold(label)
        if words and label in self.people:
            return [self.people[label]]
        # An id that was made from a name says no more than the name, which may be shared.
        if len(namesakes := self.named(label)) > 1:
            return namesakes
        key_and_name = {  # As in "Example_Alex_1234567".
            student.id: student
            for word in words
            for student in self._having("words", word)
            if set(words) <= {word, *fold(student.name)}
        }
        return (
            self._having("words", " ".join(words))
            or namesakes
            or [key_and_name[student] for student in sorted(key_and_name)]
        )

    def named(self, name: str) -> list[Person]:
        """Those with this name, in either order and however it is spaced."""
        return self._having("spelling", run_together(name))

    def add_label(self, student: str, label: str) -> None:
        """Let `labelled` find the student by this too, such as a matriculation number."""
        self._ids["words", " ".join(fold(label)).casefold()].add(student)

    def admit(self, people: Sequence[Person]) -> list[Person | None]:
        """Each person as enrolled, with what is new about them. None where it cannot be told."""
        admitted: list[Person | None] = []
        for person, found in zip(people, self.find(people), strict=True):
            if len(found) == 1:
                admitted.append(self.update(found[0].id, person))
            elif found and not (person.id or person.email or person.lms_user_id):
                admitted.append(None)
            else:
                admitted.append(self.add(person))
        return admitted

    def add(self, person: Person) -> Person:
        """Enrol someone who is known to be new."""
        options = [person.id] if person.id else natural_ids(person) or ["student"]
        free = next(option for option in _numbered(options) if not self._having("id", option))
        return self._keep(replace(person, id=free))

    def update(self, student: str, news: Person) -> Person:
        """Fill in what was not known. The id never changes."""
        known = self.people.get(student, Person(student))
        named = known if known.name else news
        email = known.email or ("" if self._having("email", news.email) else news.email)
        lms_user_id = known.lms_user_id or news.lms_user_id
        return self._keep(Person(student, named.first_name, named.last_name, email, lms_user_id))

    def _keep(self, person: Person) -> Person:
        self.people[person.id] = person
        name = ("name", person.name_key) if person.name else ("label", run_together(person.id))
        for kind, value in (*_keys(person), name, *(("spelling", s) for s in person.spellings)):
            self._ids[kind, value.casefold()].add(person.id)
        for label in (person.id, person.email, person.email.partition("@")[0]):
            self.add_label(person.id, label)
        return person

    def _having(self, kind: str, value: str) -> list[Person]:
        ids = self._ids.get((kind, value.casefold()), ()) if value else ()
        return [self.people[student] for student in sorted(ids)]

    def _by_key(self, person: Person) -> list[Person]:
        for kind, value in _keys(person):
            found = [s for s in self._having(kind, value) if not _differ(person, s, "lms_user_id")]
            if kind == "id":
                # Two lists can number their rows alike, or one's login be another's address.
                found = [s for s in found if s.may_be_called_like(person)]
                found = [s for s in found if s.id == value] or found
            if len(found) == 1:
                return found
        # Students who came through the exchange are known by their login alone.
        address = person.email.partition("@")[0]
        logins = (*self._having("id", person.email), *self._having("id", address))
        return [student for student in logins if not student.name and not student.email][:1]

    def _by_name(self, person: Person, taken: set[str], rivals: int) -> list[Person]:
        named = self._having("name", person.name_key)
        # Two logins are two people, unless one of them is only an id that was made up here.
        found = [s for s in named if not person.id or s.id in natural_ids(s)]
        found += [s for name in person.spellings for s in self._having("label", name) if not s.name]
        found = [s for s in found if s.id not in taken and not s.contradicts(person)]
        return found * min(rivals, 2)


def _keys(person: Person) -> tuple[tuple[str, str], ...]:
    return ("lms", person.lms_user_id), ("id", person.id), ("email", person.email)


def _differ(one: Person, other: Person, *fields: str) -> bool:
    pairs = ((getattr(one, field), getattr(other, field)) for field in fields)
    return any(a and b and a.casefold() != b.casefold() for a, b in pairs)


def _numbered(options: list[str]) -> Iterator[str]:
    yield from options
    yield from (f"{options[0]}-{number}" for number in count(2))
