import itertools

import numpy as np
import pytest

from prudent import InfluenceDiagram, InputError, read_network


def wildcatter():
    result = {
        "yes": {"dry": [0.1, 0.3, 0.6], "wet": [0.3, 0.4, 0.3], "soaking": [0.5, 0.4, 0.1]},
        "no": {"dry": [0, 1, 0], "wet": [0, 1, 0], "soaking": [0, 1, 0]},
    }
    return (
        InfluenceDiagram()
        .add("Oil", {"dry": 0.5, "wet": 0.3, "soaking": 0.2})
        .add_decision("Test", ["yes", "no"])
        .add("Result", result, parents=["Test", "Oil"], states=["closed", "open", "diffuse"])
        .add_decision("Drill", ["yes", "no"], parents=["Result"])
        .add_utility("Cost", {"yes": -10, "no": 0}, parents=["Test"])
        .add_utility("Reward", {"yes": [-70, 50, 200], "no": [0, 0, 0]}, parents=["Drill", "Oil"])
    )


def generated(seed):
    """A diagram whose nodes are listed in an order of time, with zeros in its tables."""
    rng = np.random.default_rng(seed)
    diagram, last = InfluenceDiagram(), []
    for place in range(7):
        states = [f"s{state}" for state in range(rng.integers(2, 4))]
        parents = [name for name in diagram.variables if rng.random() < 0.35]
        if rng.random() < 0.35:
            diagram = diagram.add_decision(f"D{place}", states, parents=[*parents, *last])
            last = [f"D{place}"]
        else:
            table = rng.random([*(len(diagram.variables[name]) for name in parents), len(states)])
            table *= (table > 0.3) | (table == table.max(axis=-1, keepdims=True))
            diagram = diagram.add(
                f"C{place}", table / table.sum(-1, keepdims=True), parents=parents, states=states
            )
    for place in range(3):
        parents = [name for name in diagram.variables if rng.random() < 0.4]
        table = rng.integers(-9, 9, [len(diagram.variables[name]) for name in parents])
        diagram = diagram.add_utility(f"U{place}", table, parents=parents)
    return diagram


def worlds(diagram, given):
    """Every outcome that agrees with `given`, with its weight and its utility."""
    variables, parents, decisions = diagram.variables, diagram.parents, diagram.decisions
    tables = {name: diagram.table(name) for name in parents if name not in decisions}
    for places in itertools.product(*(range(len(states)) for states in variables.values())):
        at = dict(zip(variables, places, strict=True))
        world = {name: variables[name][at[name]] for name in at}
        if given.items() <= world.items():
            rows = {name: table[tuple(at[p] for p in parents[name])] for name, table in tables.items()}
            weight = np.prod([rows[name][at[name]] for name in at if name in rows])
            yield world, weight, sum(rows[name] for name in diagram.utilities)


def rolled_back(diagram, given, extra=None):
    """The best expected utility, by a full decision tree."""
    decisions = diagram.decisions
    seen = {name: (*diagram.parents[name], *(extra or {}).get(name, ())) for name in decisions}
    steps = list(dict.fromkeys(name for decision in decisions for name in (*seen[decision], decision)))

    def value(cases, steps):
        if not steps:
            return sum(w * u for _, w, u in cases), sum(w for _, w, _ in cases)
        states = {world[steps[0]] for world, _, _ in cases}
        parts = [value([case for case in cases if case[0][steps[0]] == s], steps[1:]) for s in states]
        return max(parts) if steps[0] in decisions else tuple(map(sum, zip(*parts, strict=True)))

    total, weight = value(list(worlds(diagram, given)), steps)
    return total / weight if weight else None


def followed(diagram, policy, given):
    """The expected utility of obeying the rules. Exactly one must fit wherever the policy can lead."""
    rules, total, weights, used = dict(policy), 0, 0, {}
    for world, weight, utility in worlds(diagram, given):
        fitting = []
        for decision in rules if weight else ():
            (rule,) = [rule for rule in rules[decision] if rule.situation.items() <= world.items()]
            fitting.append(rule)
            if rule.option != world[decision]:
                break
        else:
            total, weights = total + weight * utility, weights + weight
            for rule in fitting:
                used[str(rule)] = used.get(str(rule), 0) + weight
    stated = {str(rule): rule.probability for own in rules.values() for rule in own}
    assert stated == pytest.approx({rule: weight / weights for rule, weight in used.items()})
    return total / weights


