import gzip
import random
import re
import warnings

import numpy as np
import pytest

from prudent import BayesNet, InfluenceDiagram, InputError, MarkovNet, read_network, write_network
from prudent.networks.formats import files

SUFFIXES = [".bif", ".bifxml", ".net", ".xdsl"]
LARGE = ("mildew.", "munin.", "pathfinder.", "link.")
NET = (
    BayesNet()
    .add("A", {"yes": 0.4, "no": 0.6})
    .add("B", {"low": 0.1, "mid": 0.2, "high": 0.7})
    .add("C", [[0.1 * row, 1 - 0.1 * row] for row in range(6)], parents=["A", "B"], states=["on", "off"])
)
DIAGRAM = (
    InfluenceDiagram()
    .add("A", {"yes": 0.4, "no": 0.6})
    .add_decision("D", ["go", "stay"], parents="A")
    .add_utility("U", [[1, -2], [3, 4]], parents=["A", "D"])
    .add_utility("Fee", -1)
)
TWO = "variable A { type discrete[2] { yes no }; }\nvariable B { type discrete[2] { on off }; }\n"
ROOT = TWO + "probability (A) { table .4 .6; }\n"
HUGIN = 'net {}\nnode A { states = ("yes" "no"); }\n'
CPT = '<cpt id="A"><state id="yes"/><state id="no"/><probabilities>.4 .6</probabilities></cpt>'


def xdsl(nodes):
    return f"<smile><nodes>\n{CPT}\n{nodes}</nodes></smile>"


def xmlbif(rest):
    variable = "<VARIABLE><NAME>A</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>"
    return f"<BIF><NETWORK>\n{variable}\n{rest}</NETWORK></BIF>"


@pytest.fixture
def read(tmp_path):
    def read(contents):
        (tmp_path / "file").write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_network(tmp_path / "file")

    return read


@pytest.fixture(scope="module")
def shared(reference_data):
    paths = [*reference_data.glob("networks/*/*"), *reference_data.glob("diagrams/*")]
    with warnings.catch_warnings(action="ignore"):
        return {
            path: read_network(path)
            for path in sorted(paths)
            if path.suffix not in (".MAR", ".evid") and "dynamic" not in path.name
        }


def rewritten(model, path):
    write_network(model, path)
    return read_network(path)


def assert_same(model, other):
    assert type(model) is type(other)
    assert model.variables == other.variables
    if isinstance(model, MarkovNet):
        for factor, twin in zip(model.factors, other.factors, strict=True):
            assert factor.variables == twin.variables
            assert np.array_equal(factor.values, twin.values)
        return
    assert model.parents == other.parents
    for name in model.parents.keys() - set(getattr(model, "decisions", ())):
        assert np.array_equal(model.table(name), other.table(name))


def test_every_shared_file_survives_writing_and_reading(shared, tmp_path):
    assert len(shared) >= 49
    for path, model in shared.items():
        suffixes = SUFFIXES[isinstance(model, InfluenceDiagram) :]
        if path.name.startswith(LARGE) or isinstance(model, MarkovNet):
            suffixes = path.suffixes[:1]
        for suffix in suffixes:
            assert_same(model, rewritten(model, tmp_path / f"copy{suffix}"))


def test_the_time_plate_is_refused(reference_data):
    with pytest.raises(InputError, match=r"line \d+: time plates"):
        read_network(reference_data / "diagrams/lane_keeping_dynamic_noisymax.xdsl")


@pytest.mark.parametrize("suffix", [".bif", ".bifxml"])
def test_pyagrum_reads_what_we_write(shared, tmp_path, suffix):
    gum = pytest.importorskip("pyagrum")
    for path, net in shared.items():
        if not isinstance(net, BayesNet) or path.name.startswith(LARGE):
            continue
        names = [*net.variables, *(state for states in net.variables.values() for state in states)]
        is_plain = all(re.fullmatch(r"[A-Za-z_]\w*|\d+", name, re.ASCII) for name in names)
        if suffix == ".bif" and not (is_plain and path.suffix != ".uai"):
            continue
        write_network(net, tmp_path / f"copy{suffix}")
        theirs = gum.loadBN(str(tmp_path / f"copy{suffix}"))
        for name, parents in net.parents.items():
            table = theirs.cpt(name).reorganize([name, *reversed(parents)])
            assert np.allclose(table.toarray(), net.table(name), rtol=0, atol=1e-6), (path, name)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_we_read_what_pyagrum_writes(tmp_path, suffix):
    gum = pytest.importorskip("pyagrum")
    write_network(NET, tmp_path / "ours.bif")
    gum.saveBN(gum.loadBN(str(tmp_path / "ours.bif")), str(tmp_path / f"theirs{suffix}"))
    net = read_network(tmp_path / f"theirs{suffix}")
    assert np.allclose(net.factors[-1].along(["A", "B", "C"]), NET.table("C"))


