import gzip
from fractions import Fraction

import pytest
import sympy
from hypothesis import given

import exactmarkov as em
from tests import strategies

# From 0, the goal 3 is reached with probability 2/3, after 2 visits to 0 or 1 on average.
LINES = "0 1 0.5\n0 3 0.5\n1 0 1/2\n1 2 .5\n2 2 1\n3 3 1\n"
TRA = f"4 6\n{LINES}"
LAB = '0="init" 1="deadlock" 2="goal" 3="done"\n0: 0\n2: 3\n3: 2 3\n'
DRN = """// Exported by storm
@type: DTMC
@value_type: parametric
@parameters
p
@placeholders
$1 : (-1 * (p+(-1)))/(1)
$0 : (p)/(1)
@reward_models
cost steps
@nr_states
3
@nr_choices
3
@model
state 0 [$0, 0] init
//[x=0]
\taction flip [0, 1]
\t\t0 : $1
\t\t1 : (p)/(2)
\t\t2 : 1/2*p
state 1 [0, 0] goal "the end"
\taction __NOLABEL__ [0, 0]
\t\t1 : 1
state 2 [0, 0] "the end"
\taction 0 [0, 0]
\t\t2 : 1
"""


@pytest.fixture
def load(tmp_path):
    def loaded(files, **options):
        for name, text in files.items():
            data = text if isinstance(text, bytes) else text.encode()
            (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return em.Chain.from_file(tmp_path / next(iter(files)), **options)

    return loaded


@pytest.mark.parametrize(
    "text",
    [
        TRA,
        f"# Transitions (DTMC)\n{TRA}",
        f"dtmc\n{LINES}",
        TRA.replace("\n", "\r\n").encode("utf-16"),
        "\ufeff\n" + TRA.replace(" ", " \t").replace("\n", "  # a remark\n\n").rstrip(),
        TRA.replace("0.5\n", "0.5 step\n").replace("1/2", "1 - 1 / 2 back"),
        "4 6\n0 0.5:1 0.5:3:go\n1 1/2:0 .5:2\n2 1:2\n3 1:3\n",
        "4 8\n3 3 1\n1 2 .5\n0 3 .25 a\n0 3 .25 b\n2 2 1\n2 0 0\n1 0 .5\n0 1 5e-1\n",
    ],
)
@pytest.mark.parametrize("name", ["m.tra", "M.TRA.gz"])
def test_spellings_of_one_chain(load, name, text):
    assert load({name: text}) == em.Chain("[0 .5 0 .5; .5 0 .5 0; 0 0 1 0; 0 0 0 1]", convention="rows")


def test_labels_stand_for_states(load):
    chain = load({"m.tra.gz": TRA, "m.lab": LAB}).reorder([3, 2, 1, 0])
    assert chain.labels == {"init": (0,), "deadlock": (), "goal": (3,), "done": (2, 3)}
    assert chain.hitting_probability("goal", start="init") == Fraction(2, 3)
    assert chain.hitting_probability(["goal"], start=0, avoid=1) == Fraction(1, 2)
    assert chain.hitting_time("goal 2", start=0) == chain.hitting_time("done", start=0) == 2
    assert chain.ask("P(X1 = 3)") == Fraction(1, 2)
    with pytest.raises(em.InvalidInput, match="did you mean 'goal'"):
        chain.hitting_time("gaol")
    with pytest.raises(em.InvalidInput, match="marks 2 states"):
        chain.hitting_time("goal", start="done")


def test_a_label_that_marks_no_state_is_never_reached(load):
    chain = load({"m.tra": TRA, "m.lab": LAB})
    assert chain.hitting_probability("deadlock", start=0) == 0
    assert chain.hitting_time("deadlock", start=0) == float("inf")


def test_rewards_of_states_and_transitions(load):
    chain = load(
        {
            "m.tra": TRA,
            "m.lab": "#DECLARATION\ninit done\n#END\n0 init\n2 done\n3 done\n",
            "m1.srew": '# Reward structure "cost"\n# State rewards\n4 1\n0 3\n',
            "m1.trew": '# Reward structure "cost"\n# Transition rewards\n4 1\n1 2 6\n',
            "m.time.srew": "0 1\n1 1\n",
            "m.rews": "4 0\n",
            "m2.tra": TRA,
            "m2.srew": "4 1\n0 9\n",
            "m21.srew": "4 1\n0 9\n",
        }
    )
    assert chain.rewards == {"cost": [3, 3, 0, 0], "time": [1, 1, 0, 0], "reward": [0, 0, 0, 0]}
    assert chain.expected_reward("cost", "done", start=0) == 6
    for text in ("{0: 3, 1: 3}", "0=3,1=3"):
        assert chain.expected_reward(text, "done", start=0) == 6
    assert chain.expected_reward("{1: 3}", "done", start=0) == 2
    with pytest.raises(em.InvalidInput, match="did you mean 'cost'"):
        chain.expected_reward("cots", "done")


def test_everything_in_one_file(load):
    text = f'# Transitions (DTMC)\n{TRA}\n# States\n(s)\n0:(0)\n\n# Labels\n{LAB}\n# Reward structure "r"\n'
    assert load({"m.pexp": text + "# State rewards\n4 1\n1 3\n"}).expected_reward("r", "done", start=0) == 2


@pytest.mark.parametrize("space", [" ", "\t", "\xa0"])
def test_drn_with_placeholders(load, space):
    chain = load({"m.drn": DRN.replace("state ", f"state{space}")})
    assert chain.hitting_probability("goal", start="init") == Fraction(1, 2)
    assert chain.expected_reward("steps", ["the end"], start=0) == 1 / sympy.Symbol("p")
    assert chain.substitute(p="1/3").expected_reward("cost", ["the end"], start=0) == 1


def test_the_constructors_options_apply(load):
    thirds = "2 3\n0 0 0.3333333333333333\n0 1 0.6666666666666666\n1 0 1\n"
    with pytest.raises(em.InvalidInput, match='rounded="simplest"'):
        load({"m.tra": thirds})
    chain = load({"m.tra": thirds, "m.lab": '0="x"\n1: 0'}, states="a b", rounded="simplest", convention="columns")
    assert chain.matrix == [[Fraction(1, 3), 1], [Fraction(2, 3), 0]]
    assert chain.labels == {"x": ("b",)}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"m.tra": ""}, "one list of transitions"),
        ({"m.tra": TRA[:-6]}, "announces 6 transitions, but there are 5"),
        ({"m.tra": LINES}, "is not `states transitions`"),
        ({"m.tra": "2 2 2\n0 0 1 1\n1 0 1 1"}, "MDP"),
        ({"m.tra": f"# Transitions (CTMC)\n{TRA}"}, "'CTMC'"),
        ({"m.tra": "999999999999 1\n0 0 1"}, "every state needs one"),
        ({"m.tra": TRA.replace("3 3 1", "3 4 1")}, "no state 4"),
        ({"m.tra": TRA.replace("3 3 1", "-1 3 1")}, "'-1' is not a state's number"),
        ({"m.tra": TRA.replace("3 3 1", f"3 {10**30} 1")}, "not a state's number"),
        ({"m.tra": TRA.replace("2 2 1\n3 3 1", "2 2\n1 3 3 1")}, "the line '2 2'"),
        ({"m.tra": TRA.replace("3 3 1", "3 3 1 1")}, "not one number"),
        ({"m.tra": TRA.replace("1/2", "1/0")}, "transition 3.*divides by zero"),
        ({"m.tra": TRA.replace("1/2", "1/3")}, "state 1. sums to"),
        ({"m.tra": TRA, "m.lab": '0="init"\n0: 1'}, "m.lab.*does not name"),
        ({"m.tra": TRA, "m.lab": '0="init"\n7: 0'}, "no state 7"),
        ({"m.tra": TRA, "m.srew": "4 2\n0 1"}, "announces 2 rewards"),
        ({"m.tra": TRA, "m.srew": "5 1\n0 1"}, "announces 5 states"),
        ({"m.tra": TRA, "m.srew": "3 1\n0 7"}, "announces 3 states"),
        ({"m.tra": TRA, "m.srew": "4 1\n4 1"}, "no state 4"),
        ({"m.tra": TRA, "m.srew": "0 1\n0 2"}, "two rewards for 0"),
        ({"m.tra": TRA, "m.srew": "4 1\n0"}, "not `state reward`"),
        ({"m.tra": TRA, "m.trew": "0 1 1\n1 0 1\n1 0 2"}, "2 rewards for 1 → 0"),
        ({"m.tra": TRA, "m.trew": "4 1\n0 4 1"}, "no state 4"),
        ({"m.drn": DRN.replace("\np\n", "\np pi\n")}, "parameter pi"),
        ({"m.drn": DRN.replace("the end", "the//end")}, "not closed"),
        ({"m.tra": TRA, "m.trew": "4 1\n0 2 1"}, "no such transition"),
        ({"m.drn": TRA}, "no line @model"),
        ({"m.drn": DRN.replace("DTMC", "MDP")}, "'MDP'"),
        ({"m.drn": DRN.replace("state 2", "state 3")}, "state 2 should come next"),
        ({"m.drn": DRN.partition("state 2")[0]}, "announces 3 states"),
        ({"m.drn": DRN.replace(": $1", ": $7")}, r"does not define \$7"),
        ({"m.drn": DRN.replace("[$0, 0]", "[1]")}, "names 2"),
        ({"m.drn": DRN + "\taction 1\n"}, "second action"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(load, files, message):
    with pytest.raises(em.InvalidInput, match=message):
        load(files)


@pytest.mark.parametrize("data", [TRA.encode(), gzip.compress(TRA.encode())[:-9]])
def test_a_damaged_archive(tmp_path, data):
    (tmp_path / "m.tra.gz").write_bytes(data)
    with pytest.raises(em.InvalidInput, match="not gzipped, or is damaged"):
        em.Chain.from_file(tmp_path / "m.tra.gz")


@pytest.mark.parametrize("name", ["out.tra", "out.tra.gz", "out.pexp", "out.drn.gz"])
def test_a_saved_model_reads_back(load, tmp_path, name):
    chain = load({"m.drn": DRN.replace("the end", "end")})
    again = em.Chain.from_file(chain.to_file(tmp_path / name)[0])
    assert (again.matrix, again.labels, again.rewards) == (chain.matrix, chain.labels, chain.rewards)


@given(strategies.matrices())
def test_any_chain_reads_back(tmp_path, matrix):
    chain = em.Chain(matrix, convention="rows")
    for name in ("m.tra", "m.drn"):
        assert em.Chain.from_file(chain.to_file(tmp_path / name, overwrite=True)[0]) == chain


def test_names_of_states_become_labels(tmp_path):
    chain = em.Chain("[0 1 0; 0 0 1; 1 0 0]", states=['a "b"', "2", "init"], convention="columns", initial="2")
    saved = em.Chain.from_file(chain.to_file(tmp_path / "m.tra")[0])
    assert saved.labels == {"init": (1,), "a__b_": (0,), "s_2": (1,), "init_3": (2,)}
    assert saved.hitting_time("a__b_", start="s_2") == 1


def test_saving_loses_no_file(load, tmp_path):
    chain = load({"m.tra": TRA, "other.lab": LAB, "stale.srew": "4 0"})
    for name, message in [("m.tra", "exists"), ("other.tra", "exists"), ("stale.tra", "part of"), ("m.csv", "end in")]:
        with pytest.raises(em.InvalidInput, match=message):
            chain.to_file(tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "m.tra": TRA,
        "other.lab": LAB,
        "stale.srew": "4 0",
    }


@pytest.mark.parametrize("method", ["simplest", "normalize"])
def test_transition_rewards_follow_a_repair(load, method):
    files = {"m.tra": "3 4\n0 1 0.333\n0 2 0.666\n1 1 1\n2 2 1\n", "m.trew": "3 2\n0 2 3\n0 1 6\n"}
    if method == "simplest":
        files["m.tra"] = files["m.tra"].replace("0.333", "0.3333333333333333").replace("0.666", "0.6666666666666666")
    assert load(files, rounded=method).expected_reward("reward", [1, 2], start=0) == 4


def test_many_repairs_are_counted(load):
    lines = "".join(f"{i} {(i + step) % 150} 0.3333333333333333\n" for i in range(150) for step in (0, 1, 2))
    chain = load({"m.tra": f"150 450\n{lines}"}, rounded="simplest")
    assert chain.matrix[149, 1] == Fraction(1, 3)
    assert len(chain.repairs) == 101
    assert "150 rows in all" in chain.repairs[-1]


def test_a_neighbour_claims_only_its_own_files(load):
    assert load({"m.tra": TRA, "m.time.srew": "4 1\n0 1", "m.t.tra": TRA}).rewards == {"time": [1, 0, 0, 0]}


@pytest.mark.parametrize(("neighbour", "name"), [("m.tra", "m.tra.gz"), ("m.cost.tra", "m.tra")])
def test_saving_changes_no_other_model(load, tmp_path, neighbour, name):
    chain = load({"x.drn": DRN, neighbour: TRA})
    with pytest.raises(em.InvalidInput, match=f"could belong to {neighbour}"):
        chain.to_file(tmp_path / name, overwrite=True)
    assert {path.name for path in tmp_path.iterdir()} == {"x.drn", neighbour}


def test_a_compressed_copy_beside_its_original(load, tmp_path):
    chain = load({"m.tra": TRA, "m.lab": LAB, "m.srew": "4 1\n0 3"})
    again = em.Chain.from_file(chain.to_file(tmp_path / "m.tra.gz")[0])
    assert (again.labels, again.rewards) == (chain.labels, chain.rewards)


def test_overwriting_keeps_a_file_private_and_is_not_begun_if_a_folder_is_in_the_way(load, tmp_path):
    chain = load({"m.tra": TRA})
    (tmp_path / "m.tra").chmod(0o600)
    (tmp_path / "m.lab").mkdir()
    with pytest.raises(em.InvalidInput, match="is a folder"):
        chain.to_file(tmp_path / "m.tra", overwrite=True)
    assert (tmp_path / "m.tra").read_text() == TRA
    (tmp_path / "m.lab").rmdir()
    chain.to_file(tmp_path / "m.tra", overwrite=True)
    assert (tmp_path / "m.tra").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["out.pexp", "out.drn"])