@pytest.mark.parametrize("seed", range(40))
def test_generated_diagrams_agree_with_a_decision_tree(seed):
    diagram = generated(seed)
    names = list(diagram.variables)
    for given in ({}, {names[0]: "s0"}, dict.fromkeys(names[:3], "s1")):
        best = rolled_back(diagram, given)
        if best is None:
            with pytest.raises(InputError, match="probability 0"):
                diagram.solve(given)
            continue
        solution = diagram.solve(given)
        assert solution.expected_utility == pytest.approx(best)
        assert followed(diagram, solution.policy, given) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(15))
def test_generated_values_of_information_agree_with_a_decision_tree(seed):
    diagram = generated(seed)
    best = rolled_back(diagram, {})
    assert diagram.solve().expected_utility == pytest.approx(best)
    for variable, before, value in diagram.rank_information().head(3).iter_rows():
        assert value == pytest.approx(rolled_back(diagram, {}, {before: [variable]}) - best, abs=1e-9)
        assert diagram.value_of_information(variable) == value


def test_the_oil_wildcatter(reference_data):
    diagram = read_network(reference_data / "diagrams/oil_wildcatter.bifxml")
    assert diagram.solve().expected_utility == pytest.approx(22.5)
    assert diagram.solve(given={"Testing": "No"}).expected_utility == pytest.approx(20)
    assert diagram.value_of_information("OilContents", before="Drilling") == pytest.approx(32.5)


@pytest.mark.parametrize("name", ["pinball.bifxml", "pinball.xdsl"])
def test_pinball(reference_data, name):
    solution = read_network(reference_data / "diagrams" / name).solve()
    assert solution.expected_utility == pytest.approx(276.25)
    assert list(solution.options.values()) == pytest.approx([181.0879, 276.25, 200], abs=1e-4)


@pytest.mark.parametrize(
    "name",
    ["aspirin.xdsl", "car_buyer.net", "dec_asia.bifxml", "nba_deterministic.xdsl", "two_tests.bifxml"],
)
def test_real_diagrams_agree_with_a_decision_tree(reference_data, name):
    diagram = read_network(reference_data / "diagrams" / name)
    assert diagram.solve().expected_utility == pytest.approx(rolled_back(diagram, {}))


def test_a_policy_reads_as_sentences_over_what_can_occur():
    assert str(wildcatter().solve().policy).splitlines() == [
        "Choose Test = yes.",
        "If Result is closed, choose Drill = yes.",
        "If Result is open, choose Drill = yes.",
        "If Result is diffuse, choose Drill = no.",
    ]
    assert str(wildcatter().solve({"Test": "no"}).policy) == "Choose Drill = yes."


def test_solving_from_halfway():
    solution = wildcatter().solve({"Test": "yes", "Result": "closed"})
    assert solution.options == pytest.approx({"yes": 77.5, "no": -10})


def test_a_later_decision_remembers():
    diagram = (
        InfluenceDiagram()
        .add("Coin", {"heads": 0.5, "tails": 0.5})
        .add_decision("Wait", ["wait"], parents="Coin")
        .add_decision("Call", ["heads", "tails"], parents="Wait")
        .add_utility("Right", np.eye(2), parents=["Coin", "Call"])
    )
    assert diagram.solve().expected_utility == 1
    assert diagram.value_of_information("Coin", before="Call") == 0


def test_two_facts_can_be_worthless_apart():
    diagram = InfluenceDiagram().add("A", {0: 0.5, 1: 0.5}).add("B", {0: 0.5, 1: 0.5})
    right = np.indices((2, 2, 2)).sum(axis=0) % 2
    diagram = diagram.add_decision("Parity", ["odd", "even"]).add_utility(
        "U", right, parents=["A", "B", "Parity"]
    )
    assert [diagram.value_of_information(names) for names in ("A", "B", ["A", "B"])] == [0, 0, 0.5]


def test_ranking_net_of_prices():
    diagram = wildcatter().add("Weather", {"fine": 0.5, "foul": 0.5})
    assert diagram.rank_information()["variable"].to_list() == ["Oil", "Weather"]
    ranking = diagram.rank_information(before="Drill", prices={"Oil": 40})
    assert ranking["variable"].to_list() == ["Weather", "Oil"]
    assert ranking["net_value"].to_list() == pytest.approx([0, -7.5])


def test_much_evidence_does_not_underflow():
    sensors = [f"S{place}" for place in range(400)]
    diagram = InfluenceDiagram.from_arrays(
        dict.fromkeys(["X", "D", *sensors], ("a", "b")),
        {"U": ["X", "D"], **dict.fromkeys(sensors, ("X",))},
        {"X": [0.3, 0.7], **dict.fromkeys(sensors, (0.01, 0.99, 0.01, 0.99))},
        decisions=["D"],
        utilities={"U": np.eye(2)},
    )
    assert diagram.solve(dict.fromkeys(sensors, "a")).expected_utility == pytest.approx(0.7)