def test_pyagrums_uai_files_are_in_doubt(tmp_path):
    gum = pytest.importorskip("pyagrum")
    gum.saveBN(gum.fastBN("a->b<-c"), str(tmp_path / "theirs.uai"))
    with pytest.warns(UserWarning, match="If pyAgrum wrote this"):
        read_network(tmp_path / "theirs.uai")


def test_genies_order_is_that_of_the_same_model_in_xmlbif(shared):
    assert_same(*(model for path, model in shared.items() if path.stem == "pinball"))


def test_pyagrum_solves_the_diagrams_that_we_write(shared, tmp_path):
    gum = pytest.importorskip("pyagrum.influence_diagram")
    for path, diagram in shared.items():
        if path.parent.name == "diagrams" and path.suffix == ".bifxml":
            write_network(diagram, tmp_path / "copy.bifxml")
            engine = gum.ShaferShenoyLIMIDInference(gum.loadID(str(tmp_path / "copy.bifxml")))
            engine.makeInference()
            assert engine.MEU()["mean"] == pytest.approx(diagram.solve().expected_utility)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_names_survive(tmp_path, suffix):
    names = ["a b", "a_b", "a-b", "1", "property", "table", "net", "x//y", "/*", "50%", "<&>", "a\\n", "é 雨"]
    names += ["(a;b)", "{|,}", "a\xa0b"] + ['say "hi"', "two\nlines"] * (suffix != ".bif")
    net = BayesNet().add("root", dict.fromkeys(names, 1 / len(names)))
    for name in names:
        net = net.add(name, np.eye(len(names)), parents=list(net.variables)[-1], states=names)
    assert_same(net, rewritten(net, tmp_path / f"net{suffix}.gz"))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.filterwarnings("ignore:.*Windows-1252")
def test_a_file_as_windows_saves_it(read, tmp_path, suffix, encoding):
    net = NET.add("Météo", {"grêle": 0.5, "sec": 0.5})
    write_network(net, path := tmp_path / f"net{suffix}")
    assert_same(net, read(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding)))


def test_xml_in_the_encoding_that_it_declares(read):
    text = '<?xml version="1.0" encoding="GBK"?>' + xdsl("").replace("yes", "正常")
    assert read(text.encode("gbk")).variables == {"A": ("正常", "no")}


def test_bif_in_any_order_and_every_spelling(read):
    text = """Free text is allowed here.
        probability ( "C" "A" "B" ) { /* the child changes slowest */
            table 0 .1 .2 .3 .4 .5  1 .9 .8 .7 .6 .5; }
        network "Old style" { property url = http://example.org/{x}; }
        variable "C" { // a comment; with } marks
            property "position = (1; 2)"; type discrete[2] { "on" "off" }; }
        probability(B){default 1e-1,2E-1,.7;}
        variable B{type discrete[3]{low,mid,high};} variable A { type discrete [ 2 ] { yes, no }; }
        probability ( A ) { table 0.4, 0.6 ; }"""
    net = read(text)
    assert net.variables == NET.variables
    assert all(np.allclose(net.table(name), NET.table(name)) for name in "ABC")


def test_bif_entries_come_before_the_default(read):
    net = read(ROOT + "probability (B | A) { (no) .2 .8; default .5 .5; }")
    assert net.table("B").tolist() == [[0.5, 0.5], [0.2, 0.8]]


def test_hugin_weights_classes_and_unlabelled_states(read):
    net = read("""class Plain { inputs = (); % a "comment
        potential (B | A) { data = ((1 3) (2 2)); experience = (1 1); }
        discrete node A { label = "50% {sure}; \\"x\\""; subtype = boolean; states = ("" ""); }
        node B { subtype = interval; states = ("" ""); state_values = (0 5 infinity); }
        potential (A) { model_nodes = (); model_data = (Distribution (1, 4)); data = (1 4); } }""")
    assert net.variables == {"A": ("false", "true"), "B": ("0 - 5", "5 - infinity")}
    assert net.table("B").tolist() == [[0.25, 0.75], [0.5, 0.5]]


