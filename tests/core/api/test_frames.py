import pickle
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import estimator_checks

from lmnn_core import LMNNClassifierCV, LMNNRegressorCV, fit_file, load_model

PATIENT = {"time_limit": 600, "n_jobs": 1}  # the limit must outlast any compiling


def plants(rows=60, seed=0):
    """Only the soil says whether a plant thrives, but for a few that wilt anywhere."""
    random = np.random.default_rng(seed)
    soil = random.choice(["clay", "loam", "sand"], rows)
    frame = pd.DataFrame(
        {
            "height": random.normal(size=rows).round(3),
            "soil": soil,
            "leaves": pd.array(random.integers(1, 9, rows), "Int64"),
            "dose": pd.Categorical(random.choice([0.5, 1.0, 2.0], rows)),
            "watered": random.random(rows) < 0.5,
        }
    )
    frame.loc[[3, 7], "height"] = frame.loc[5, "leaves"] = frame.loc[9, "dose"] = None
    thrives = (soil == "loam") & (np.arange(rows) % 6 > 0)
    return frame, pd.Series(np.where(thrives, "thrives", "wilts"), name="fate")


def test_a_frame_is_fitted_as_its_file_is(tmp_path):
    (frame, fate), (new, _) = plants(), plants(seed=1)
    table = frame.assign(fate=fate).set_axis([f"plant {n}" for n in range(60)])
    table.to_csv(tmp_path / "plants.csv")
    options = {"preset": "paper", "label": "fate", "n_jobs": 1}
    of_file = fit_file(tmp_path / "plants.csv", roles={"dose": "category"}, **options)
    of_frame = fit_file(table, **options)
    table.iloc[:, 0] = 0.0
    assert of_frame.objective_ == pytest.approx(of_file.objective_)
    of_frame.save(tmp_path / "run.lmnn")
    with pytest.warns(UserWarning, match="4 cells are missing"):
        answers = [each.transform(new) for each in (of_file, of_frame, load_model(tmp_path / "run.lmnn"))]
    assert np.allclose(answers, answers[0])


def test_an_empty_frame_is_refused():
    with pytest.raises(ValueError, match="no rows"):
        fit_file(pd.DataFrame({"a": [], "b": []}))


@pytest.fixture(scope="module")
def classifier():
    return LMNNClassifierCV("linear", **PATIENT).fit(*plants())


def test_the_classifier_takes_categories_and_gaps(classifier):
    new, fate = plants(seed=1)
    assert classifier.score(new, fate) > 0.85  # guessing gets 0.7
    points = classifier.transform(new)
    assert np.array_equal(pickle.loads(pickle.dumps(classifier)).transform(new), points)
    assert np.allclose(classifier.transform(new.iloc[[3]]), points[3])
    apart = np.linalg.norm(points[0] - points[3])
    assert classifier.get_metric()(new.iloc[0], new.iloc[3]) == pytest.approx(apart)
    assert classifier.pair_distance([new.to_numpy()[[0, 3]]]) == pytest.approx([apart])


def test_the_columns_keep_their_names(classifier):
    new = plants(seed=1)[0].dropna()
    assert classifier.feature_names_in_.tolist() == list(new)
    assert np.array_equal(classifier.model_.transform(new.iloc[:, ::-1]), classifier.transform(new))
    with pytest.raises(ValueError, match="soil"):
        classifier.predict(new.drop(columns="soil"))
    with pytest.warns(UserWarning, match="'soil'.*'peat'"):
        classifier.predict(new.assign(soil="peat"))


def test_the_regressor_takes_them_too_and_leaves_out_ids():
    (frame, _), (new, _) = plants(), plants(seed=1)
    names = [f"plant {n}" for n in range(60)]
    crop, new_crop = 10.0 * (frame.soil == "loam") + np.arange(60) / 60, 10.0 * (new.soil == "loam")
    with pytest.warns(UserWarning, match="not fitted: 'tag'"):
        model = LMNNRegressorCV("linear", **PATIENT).fit(frame.assign(tag=names), crop)
    assert model.score(new.assign(tag="other"), new_crop) > 0.9
    assert model.predict_interval(new.assign(tag="other")).shape == (60, 2)


@pytest.mark.filterwarnings("ignore::UserWarning")  # the checks use tiny and singular tables
@pytest.mark.parametrize("check", ["n_features_in_after_fitting", "fit2d_predict1d", "estimators_unfitted"])
def test_the_classifier_refuses_rows_as_scikit_learn_expects(check):
    estimator = LMNNClassifierCV("linear", tol=0.05, **PATIENT)
    getattr(estimator_checks, f"check_{check}")("LMNNClassifierCV", estimator)


def test_in_a_notebook_the_users_text_stays_text():
    frame, fate = plants()
    table = frame.rename(columns={"soil": "<b>soil"}).assign(**{"<i>fate & co": fate})
    model = fit_file(table, preset="paper", label="<i>fate & co", n_jobs=1)
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(model._repr_html_())
    assert tags == {"table", "tr", "th", "td"}
    assert {"<i>fate & co", model.verdict_} <= set(texts)
    assert any("<b>soil" in text for text in texts)
