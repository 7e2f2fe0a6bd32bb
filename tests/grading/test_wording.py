"""No word of an answer is thrown away, and no right answer is lost for its layout."""

import pytest

import exactmarkov as em

SKY = "states = ['dry', 'wet']\nmatrix = '[.9 .1; .3 .7]'"
RUIN = "states = [1, 2, 3, 4]\nmatrix = '[1 0 0 0; 1/3 0 2/3 0; 0 1/3 0 2/3; 0 0 0 1]'"
UNNAMED = "matrix = '[1 0 0; .2 .5 .3; 0 0 1]'"
HIDDEN = f"kind = 'hmm'\n{SKY}\ninitial = [0.5, 0.5]\nemissions = '[.8 .2; .4 .6]'"
SHARE = SKY, "ask = 'stationary_distribution'\nstate = 'dry'"
LAW = SKY, "ask = 'stationary_distribution'"
TWO_DAYS = SKY, "ask = 'P(X2 = wet | X0 = dry)'"
TWO_STEPS = SKY, "ask = 'transition_probability'\nn = 2\nstart = 'dry'\nend = 'wet'"
SQUARE = SKY, "ask = 'transition_matrix'\nn = 2"
AFTER_ONE = SKY, "ask = 'distribution'\nn = 1\ninitial = 'dry'"
RETURN = SKY, "ask = 'return_time'\nstate = 'wet'"
WIN = RUIN, "ask = 'hitting_probability'\ntargets = [4]\nstart = 2"
WINS = RUIN, "ask = 'hitting_probability'\ntargets = [4]"
DURATIONS = RUIN, "ask = 'hitting_time'\ntargets = [1, 4]"
CLOSED = RUIN, "ask = 'recurrent_classes'"
OPEN = RUIN, "ask = 'transient_states'"
CANONICAL = RUIN, "ask = 'canonical_form'"
APERIODIC = SKY, "ask = 'is_aperiodic'"
TRELLIS = HIDDEN, "ask = 'forward'\nobservations = [0, 1]"
SECOND = HIDDEN, "ask = 'forward'\nobservations = [0, 1, 1]\nt = 2"
LIKELIHOOD = HIDDEN, "ask = 'likelihood'\nobservations = [0, 1]"
VISITS = RUIN, "ask = 'fundamental_matrix'"
DURATION = RUIN, "ask = 'hitting_time'\ntargets = [1, 4]\nstart = 2"
LETTERED = "states = ['A', 'B']\nmatrix = '[.9 .1; .3 .7]'", "ask = 'P(X1 = B | X0 = A)'"
SYMBOLIC = "matrix = '[1-a a; b 1-b]'", "ask = 'stationary_distribution'\nstate = 0"
IN_TIME = "kind = 'ctmc'\nmatrix = '[-1 1; 2 -2]'", "ask = 'transition_probability'\nt = 't'\nstart = 0\nend = 0"
HIGH_OR_LOW = (
    HIDDEN.replace("'dry', 'wet'", "'H', 'L'") + "\nalphabet = 'u n'",
    "ask = 'likelihood'\nobservations = 'u n'",
)
RIGHT, WRONG, REVIEW = ["correct"], ["wrong"], ["ambiguous", "unreadable"]