def test_noisy_max_is_the_strongest_of_independent_causes(read):
    net = read(
        xdsl(f"""<noisymax id="Y"><state id="bad"/><state id="mild"/><state id="none"/>
        <parents>A B</parents><strengths>0 1 1 0</strengths>
        <parameters>.5 .3 .2 0 0 1  .1 .6 .3 0 0 1  .01 .09 .9</parameters></noisymax>
        {CPT.replace('"A"', '"B"')}""")
    )
    off, expected = [0, 0, 1], np.zeros((2, 2, 3))
    by_a, by_b, leak = [[0.5, 0.3, 0.2], off], [off, [0.1, 0.6, 0.3]], [0.01, 0.09, 0.9]
    for a, b, *caused in np.ndindex(2, 2, 3, 3, 3):
        expected[a, b, min(caused)] += by_a[a][caused[0]] * by_b[b][caused[1]] * leak[caused[2]]
    assert np.allclose(net.table("Y"), expected)


def test_deterministic_nodes_and_nested_weights(read):
    diagram = read(
        xdsl("""<mau id="Top"><parents>Part U</parents><weights>10 1</weights></mau>
        <mau id="Part"><parents>U V</parents><weights>2 3</weights></mau>
        <deterministic id="Not"><state id="t"/><state id="f"/><parents>A</parents>
        <resultingstates>f t</resultingstates></deterministic>
        <utility id="U"><parents>A</parents><utilities>1 0</utilities></utility>
        <utility id="V"><parents>Not</parents><utilities>1 0</utilities></utility>""")
    )
    assert diagram.solve().expected_utility == pytest.approx(21 * 0.4 + 30 * 0.6)


def test_a_bayes_file_with_other_rows_is_a_markov_net(read):
    assert isinstance(read("BAYES 1 2 1 1 0 2 0.4 0.6001"), BayesNet)
    with pytest.warns(UserWarning, match="'0' sum to 0.5, so .* MarkovNet"):
        net = read("BAYES 1 2 1 1 0 2 0.4 0.1")
    assert isinstance(net, MarkovNet)
    assert net.findings[0].kind == "markov"


def test_uai_says_that_it_drops_names(tmp_path):
    with pytest.warns(UserWarning, match="numbered from 0"):
        net = rewritten(NET, tmp_path / "net.uai")
    assert np.array_equal(net.table("2"), NET.table("C"))


WIDE = "".join(f"variable P{n} {{ type discrete[2] {{ a b }}; }}" for n in range(40))
REFUSED = [
    ("", "is empty"),
    ("a,b\n1,2", "not a BIF"),
    (bytes(range(256)), "not a BIF"),
    (ROOT, "line 2: 'B' has no probability block"),
    (ROOT + "probabilty (B) { table .5 .5; }", "line 4: expected a variable or probability"),
    (ROOT + "probability (B | A) {\n(yes) .5 .5;\n(no) .5 x; }", "line 6: .*'B' holds 'x'"),
    (ROOT + "probability (B | A) {\n(yes) .5 .5\n(no) .5 .5; }", "line 5: a row of 'B'"),
    (ROOT + "probability (B | A) {\n(yes) .5 .5;\n(No) .5 .5; }", "line 6: .*'A' has no state 'No'"),
    (ROOT + "probability (B | A) {\n(yes) .5 .5;\n(yes) .5 .5; }", "line 6: 'B' has a second row"),
    (ROOT + "probability (B | A) { (yes) .5 .5; }", r"'B' has no row for \(no\)"),
    (ROOT + "probability (B | A) { table .5 .5; }", "'B' needs 4 numbers, not 2"),
    (ROOT + "probability (B) { table .5 .6; }", "'B' sum to 1.1"),
    (ROOT + "probability (B) { table nan 1; }", "'B' holds nan"),
    (ROOT + "probability (B | Z) { default .5 .5; }", "line 4: no variable 'Z'"),
    (ROOT + "probability (B) { table .5 .5;", "line 4: the block"),
    (ROOT + "/* never", "line 4: this comment never ends"),
    (ROOT + "variable X { type continuous; }", "'X' is continuous"),
    (TWO + "probability (A|B) { default .5 .5; } probability (B|A) { default .5 .5; }", "cycle"),
    (WIDE + f"probability ({' '.join(f'P{n}' for n in range(40))}) {{ default .5 .5; }}", "'P0'.*limit"),
    (HUGIN, "'A' has no table"),
    (HUGIN + "continuous node X { }", "line 3: continuous nodes, such as 'X'"),
    (HUGIN + "instance I : C (A = B) { }", "line 3: instance nodes, such as 'I'"),
    (HUGIN + "potential (A) { model_data = (Binomial (1, .5)); }", "'A' is given by an expression"),
    (HUGIN + "potential (A) {\ndata = (1 2) }", "line 4: .*semicolon"),
    (HUGIN + "potential (A) { data = (1 2 3); }", "line 3: each row of 'A' needs 2"),
    (HUGIN + "potential (A) { data = (0 0); }", "'A' sum to 0"),
    (HUGIN + "potential (A A) { data = (1 2); }", "chain graphs"),
    (xdsl('<equation id="X"/>'), "line 3: 'X' is a continuous <equation>"),
    (xdsl('<noisyadder id="X"/>'), "'X' is a <noisyadder>"),
    (xdsl('<mau id="X"><expression>2*U</expression></mau>'), "'X' is no plain weighted sum"),
    (xdsl("<cpt>"), "line 3: the XML is broken"),
    (xmlbif(""), "'A' has no table"),
    (xmlbif("<DEFINITION><FOR>A</FOR><TABLE>.5\nhalf</TABLE></DEFINITION>"), "line 4: .*'half'"),
    (xmlbif("<DEFINITION><FOR>A</FOR><TABLE>1</TABLE></DEFINITION>"), "'A' has 1 numbers"),
    ('<!DOCTYPE BIF [<!ENTITY a "aaa">]>' + xmlbif("&a;"), "entity 'a' is not expanded"),
    ('<!DOCTYPE BIF [<!ENTITY a SYSTEM "other.txt">]>' + xmlbif("&a;"), "entity 'a' is not expanded"),
    ('<!DOCTYPE BIF SYSTEM "other.dtd">' + xmlbif("&a;"), "entity 'a' is not expanded"),
    ("<a>" * 10_000, "nested more than 100"),
    ("MARKOV\n1\n2\n1\n1 0\n3\n1 1 1", "line 6: expected the size of the table of '0'"),
    ("MARKOV\n1\n2\n1\n1 0\n2\n1\nx", "line 8: .*'x'"),
    ("MARKOV\n1\n2\n1\n1 0\n2\n1", "line 7: the file ends"),
    ("MARKOV 1 999999999999 0", "limit"),
    ("BAYES 2 2 2 1 1 0 2 .5 .5", "'1' has no table"),
]


