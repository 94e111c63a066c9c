"""The words that differ between classes and a number."""


class ClassWords:
    noun = "class"  # what a row has
    nouns = "classes"  # of a named column
    distinct = "classes"  # of which a fit needs two
    answers = "classes"  # what a model gives
    kind = "class"  # what rows share that a metric draws together
    label = "label"  # what may be doubtful
    predicted = "Taken for"
    guess = "Vote"  # the same as a noun
    vote = "vote"  # what the nearest rows make of their outcomes
    error = "share of rows that get the wrong class"
    merit = "probability"  # what is lost without an important column
    model = "classifier"
    guessing = "always naming the commonest class"
    risk = "may be of no known class"  # of an unfamiliar row
    errs, error_is, wrong = "gets {} wrong", "{} is wrong", " wrong"  # around and after an error's figure


class NumberWords:
    noun = "outcome"
    nouns = "values"
    distinct = "values of the outcome"
    answers = "numbers"
    kind = "range"
    label = "value"
    predicted = guess = "Predicted"
    vote = "mean"
    error = "root mean square error"
    merit = "R²"
    model = "model"
    guessing = "the mean"
    risk = "may be predicted badly"
    errs, error_is, wrong = "is off by {}", "the error is {}", ""


Words = ClassWords | NumberWords