def test_evidence_that_swings_far_one_way_and_back():
    sensors = [f"S{place}" for place in range(400)]
    diagram = InfluenceDiagram.from_arrays(
        dict.fromkeys(["X", "D", *sensors], ("a", "b")),
        {"U": ["X", "D"], **dict.fromkeys(sensors, ("X",))},
        {"X": [0.3, 0.7], **dict.fromkeys(sensors, (0.999, 0.001, 0.001, 0.999))},
        decisions=["D"],
        utilities={"U": np.eye(2)},
    )
    given = {name: "ab"[place // 200] for place, name in enumerate(sensors)}
    assert diagram.solve(given).options == pytest.approx({"a": 0.3, "b": 0.7})


def test_a_long_chain_of_decisions_stays_small():
    diagram, states = InfluenceDiagram().add("S0", {"up": 1, "down": 0}), ["up", "down"]
    for day in range(60):
        now = [f"S{day}", f"D{day}"]
        diagram = diagram.add_decision(f"D{day}", ["run", "mend"], parents=f"S{day}")
        diagram = diagram.add_utility(f"U{day}", [[1, 0], [0, -0.1]], parents=now)
        diagram = diagram.add(f"S{day + 1}", [0.9, 0.1, 1, 0, 0, 1, 1, 0], parents=now, states=states)
    assert [rule.situation for rule in diagram.solve().policy["D30"]] == [{"S30": "up"}, {"S30": "down"}]


def test_the_size_is_priced_first():
    diagram = InfluenceDiagram().add("Ill", {"yes": 0.5, "no": 0.5})
    for place in range(40):
        diagram = diagram.add(f"Sign{place}", [0.7, 0.3, 0.2, 0.8], parents="Ill", states=["yes", "no"])
    diagram = diagram.add_decision("Treat", ["yes", "no"], parents=list(diagram.variables)[1:])
    with pytest.raises(InputError, match=r"e\+13 cells.*Give the states"):
        diagram.add_utility("U", np.eye(2), parents=["Ill", "Treat"]).solve()


def test_an_empty_row_is_allowed_only_where_no_policy_leads():
    start = InfluenceDiagram().add_decision("D", ["a", "b"]).add("X", {"x": 1, "y": 0})
    assert start.add("Y", [[1, 0], [0, 0]], parents="X", states=["u", "v"]).variables["Y"] == ("u", "v")
    with pytest.raises(InputError, match="'Y' given D='b' sum to 0"):
        start.add("Y", [[1, 0], [0, 0]], parents="D", states=["u", "v"])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda d: d.add_decision("Sell", ["yes", "no"]).solve(), "'Sell'.* have no order between them"),
        (lambda d: d.value_of_information("Result", before="Test"), "'Result' lies downstream of .* 'Test'"),
        (lambda d: d.solve({"Result": "open"}), "'Result' lies downstream of the decision 'Test'"),
        (lambda d: d.solve({"Test": "no", "Result": "closed"}), "probability 0.*Result='closed'"),
        (lambda d: d.solve({"Oil": "damp"}), "'Oil' has no state 'damp'"),
        (lambda d: d.solve({"oil": "dry"}), "Did you mean 'Oil'"),
        (lambda d: d.solve(["Oil"]), "given must map"),
        (lambda d: d.value_of_information("Oil", before="Oil"), "no decision 'Oil'"),
        (lambda d: d.value_of_information("Test"), "'Test' is a decision"),
        (lambda d: d.value_of_information("Oil", "Test", {"Test": "no"}), "'Test' is given"),
        (lambda d: d.rank_information(prices={"Gas": 1}), "no variable 'Gas'"),
        (lambda d: d.add_utility("Cost", 1), "'Cost' already"),
        (lambda d: d.add_utility("Tax", {"yes": 1}, parents="Drill"), "'Tax' has no entry for Drill='no'"),
        (lambda d: d.add_utility("Tax", [1, np.nan], parents="Drill"), "'Tax' must be finite"),
        (lambda d: d.add_decision("Sell", ["yes"], parents="Cost"), "utility 'Cost' can't be a parent"),
        (lambda d: d.add_decision("Sell", ["yes"], parents="Gas"), "parent of 'Sell' is missing"),
        (lambda _: InfluenceDiagram().add_decision("Go", ["yes"]).solve(), "no utility"),
    ],
)
def test_errors_name_their_cause(ask, message):
    with pytest.raises(InputError, match=message):
        ask(wildcatter())
