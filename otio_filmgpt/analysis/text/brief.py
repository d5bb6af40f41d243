"""A brief as a plan, without a language model: its sentences and clauses, in order."""

import re
from dataclasses import dataclass

_ORDER = r"(?:start|begin|open|end|finish|close|cut|move|go|continue)(?:s|ing)? (?:with|on(?: to)?|to)\b"
_NEGATION = r"(?:no|not|without|avoid(?:ing)?|never|do not|don['\u2019]t|nothing (?:of|with))\b"
_SENTENCE_END = re.compile(r"[.!?]+(?:\s|$)|[;\n\u2192]|-+>")
_JOINT = re.compile(
    r"\b(?:then|followed by|after that|afterwards|finally|lastly|(?:intercut|interleaved|alternating) with)\b"
    rf"|\b(?:and|before) (?={_ORDER})|\b(?:(?:but|and|with) (?={_NEGATION})|(?=without\b))",
    re.IGNORECASE,
)
_LEAD = re.compile(
    rf"(?:[-*\u2022:]|\d+[.)]|(?:and|but|or|first(?:ly)?(?! aid)|second(?:ly)?|third(?:ly)?|"
    rf"next(?! to)|last|please|i want|i need|we see|use|show(?:ing)?(?: me| us)?|some)\b|{_ORDER}|"
    r"(?:an? |the )?(?:b-?roll|shots?|footage|cutaways?|clips?|images?) of\b|\s)+",
    re.IGNORECASE,
)
# A comma after one of these is inside a phrase, as in "a small, red car".
_ADJECTIVE = re.compile(
    r"(?:^|\s)(?:big|small|large|little|tiny|huge|tall|long|short|wide|narrow|tight|old|young|new|bright|dark|slow|"
    r"fast|busy|quiet|calm|empty|warm|cold|hot|wet|dry|soft|sunny|misty|rusty|dusty|shiny|fresh|beautiful|"
    r"black|white|red|green|blue|yellow|brown|grey|gray|\w+ful|\w+ous)$",
    re.IGNORECASE,
)
_FACES = re.compile(
    r"\b(?:talking|talks|interview\w*|speak\w*|presenter|vlog\w*|"
    r"portraits?|faces?|headshots?|reactions?|to camera)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ShotList:
    visuals: list[str]  # in the order that they should be seen
    avoid: list[str]


def read_brief(brief: str) -> ShotList:
    plan = ShotList([], [])
    for sentence in _SENTENCE_END.split(brief):
        for part in _JOINT.split(sentence):
            is_unwanted = False  # "no cars, buses or trains" rules out all three
            for clause in map(_bare, _listed(part)):
                if negation := re.match(_NEGATION, clause, re.IGNORECASE):
                    is_unwanted, clause = True, clause[negation.end() :]
                phrases = map(_bare, re.split(r"\bn?or\b", clause) if is_unwanted else [clause])
                (plan.avoid if is_unwanted else plan.visuals).extend(
                    phrase for phrase in phrases if any(letter.isalpha() for letter in phrase)
                )
    return plan


def asks_for_a_face(words: str) -> bool:
    return bool(_FACES.search(words))


def _listed(part: str) -> list[str]:
    """The items of "a, b and c". With no comma, an "and" joins what one picture shows."""
    items: list[str] = []
    for piece in filter(_bare, re.split(r",(?!\d)", part)):
        if items and _ADJECTIVE.search(items[-1]) and not re.match(r"\s*(?:an?|the|and)\b", piece):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    if len(items) > 1 and not items[-1].lstrip().startswith("and "):
        items[-1:] = items[-1].split(" and ", 1)
    return items


def _bare(clause: str) -> str:
    """The clause without words such as "first" or "a shot of", which do not describe the picture."""
    lead = _LEAD.match(clause)
    return re.sub(
        r"(?:^| )(?:and|first|last|next)$", "", " ".join(clause[lead.end() if lead else 0 :].split())
    )
