"""Who an ILIAS folder `Last_First_login_4711` is, though ILIAS reduces names to ASCII."""

import re
from collections.abc import Sequence
from html.entities import codepoint2name

from grader.course.roster.identity import VALID_ID, Person

UMLAUTS = str.maketrans(
    dict(zip("ÄÖÜäöüß", ("Ae", "Oe", "Ue", "ae", "oe", "ue", "ss"), strict=True))
)


class IliasNames:
    def __init__(self, known: Sequence[Person]) -> None:
        self.logins = {person.id.casefold() for person in known}
        self.spellings: dict[str, set[tuple[str, str]]] = {}
        for each in known:
            spelling = _reduced(f"{each.last_name}_{each.first_name}")
            self.spellings.setdefault(spelling, set()).add((each.first_name, each.last_name))

    def person(self, stem: str, number: str) -> Person:
        """Names and logins can both hold underscores. The roster settles which is which."""
        cuts = [(stem[: at.start()], stem[at.end() :]) for at in re.finditer("_(?=[^_])", stem)]
        cuts = [(name, login) for name, login in cuts if "_" in name] or [(stem, "")]
        listed = [cut for cut in cuts if cut[1].casefold() in self.logins]
        named = [cut for cut in cuts if _reduced(cut[0]) in self.spellings]
        has_lost_letters = "__" in stem
        name, login = (
            [cut for cut in listed if cut in named] or listed or named or cuts[-has_lost_letters:]
        )[0]
        first = last = ""
        if len(fitting := self.spellings.get(_reduced(name), set())) == 1:
            ((first, last),) = fitting
        elif "__" not in name and not fitting:
            last, _, first = name.partition("_")
        return Person(login if VALID_ID.fullmatch(login) else "", first, last, lms_user_id=number)


def _reduced(text: str) -> str:
    """A letter becomes the first of its HTML entity, or else an underscore for each byte."""
    letters = (
        char
        if char.isascii()
        else codepoint2name.get(ord(char), "")[:1] or "_" * len(char.encode())
        for char in text.translate(UMLAUTS)
    )
    return re.sub(r"[^a-z0-9]", "_", "".join(letters).lower())