CASES = [
    (SHARE, RIGHT, ["π(dry) = 3/4", "P(dry)=0.75", "pi_1 = .75", "75% of the time", "P(X = dry) = 3/4", "p = 3/4"]),
    (SHARE, RIGHT, ["The long-run probability of dry is 0.75.", "\\pi_{\\text{dry}} = \\frac34", "π_D = 3/4"]),
    (SHARE, REVIEW, ["π(wet) = 3/4", "P(wet) = 1/4", "wet: 0.75", "pi_2 = .75", "P(W) = .75", "variance = 3/4"]),
    (SHARE, REVIEW, ["The probability of wet is 0.75", "3/4 = 0.74", "P(X != dry) = 3/4", "odds: 3/4"]),
    (SHARE, WRONG, ["π(dry) = 1/4", "1/4 = 0.25", "25% of the time"]),
    (
        TWO_DAYS,
        RIGHT,
        ["P(X2 = wet | X0 = dry) = 0.16", "P(X_2=wet|X_0=dry) = .16", "P^2(dry, wet) = .16", "p12 = .16"],
    ),
    (
        TWO_DAYS,
        REVIEW,
        ["P(X2 = dry | X0 = wet) = .16", "P(X0 = dry | X2 = wet) = .16", "P(X3 = wet | X0 = dry) = .16"],
    ),
    (TWO_STEPS, RIGHT, ["(P^2)_{12} = 0.16", "P(wet | dry) = 0.16", "P(dry → wet) = .16", "p_{12}^{(2)} = 0.16"]),
    (TWO_STEPS, REVIEW, ["(P^2)_{21} = 0.16", "(P^3)_{12} = 0.16", "P(dry | wet) = 0.16", "P(wet → dry) = .16"]),
    (SQUARE, RIGHT, ["P^2 = [.84 .16; .48 .52]", "P² = P·P = [.84 .16; .48 .52]"]),
    (SQUARE, REVIEW, ["P^3 = [.84 .16; .48 .52]", "inverse = [.84 .16; .48 .52]"]),
    (AFTER_ONE, RIGHT, ["x1 = (.9, .1)", "distribution: (.9, .1)"]),
    (AFTER_ONE, REVIEW, ["x3 = (.9, .1)", "stationary: (.9, .1)"]),
    (
        LAW,
        RIGHT,
        ["x=0.75 y=0.25", "pi1=.75 pi2=.25", "x = 3/4, y = 1/4", "[.75 .25; .75 .25]", "steady state: .75 .25"],
    ),
    (LAW, REVIEW, ["y=0.75 x=0.25", "π(wet) = (.75, .25)", "(.75, .25, 1)"]),
    (RETURN, RIGHT, ["1/π(wet) = 1/(1/4) = 4", "m(wet) = 4 days", "mean return time = 4", "m_22 = 4"]),
    (RETURN, REVIEW, ["1/π(dry) = 4", "hitting time = 4", "probability = 4", "m_12 = 4"]),
    (WIN, RIGHT, ["h2 = 4/7", "h_2 = 4/7", "P(hit 4 from 2) = 4/7", "h_{24} = 4/7", "h₂ = 4/7"]),
    (WIN, REVIEW, ["h3 = 4/7", "h(4) = 4/7", "h_{42} = 4/7", "P(hit 1) = 4/7"]),
    (WINS, RIGHT, ["(0, 4/7, 6/7)", "(4/7, 6/7)", "h2 = 4/7, h3 = 6/7", "(0, 4/7, 6/7, 1)"]),
    (WINS, RIGHT, ["(4/7, 6/7, 1)"]),
    (WINS, WRONG, ["(6/7, 4/7)", "h2 = 4/7", "(0, 4/7, 6/7, 0)"]),
    (DURATIONS, RIGHT, ["15/7, 12/7", "k(3) = 12/7, k(2) = 15/7"]),
    ((RUIN, f"{DURATIONS[1]}\nstart = [3, 2]"), RIGHT, ["12/7, 15/7", "k2 = 15/7, k3 = 12/7"]),
    (CLOSED, RIGHT, ["closed: {1}, {4}", "C1 = {1}, C2 = {4}", "{1} and {4} are closed classes"]),
    (CLOSED, REVIEW, ["open: {1}, {4}", "closed: {1}, open: {4}", "closed: {1}, {4}; open: {2, 3}"]),
    (
        OPEN,
        RIGHT,
        ["states 2 and 3 are transient", "transient: 2, 3", "T = {2, 3}", "The transient states are 2 and 3."],
    ),
    (OPEN, REVIEW, ["closed: 2, 3", "2 and 3 are recurrent", "2 and 3 are not transient"]),
    (
        CANONICAL,
        RIGHT,
        ["[1 0 0 0; 0 1 0 0; 1/3 0 0 2/3; 0 2/3 1/3 0]", "[0 1/3 2/3 0; 2/3 0 0 1/3; 0 0 1 0; 0 0 0 1]"],
    ),
    (
        CANONICAL,
        WRONG,
        ["[1 0 0 0; 1/3 0 2/3 0; 0 1/3 0 2/3; 0 0 0 1]", "[1 0 0 0; 0 1 0 0; 1/3 0 0 2/3; 0 1/3 2/3 0]"],
    ),
    (APERIODIC, RIGHT, ["yes", "Yes, it is aperiodic.", "yes, because it is not periodic"]),
    (APERIODIC, REVIEW, ["yes, it is reducible", "yes, because it has period 2", "yes because it is periodic"]),
    (TRELLIS, RIGHT, ["[.4 .2; .084 .108]", "[.4 .084; .2 .108]", "dry: .4, .084\nwet: .2, .108"]),
    ((SKY, TWO_STEPS[1].replace("2", "'n'")), RIGHT, ["p(n) = 1/4 - 0.6^n/4"]),
    ((SKY, TWO_STEPS[1].replace("2", "'n'")), REVIEW, ["p(n+1) = 1/4 - 0.6^n/4"]),
    (LAW, RIGHT, ["3/4 and 1/4 respectively"]),
    ((SKY, "ask = 'eigenvalues'"), RIGHT, ["λ ∈ {1, 0.6}"]),
    (("matrix = '[0 1; 1 0]'", "ask = 'limiting_distribution'\nstart = 0"), RIGHT, ["does not converge"]),
    ((SKY, "ask = 'eigenvalues'"), RIGHT, ["λ_{1,2} = 1, 0.6"]),
    ((SKY, "ask = 'eigenvalues'"), REVIEW, ["λ^2 = 1, 0.6"]),
    (SHARE, REVIEW, ["P(\\overline{dry}) = .75", "P(\\bar{dry}) = .75"]),
    (SYMBOLIC, RIGHT, ["1 - a/(a+b) = b/(a+b)", "x = b/(a+b)"]),
    (SYMBOLIC, REVIEW, ["a = b/(a+b)", "aπ_0 = b/(a+b)"]),
    (IN_TIME, RIGHT, ["P_00(t) = 2/3 + 1/3 e^(-3t)"]),
    (IN_TIME, REVIEW, ["P_00'(t) = 2/3 + 1/3 e^(-3t)", "P_00(2t) = 2/3 + 1/3 e^(-3t)"]),
    (HIGH_OR_LOW, RIGHT, ["P(u, n) = .192", "likelihood = .192", "P(O|λ) = .192"]),
    (HIGH_OR_LOW, REVIEW, ["P(n, u) = .192"]),
    (TWO_DAYS, RIGHT, ["P(X₂ = W | X₀ = D) = .16"]),
    (TWO_DAYS, REVIEW, ["P(X₂ = D | X₀ = W) = .16"]),
    (VISITS, RIGHT, ["inv(I-Q) = [9/7 6/7; 3/7 9/7]"]),
    (LETTERED, RIGHT, ["P_AB = .1"]),
    (LETTERED, REVIEW, ["P_BA = .1"]),
    (LAW, RIGHT, ["π' = (.75, .25)", "πP = π = (.75, .25)", "long-run law = (.75, .25)"]),
    (LAW, REVIEW, ["π ≠ (.75, .25)", "π != (.75, .25)", "-π = (.75, .25)", "π/2 = (.75, .25)"]),
    (SHARE, REVIEW, ["P(¬dry) = .75", "P(dry^c) = .75", "P(dry') = .75", "P(dry | dry) = .75"]),
    (SQUARE, REVIEW, ["P^-1 = [.84 .16; .48 .52]", "2P = [.84 .16; .48 .52]"]),
    (VISITS, RIGHT, [f"{name} = [9/7 6/7; 3/7 9/7]" for name in ("N", "(I-Q)^-1", "N = (I - Q)^{-1}")]),
    (VISITS, REVIEW, [f"{name} = [9/7 6/7; 3/7 9/7]" for name in ("Q", "I-Q", "N^-1")]),
    (WIN, REVIEW, ["P_2(T_4 = ∞) = 4/7"]),
    (DURATION, RIGHT, ["E(T | X0 = 2) = 15/7", "E_2[T] = 15/7"]),
    (DURATION, REVIEW, ["E(T | X0 = 3) = 15/7", "V(T) = 15/7"]),
    (AFTER_ONE, RIGHT, ["P(X1 = dry) = .9, P(X1 = wet) = .1"]),
    (AFTER_ONE, REVIEW, ["P(X5 = dry) = .9, P(X5 = wet) = .1"]),
    (SECOND, RIGHT, ["α2 = (.084, .108)", "α2(dry) = .084, α2(wet) = .108"]),
    (SECOND, REVIEW, ["α1 = (.084, .108)", "α3(dry) = .084, α3(wet) = .108", "β2 = (.084, .108)"]),
    (LIKELIHOOD, RIGHT, ["P(0 1) = .192", "P(0, 1) = .192", "P(O) = .192"]),
    (LIKELIHOOD, REVIEW, ["P(1 0) = .192"]),
    (RETURN, REVIEW, ["π(wet) = 4"]),
    (APERIODIC, REVIEW, ["yes, d = 2"]),
    ((RUIN.replace("[1 0 0 0", "[0 1 0 0"), "ask = 'absorbing_states'"), REVIEW, ["4 absorbing states"]),
    (TRELLIS, WRONG, ["dry: .4, .2\nwet: .084, .108"]),
    ((UNNAMED, "ask = 'transient_states'"), REVIEW, ["{2}"]),
    ((UNNAMED, "ask = 'transient_states'"), WRONG, ["{0}"]),
]


