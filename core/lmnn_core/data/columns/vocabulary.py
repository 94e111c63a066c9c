"""What column names and row titles usually mean. All in lower case."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CLASS_NAMES = _words("class classes label labels target targets gnd klasse classe clase")
CLASS_WORDS = CLASS_NAMES | _words(
    "species diagnosis outcome variety cultivar classification survived churn exited attrition fraud spam "
    "digit letter genus taxon phenotype subtype disease response espèce especie"
)
MAYBE_CLASS_WORDS = _words(
    "type category group status grade quality result condition kind cluster activity genre treatment decision"
)
# Above yes and no, these name what is to be foreseen.
EVENT_WORDS = _words(
    "failure failed fault faulty defect defective default defaulted death died dead mortality relapse "
    "recurrence cancer malignant anomaly"
)
# These describe a row but are seldom what is to be told apart.
TRAIT_WORDS = _words("sex gender age year month day count batch replicate rep fold")
ID_WORDS = _words("id ids uid uuid guid idx rowid rownames rowname unnamed zip zipcode postcode")
# These name an id only above values that don't repeat.
MAYBE_ID_WORDS = _words("index no nr num number code key serial row record sample case obs specimen instance")
GROUP_WORDS = _words("subject patient participant speaker donor individual volunteer")
NOTE_WORDS = _words(
    "name names note notes comment comments remark remarks description file filename path url"
)
DATE_WORDS = _words("date datetime timestamp datum")

TRAINING_WORDS = _words("train training val valid validation dev")
TEST_WORDS = _words("test testing")
SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|avg|median|min(imum)?|max(imum)?|count"
    r"|sd|sem|std|st(d|andard)?\.? ?dev(iation)?)[.:]?",
    re.IGNORECASE,
)


def words_of(name: str) -> list[str]:
    """'PassengerId' and 'passenger_id' give the same two words."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
