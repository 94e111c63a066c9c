from lmnn_core.solvers.solution import Status


def test_each_status_has_words_of_its_own():
    assert len({status.label for status in Status}) == len(Status)
    assert len({status.explanation for status in Status}) == len(Status)


def test_a_metric_without_a_certificate_is_not_unfinished():
    assert {status for status in Status if status.is_unfinished} == {"stalled", "time_limit", "cancelled"}