@pytest.mark.parametrize(
    ("problem", "outcomes", "text"), [(problem, outcomes, text) for problem, outcomes, texts in CASES for text in texts]
)
def test_an_answer(problem, outcomes, text):
    assert em.mark("[model]\n{}\n[[question]]\n{}".format(*problem), 1, text).outcome in outcomes


@pytest.mark.parametrize(
    ("claim", "status"),
    [("3/4 = 0.8", "holds"), ("3/4 = 0.9", "fails"), ("0.76 = 3/4", "fails"), ("3/4 = 75% ≈ 0.74", "fails")],
)
def test_every_form_of_a_value_must_hold(judged, claim, status):
    assert judged(SHARE[0], f"{SHARE[1]}\nanswer = '{claim}'")["status"] == status


def test_verify_checks_labels_too(judged):
    assert judged(SHARE[0], f"{SHARE[1]}\nanswer = 'π(wet) = 3/4'")["status"] == "error"


def test_our_own_numbering_is_pointed_out(judged):
    question = "ask = 'hitting_probability'\ntargets = [1]\nstart = 2\nanswer = "
    assert "Numbered from 1 the claim would hold" in judged(UNNAMED, question + "0.4")["explanation"]
    assert judged(UNNAMED, question + "0.5")["explanation"].endswith("numbered from 0.")
    assert "numbered" not in judged(f"states = [0, 1, 2]\n{UNNAMED}", question + "0.4")["explanation"]


def test_an_unreadable_answer_stops_no_other_question(run, tmp_path):
    path = tmp_path / "two.toml"
    path.write_text(f"[model]\n{SKY}\n[[question]]\n{SHARE[1]}\nanswer = '3/'\n[[question]]\n{SHARE[1]}\nanswer = 0.75")
    assert [each.status for each in em.verify(path)] == ["error", "holds"]
    assert [each["status"] for each in run("verify", path, "--json").data["questions"]] == ["error", "holds"]
