import pytest

WEATHER = "states = ['sun', 'rain']\nmatrix = '[0.8 0.2; 0.3 0.7]'"
THIRDS = "matrix = '[1/3 2/3; 1/8 7/8]'"
RUIN = "matrix = '[1 0 0 0; 1-p 0 p 0; 0 1-p 0 p; 0 0 0 1]'\nparameters = ['0 <= p <= 1']"
SPLIT = "matrix = '[.5 .25 .25; 0 1 0; 0 0 1]'"
ROTATION = "matrix = '[0 p 1-p; 1-p 0 p; p 1-p 0]'\nconvention = 'rows'"
UNSEEN = "kind = 'counts'\nsequences = ['a b a c']"
THIRD, EIGHTH = "ask = 'P(X1 = 0 | X0 = 0)'", "ask = 'P(X1 = 0 | X0 = 1)'"
WIN = "ask = 'hitting_probability'\ntargets = [3]\nstart = 1"


@pytest.mark.parametrize(
    ("model", "question", "right", "wrong"),
    [
        (THIRDS, THIRD, ["'2/6'", "'.33'", "'33%'", "0.3", "3.3e-1"], ["'333/1001'", "0.30", "'0.33*1'", "0"]),
        (THIRDS, EIGHTH, ["0.12", "0.13", "'12.5%'"], ["0.11", "0.124", "'inf'", "'does not exist'"]),
        (THIRDS, f"{THIRD}\ntolerance = 1e-2", ["0.33", "'333/1001'"], ["0.3", "0.329"]),
        (
            WEATHER,
            "ask = 'stationary_distribution'",
            ["'(.6, .4)'", "'[3/5; 2/5]'", "['?', 0.4]", "{ rain = 0.4 }", "[[0.6], [0.4]]"],
            ["[0.4, 0.6]", "[3, 2]", "[0.6]", "[0.6, 0.3, 0.1]", "0.6", "{ rain = 0.6 }"],
        ),
        (WEATHER, "ask = 'transition_matrix'", ["'[.8 .2; ? ?]'", "{ sun = { rain = 0.2 } }"], ["'[.8 .3; .2 .7]'"]),
        (SPLIT, "ask = 'hitting_time'\ntargets = [1]", ["[inf, 0, '∞']"], ["[2, 0, inf]", "[inf, inf, inf]"]),
        (SPLIT, "ask = 'stationary_distribution'", ["'does not exist'"], ["[0, 1, 0]", "'undetermined'"]),
        (SPLIT, "ask = 'stationary_distributions'", ["'[0 0 1; 0 1 0]'", "'[0 ? ?; 0 1 0]'"], ["'[0 1 0; 0 1 0]'"]),
        (SPLIT, "ask = 'absorbing_states'", ["[2, 1]", "'{1, 2}'"], ["[1]", "[0, 1, 2]", "[]"]),
        (SPLIT, "ask = 'recurrent_classes'", ["[[2], [1]]", "'{1}, {2}'"], ["[1, 2]", "[[1], [1], [2]]", "[[1]]"]),
        (SPLIT, "ask = 'is_absorbing'", ["true", "'Yes'"], ["false"]),
        (RUIN, WIN, ["'p^2/(1-p+p^2)'", "'(1-(1-p)/p)/(1-((1-p)/p)^3)'"], ["'p^2'", "'1/3'", "0.33"]),
        (RUIN, f"{WIN}\nat = {{ p = '1/2' }}", ["'1/3'", "0.33", "'2p/3'"], ["'p'"]),
        (RUIN, "ask = 'communicating_classes'", [], ["'{0}, {1, 2}, {3}'", "'does not exist'"]),
        (ROTATION, "ask = 'is_reversible'", [], ["true", "false"]),
        (ROTATION, "ask = 'is_reversible'\nat = { p = 0.5 }", ["true"], ["false"]),
        (UNSEEN, "ask = 'return_time'\nstate = 'a'", ["'undetermined'"], ["2", "'inf'"]),
        (UNSEEN, "ask = 'estimate'", [], ["'[0 .5 .5; 1 0 0; 0 0 0]'"]),
        (f"{UNSEEN}\nrows = {{ c = 'a' }}", "ask = 'return_time'\nstate = 'a'", ["2"], ["'undetermined'"]),
        ("matrix = '[.5 .49; 0 1]'", "ask = 'is_stochastic'", ["false"], ["true"]),
    ],
)
def test_what_holds_and_what_fails(judged, model, question, right, wrong):
    statuses = {answer: judged(model, f"{question}\nanswer = {answer}")["status"] for answer in right + wrong}
    assert statuses == dict.fromkeys(right, "holds") | dict.fromkeys(wrong, "fails")


