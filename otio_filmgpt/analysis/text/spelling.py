"""Words as bare letters, so that what was written can be compared with what was heard."""

import re
import unicodedata
from functools import cache, lru_cache

from unicode_rbnf import FormatPurpose, RbnfEngine

_COMMON = (
    "a about all also am an and any are as at be been but by can could did do does for from had has have "
    "he her his how i if in is it its just know like me my no not of on or our really say says she so "
    "some talk talks that the their them then there they this to us very was we well were what when where "
    "which who why will with would yeah yes you your "
)
COMMON = frozenset(_COMMON.split())  # English words that say nothing of a subject
NUMBER_WORDS = (  # a pattern for those of English
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\\w+teen|twenty|thirty|forty|fifty|sixty|"
    "seventy|eighty|ninety|hundred|thousand|million"
)
_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15})(st\b|nd\b|rd\b|th\b)?")
_YEARS = range(1100, 2100)
# In English, what is written in several ways and said in one. A pattern sees lower case.
_ENGLISH = (
    (r"\$([\d,.]*\d)", r"\1 dollars"),
    (r"£([\d,.]*\d)", r"\1 pounds"),
    (r"€([\d,.]*\d)", r"\1 euros"),
    (r"(?<=\d)[:.]00\b", ""),
    (r"(?<=\d)\.(?=\d)", " point "),
    (r"%", " percent"),
    (r"&", " and "),
    (r"\bdr\b", "doctor"),
    (r"\bmr\b", "mister"),
    (r"\bok\b", "okay"),
    (r"\bcan't\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b", " not"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"\bi'm\b", "i am"),
    (r"\b(it|that|there|here|what|where|who|he|she)'s\b", r"\1 is"),
    (r"\blet's\b", "let us"),
    (r"\bgonna\b", "going to"),
    (r"\bwanna\b", "want to"),
)


@lru_cache(maxsize=1 << 16)
def spelled(text: str, language: str | None) -> str:
    """In lower case, with numbers in words, and with no accents or punctuation. Spaces part the words."""
    language = language or "en"
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    for written, said in _ENGLISH if language == "en" else ():
        text = re.sub(written, said, text)
    text = _NUMBER.sub(lambda number: f" {_in_words(number, language)} ", text)
    kept = (c for c in unicodedata.normalize("NFKD", text) if c != "'" and not unicodedata.combining(c))
    return " ".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in kept).split())


def letters(text: str, language: str | None) -> str:
    """Without spaces, since a listener cannot tell "a round" from "around" and some languages have none."""
    return spelled(text, language).replace(" ", "")


def _in_words(number: re.Match[str], language: str) -> str:
    if (engine := _engine(language)) is None:
        return number[1]
    value = int(number[1].replace(",", ""))
    is_year = "," not in number[1] and value in _YEARS
    purpose = (
        FormatPurpose.ORDINAL if number[2] else FormatPurpose.YEAR if is_year else FormatPurpose.CARDINAL
    )
    try:
        return engine.format_number(value, purpose).text.casefold().replace("\xad", "")
    except ValueError:  # the language has no rules for this kind of number
        return number[1]


@cache
def _engine(language: str) -> RbnfEngine | None:
    return RbnfEngine.for_language(language) if language in RbnfEngine.get_supported_languages() else None