def test_labels_that_would_begin_comments(load, tmp_path, name):
    hashed = load({"a.drn": DRN.replace("goal", '"a#b"')})
    assert em.Chain.from_file(hashed.to_file(tmp_path / name)[0]).labels["a_b"] == (1,)
    slashed = load({"b.tra": TRA, "b.lab": '0="a//b"\n2: 0\n2: 0'})
    assert em.Chain.from_file(slashed.to_file(tmp_path / name, overwrite=True)[0]).labels["a__b"] == (2,)


def test_the_command_line_and_problem_files(load, run, judged, tmp_path):
    load({"m.tra.gz": TRA, "m.lab": LAB})
    assert run("convert", tmp_path / "m.tra.gz", tmp_path / "x.drn", "--json").data["files"] == [
        str(tmp_path / "x.drn")
    ]
    assert run("convert", "[.8 .2; .3 .7]", tmp_path / "x.drn").status == 2
    assert "not as kind 'counts'" in run("solve", tmp_path / "x.drn", "estimate", "--kind", "counts").err
    solved = run("solve", tmp_path / "x.drn", "hitting_probability", "targets=goal", "start=0", "--json")
    assert solved.data["value"] == "2/3"
    question = "ask = 'hitting_probability'\ntargets = 'goal'\nstart = 0\nanswer = '{}'"
    assert judged("matrix = { file = 'm.tra.gz' }", question.format("2/3"))["status"] == "holds"
    assert judged("matrix = { file = 'x.drn' }", question.format("1/2"))["status"] == "fails"


@pytest.mark.parametrize("matrix", ["[1/3 1/2 1/6; 0 1 0; 0 0 1]", "[1-p^2 p^2/(1+q) p^2*q/(1+q); 0 1 0; 0 0 1]"])
def test_a_round_trip_through_storm(tmp_path, matrix):
    stormpy = pytest.importorskip("stormpy")
    chain = em.Chain(matrix, convention="rows")
    kind = stormpy.RationalFunction if chain.parameters else stormpy.Rational
    model = stormpy.build_model_from_drn[kind](str(chain.to_file(tmp_path / "ours.drn")[0]))
    stormpy.io.export_to_drn(model, str(tmp_path / "theirs.drn"))
    assert em.Chain.from_file(tmp_path / "theirs.drn").matrix == chain.matrix


def test_a_starting_law_is_not_saved_as_another_start(tmp_path):
    em.Chain("[1 0 0; 0 1 0; 0 0 1]", initial="0 1/2 1/2").to_file(tmp_path / "m.tra")
    saved = em.Chain.from_file(tmp_path / "m.tra")
    assert saved.labels == {"init": (1, 2)}
    assert saved.lump([[0], [1, 2]]).labels == {}