def test_exceptions_list_poles_and_changes_of_the_graph(judged):
    report = judged(RUIN, f"{WIN}\nanswer = '(1-(1-p)/p)/(1-((1-p)/p)^3)'")
    assert sorted(report["exceptions"]) == ["p = 0", "p = 1", "p = 1/2"]


def test_absence_has_exceptions_too(judged):
    model = "matrix = '[1-p p; .5 .5]'\nparameters = ['0 <= p < 1']"
    assert judged(model, "ask = 'fundamental_matrix'\nanswer = 'does not exist'")["exceptions"] == ["p = 0"]


def test_a_file_can_stand_for_a_matrix_and_its_labels_count(judged, tmp_path):
    (tmp_path / "m.csv").write_text(",rain,sun\nrain,.7,.3\nsun,.2,.8")
    file = "{ file = 'm.csv' }"
    assert judged(f"matrix = {file}", "ask = 'return_time'\nstate = 'rain'")["value"] == "5/2"
    assert judged(WEATHER, f"ask = 'transition_matrix'\nanswer = {file}")["status"] == "holds"
    assert judged(WEATHER, f"ask = 'is_reordering'\norder = 'rain sun'\nmatrix = {file}")["value"] is True
    assert judged(WEATHER, f"ask = 'is_reordering'\norder = 'sun rain'\nmatrix = {file}")["status"] == "error"


def test_a_wrong_formula_gets_a_counterexample_away_from_where_it_happens_to_be_right(judged):
    report = judged(RUIN, f"{WIN}\nanswer = 'p^2/(1-p+p^2) + (2p-1)(3p-1)(3p-2)/10^40'")
    assert report["status"] == "fails"
    assert report["witness"]["at"]["p"] not in ("0", "1/3", "1/2", "2/3", "1")


def test_a_miss_in_the_last_place_is_called_that(judged):
    assert "only one unit in its last place" in judged(THIRDS, f"{THIRD}\nanswer = 0.334")["explanation"]
    assert "last place" not in judged(THIRDS, f"{THIRD}\nanswer = 0.335")["explanation"]


