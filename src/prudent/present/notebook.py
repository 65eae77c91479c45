"""What a notebook shows for each kind of object. `core.display.Displayed` leads here."""

from functools import singledispatch

from prudent.associations.baskets import Baskets
from prudent.auto.evidence.classes import class_names, class_places
from prudent.auto.evidence.evaluation import Evaluation
from prudent.auto.evidence.verdict import RECALL
from prudent.auto.explanation.overview import Explanation
from prudent.auto.models import AutoLearner
from prudent.learners.base import Learner
from prudent.learners.trees.outline import outline_of
from prudent.learners.trees.single import TreeClassifier, TreeRegressor
from prudent.networks.bayes import BayesNet
from prudent.networks.diagrams.diagram import InfluenceDiagram
from prudent.networks.diagrams.policy import Policy, Solution
from prudent.networks.estimates import Approximation
from prudent.networks.markov import MarkovNet
from prudent.present.attention import notes_of
from prudent.present.drivers import drivers_of
from prudent.present.mistakes import mistakes_of
from prudent.present.model_page import WORDING, model_page
from prudent.present.net_parts import beliefs_of, option_bars, picture_of, rules_of
from prudent.present.rendering import fragment
from prudent.present.rules_page import commonest_items
from prudent.present.scenes.shapes import Scene
from prudent.present.scenes.trees import tree_scene
from prudent.present.studies import study_of
from prudent.present.summary import column_notes
from prudent.stats.costs import Costs

_MOST_LEAVES = 16


@singledispatch
def as_html(thing: object) -> str | None:
    """None leaves the notebook to show the repr."""
    study = study_of(thing)
    return None if study is None else fragment("study.html", study=study)


@as_html.register
def _learner(model: Learner) -> str:
    is_fitted = hasattr(model, "schema_")
    if is_fitted and isinstance(model, AutoLearner):
        return fragment("model.html", **vars(model_page(model)), **WORDING)
    return fragment(
        "learner.html",
        call=repr(model),
        restriction=getattr(model, "restriction_bias", None),
        preference=getattr(model, "preference_bias", None),
        classes=class_names(model),
        columns=column_notes(model) if is_fitted else None,
        notes=notes_of(model.findings_ if is_fitted else ()),
        picture=_tree(model) if is_fitted and isinstance(model, TreeClassifier | TreeRegressor) else None,
    )


def _tree(model: TreeClassifier | TreeRegressor) -> Scene:
    schema, classes = model.schema_, class_names(model)
    places = class_places(model)
    steps = outline_of(model.trees_, schema.features, schema.has_blanks.tolist(), places, _MOST_LEAVES)
    return tree_scene(steps, classes, widest=650)


@as_html.register
def _net(net: BayesNet | MarkovNet | InfluenceDiagram) -> str:
    """A diagram is not solved just to be looked at."""
    picture = picture_of(net, bars=not isinstance(net, InfluenceDiagram))
    return fragment("net.html", call=repr(net), picture=picture, variables=list(net.variables))


@as_html.register
def _policy(policy: Policy) -> str:
    return fragment("policy.html", solution=None, options=[], policy=rules_of(policy))


@as_html.register
def _solution(solution: Solution) -> str:
    options, policy = option_bars(solution.options), rules_of(solution.policy)
    return fragment("policy.html", solution=solution, options=options, policy=policy)


@as_html.register
def _approximation(marginals: Approximation) -> str:
    return fragment("marginals.html", beliefs=beliefs_of(marginals))


@as_html.register
def _evaluation(result: Evaluation) -> str:
    recalls = {
        name.removeprefix(RECALL): one for name, one in result.estimates.items() if name.startswith(RECALL)
    }
    return fragment(
        "evaluation.html",
        result=result,
        metrics=[name for name in result.estimates if not name.startswith(RECALL)],
        notes=notes_of([*result.findings, *result.drift]),
        mistakes=mistakes_of(result.diagnostics, result.classes, recalls),
        **WORDING,
    )


@as_html.register
def _explanation(explanation: Explanation) -> str:
    return fragment("explanation.html", drivers=drivers_of(explanation, classes=None))


@as_html.register
def _costs(costs: Costs) -> str:
    return fragment("costs.html", costs=costs)


@as_html.register
def _baskets(baskets: Baskets) -> str:
    notes = notes_of(baskets.findings)
    return fragment(
        "baskets.html", size=baskets.described_size, commonest=commonest_items(baskets), notes=notes
    )
