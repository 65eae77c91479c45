"""Bayes nets, Markov nets and influence diagrams."""

from typing import Any

from matplotlib.axes import Axes

from prudent.plot.canvas import unsuitable
from prudent.plot.fonts import FONTS
from prudent.plot.painting import paint
from prudent.present.scenes.nets import Net, net_scene


def network(
    net: Net, given: Any = None, *, bars: bool = True, variables: Any = None, ax: Axes | None = None
) -> Axes:
    """A net or an influence diagram in layers, with a bar for each state's probability `given` the evidence.

    In a diagram the bars show what happens if the best policy is followed. `bars=False` draws the graph
    alone. `variables` draws only those nodes, and their bars still come from the whole net.

    >>> import prudent
    >>> net = prudent.BayesNet().add("Rain", {"yes": 0.4, "no": 0.6})
    >>> net = net.add("Wet", [[0.9, 0.1], [0.2, 0.8]], parents="Rain", states=["yes", "no"])
    >>> [label.get_text() for label in prudent.plot.network(net, given={"Wet": "yes"}).texts][:5]
    ['Rain', 'yes', '75%', 'no', '25%']
    """
    if not isinstance(net, Net):
        raise unsuitable(net, "a BayesNet, MarkovNet or InfluenceDiagram, such as read_network gives")
    return paint(net_scene(net, given, bars, variables, FONTS), ax)