@pytest.mark.parametrize(("contents", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_bad_file_is_refused_by_line_and_name(read, contents, message):
    with pytest.raises(InputError, match=message):
        read(contents)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_limit_on_size(read, monkeypatch, pack):
    monkeypatch.setattr(files, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match=r"limit|unpacks to over"):
        read(pack(ROOT.encode() * 100))


@pytest.mark.parametrize(
    ("model", "name", "message"),
    [
        (DIAGRAM, "x.bif", "BIF can't hold an InfluenceDiagram"),
        (DIAGRAM, "x.uai", "UAI can't hold an InfluenceDiagram"),
        (MarkovNet().add("A", {"a": 1}), "x.xdsl", "can't hold a MarkovNet"),
        (BayesNet().add('5"', {"a": 1}), "x.bif", "can't hold the name '5\"'"),
        (NET, "x.csv", "must end with"),
    ],
)
def test_a_format_refuses_what_it_cannot_hold(tmp_path, model, name, message):
    (tmp_path / name).write_text("before")
    with pytest.raises(InputError, match=message):
        write_network(model, tmp_path / name)
    assert (tmp_path / name).read_text() == "before"


def damaged(text, rng):
    pieces = re.findall(r"[\w.]+|\s+|.", text)
    odd = [
        *'{}()[];,|"%<>&=\\/#',
        "/*",
        "-1",
        "0",
        "1e999",
        "nan",
        "9" * 30,
        "table",
        "default",
        "²",
        "\0",
        "",
    ]
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(pieces))
        other = rng.randrange(len(pieces))
        pieces[start : start + rng.choice([0, 1, 1, 1, 9])] = rng.choice(
            [[rng.choice(odd)], pieces[other : other + rng.choice([1, 1, 20])]]
        )
    return "".join(pieces)


@pytest.mark.parametrize(
    ("model", "suffix"), [(NET, s) for s in [*SUFFIXES, ".uai"]] + [(DIAGRAM, s) for s in SUFFIXES[1:]]
)
@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
def test_damaged_files_raise_only_input_errors(read, tmp_path, model, suffix):
    write_network(model, path := tmp_path / f"model{suffix}")
    rng, messages = random.Random(0), []
    if suffix != ".uai":
        assert_same(model, read_network(path))
    for _ in range(300):
        try:
            read(damaged(path.read_text(), rng))
        except InputError as error:
            messages.append(str(error))
    assert len(messages) > 100
    assert not any("\n" in message for message in messages)