@pytest.mark.parametrize(
    ("model", "question", "equation"),
    [
        (WEATHER, "ask = 'stationary_distribution'\nanswer = [0.5, 0.5]", "π(sun) = (4/5)·π(sun) + (3/10)·π(rain)"),
        (WEATHER, "ask = 'stationary_distribution'\nanswer = [3, 2]", "1 = π(sun) + π(rain)"),
        (WEATHER, "ask = 'distribution'\nn = 1\ninitial = [8, 2]\nanswer = [7, 4]", "10 = x1(sun) + x1(rain)"),
        (
            WEATHER,
            "ask = 'hitting_time'\ntargets = 'rain'\nanswer = [4, 0]",
            "k(sun) = 1 + (4/5)·k(sun) + (1/5)·k(rain)",
        ),
        (WEATHER, "ask = 'hitting_time'\ntargets = 'rain'\nanswer = [5, 1]", "k(rain) = 0"),
        (WEATHER, "ask = 'hitting_time_variance'\ntargets = 'rain'\nstart = 'sun'\nanswer = 5", "v(sun) = 4 + "),
        (WEATHER, "ask = 'return_time'\nstate = 'sun'\nanswer = 2", "m(sun) = 1/π(sun)"),
        (
            WEATHER,
            "ask = 'mean_first_passage_time'\nanswer = '[0 4; 10/3 0]'",
            "m(sun → rain) = 1 + (4/5)·m(sun → rain)",
        ),
        (
            WEATHER,
            "ask = 'transition_probability'\nn = 2\nstart = 'sun'\nend = 'sun'\nanswer = 0.64",
            "P^2(sun → sun) = ",
        ),
        (WEATHER, "ask = 'reverse'\nanswer = '[.8 .3; .2 .7]'", "P*(sun → rain) = (2/3)·P(rain → sun)"),
        (SPLIT, "ask = 'fundamental_matrix'\nanswer = 1", "N(0 → 0) = 1 + (1/2)·N(0 → 0)"),
        (SPLIT, "ask = 'absorption_time'\nanswer = 1", "t(0) = 1 + (1/2)·t(0)"),
        (SPLIT, "ask = 'absorption_probability'\nanswer = [0.25, 0.75]", "B(0 → 1) = 0.25 + (1/2)·B(0 → 1)"),
        (SPLIT, "ask = 'hitting_probability'\ntargets = [1]\nanswer = [0.5, 1, 1]", "h(2) = 0"),
        (RUIN, f"{WIN}\nanswer = 'p'", "h(1) = (1 - p)·h(0) + p·h(2)"),
        (UNSEEN, "ask = 'estimate'\nanswer = '[0 1/3 1/3; ? ? ?; ? ? ?]'", "P(a → b) = (1/2)·N(a → b)"),
    ],
)
def test_a_wrong_figure_is_shown_the_equation_that_it_breaks(judged, model, question, equation):
    assert judged(model, question)["witness"]["equation"].startswith(equation)


@pytest.mark.parametrize(
    ("model", "question", "message"),
    [
        (WEATHER, "ask = 'stationary'", "did you mean 'stationary_distribution'"),
        (WEATHER, "ask = 'period'\nanwser = 1", "did you mean 'answer'"),
        (WEATHER, "ask = 'hitting_time'", "needs targets"),
        (
            WEATHER,
            "ask = 'hitting_time'\ntargets = ['rian']",
            "question q: targets: unknown state 'rian'; did you mean",
        ),
        (WEATHER, "ask = 'transition_matrix'\nn = -1", "whole number"),
        (WEATHER, "ask = 'is_regular'\nanswer = 1", "true or false"),
        (WEATHER, "ask = 'period'\nanswer = nan", "not a finite number"),
        (WEATHER, "ask = 'period'\nanswer = 1e999999999", "past the limit"),
        (WEATHER, "ask = 'period'\nanswer = 1/3", "in plain quotes"),
        (WEATHER, "ask = 'period'\nanswer = " + "[" * 100_000, "nesting"),
        (WEATHER, "ask = 'period'\n[[question]]\nid = 'q'\nask = 'period'", "used twice"),
        (WEATHER + "\nconvension = 'rows'", "ask = 'period'", "did you mean 'convention'"),
        (WEATHER, "ask = 'stationary_distribution'\nanswer = '[3 2]/5/'", "cannot read"),
        (RUIN, f"{WIN}\nanswer = 'q'", "unknown symbol 'q'"),
        (RUIN, f"{WIN}\nat = {{ p = 2 }}", "not allowed"),
        ("matrix = { file = 'absent.csv' }", "ask = 'period'", "absent.csv: cannot read the file"),
    ],
    ids=lambda value: value[-30:],
)
def test_bad_questions(judged, model, question, message):
    report = judged(model, question)
    assert report["status"] == "error"
    assert message in report["explanation"]
