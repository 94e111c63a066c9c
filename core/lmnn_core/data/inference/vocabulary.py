"""What column names and row titles usually mean. All in lower case."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CLASS_NAMES = _words("class classes label labels target targets gnd klasse classe clase")
CLASS_WORDS = CLASS_NAMES | _words(
    "species diagnosis outcome variety cultivar classification survived churn exited attrition fraud spam "
    "digit letter genus taxon phenotype subtype disease response espèce especie"
)
OUTCOME_WORDS = _words("target targets outcome response")  # which may also name a number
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
REPLICATE_WORDS = _words("replicate replicates rep repl replication replikat")
BATCH_WORDS = _words("site batch centre center hospital lab laboratory plate cohort instrument scanner lot")
NOTE_WORDS = _words(
    "name names note notes comment comments remark remarks description file filename path url"
)
DATE_WORDS = _words("date datetime timestamp datum")
SAMPLE_WORDS = ID_WORDS | GROUP_WORDS | _words("sample specimen replicate run file filename")
# In a table with a line for each measurement, these head what was measured, and its value.
KEY_NAMES = _words("name key parameter measure marker element assay test taxon")
VALUE_WORDS = _words(
    "value values area intensity abundance concentration conc count counts expression result reading "
    "absorbance reflectance signal amount"
)
_FEATURE_WORDS = _words(
    "gene genes geneid probe probes probeset transcript protein peptide metabolite metabolites compound "
    "lipid analyte feature features variable variables otu asv wavelength wavelengths wavenumber wavenumbers "
    "raman nm ppm mz ensembl symbol"
)
_TRAITS_OF_FEATURES = _words("rt retention mass length start end position entrez chr chromosome mzmed rtmed")
_UNITS = _words(
    "m cm mm km nm um g kg mg ug ng lb l ml dl s ms sec min h d y yr years days hz khz v mv pa kpa mpa mmhg "
    "bpm ppm ppb mol mmol kcal kj au count counts ratio index score numeric number float int integer real"
)

TRAINING_WORDS = _words("train training val valid validation dev")
TEST_WORDS = _words("test testing")
SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|avg|median|min(imum)?|max(imum)?|count"
    r"|sd|sem|std|st(d|andard)?\.? ?dev(iation)?)[.:]?",
    re.IGNORECASE,
)


def words_of(name: str) -> list[str]:
    """Splits a name into words, so that 'PassengerId' and 'passenger_id' give the same two."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_called_class(name: str) -> bool:
    """Whether the whole name surely means the class."""
    return name.strip().lower() in CLASS_WORDS | {"group", "groups", "condition", "y"}


def names_class(name: str) -> bool:
    """Whether any word of a name could mean the class."""
    words = {word.removesuffix("s") for word in words_of(name)} | set(words_of(name))
    return len(words) <= 8 and not words.isdisjoint(CLASS_WORDS | MAYBE_CLASS_WORDS | {"factor", "factors"})


def is_telling(name: str) -> bool:
    """Whether a name suggests a class, an id or a date. The gene ID2 does not."""
    ids = ID_WORDS | MAYBE_ID_WORDS | GROUP_WORDS | DATE_WORDS
    return not re.search(r"\d", name) and (not ids.isdisjoint(words_of(name)) or names_class(name))


def names_features(title: str) -> bool:
    """Whether a title such as 'Gene symbol' or 'Wavelength (nm)' heads the names of features."""
    words = set(words_of(re.sub(r"\.[a-z]+[A-Z]{2,}\b", "", title)))  # the suffix in run.mzML names a file
    return bool(words & _FEATURE_WORDS or words in ({"m", "z"}, {"id", "ref"})) and not re.search(
        r"\d$", title
    )


def describes_features(title: str) -> bool:
    """Whether a title heads the features' names or traits, such as a retention time."""
    words = set(words_of(title))
    is_trait = bool(words & (_TRAITS_OF_FEATURES | {"id"})) or {"m", "z"} <= words
    return (is_trait or names_features(title)) and not re.search(r"\d", title.partition("(")[0])


def is_unit(cell: str) -> bool:
    return (
        cell.lower() in _UNITS or re.search(r"^[(\[].*[)\]]$|[%°µμ²³^]|^\w{1,5}/\w{1,4}$", cell) is not None
    )
