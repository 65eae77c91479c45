"""One plan, run for many cases on all cores."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints
from prudent.core.deadline import Deadline
from prudent.core.threads import map_in_threads, spans
from prudent.networks.cases import Cases
from prudent.networks.evidence import Evidence
from prudent.networks.exact import Exact
from prudent.networks.links import LOG_SUM, SUM
from prudent.networks.ordering import MOST_BYTES
from prudent.networks.passes import propagate_cases
from prudent.networks.plans import CELLS_PER_CALL, NO_COUNTS, Plan

_MOST_SHARES = 16  # Sums are made share by share, so that they don't depend on the number of threads.
_LEAST_SHARE = 2**18  # Cells.
_MOST_ROWS = 4096
NOTHING = np.empty(0, np.int64)


class Batch(NamedTuple):
    """For each case, its log weight and the wanted cells; and, if the plan counts, all cases' counts."""

    log_weights: Floats
    answers: Floats
    counts: Floats


def posteriors(exact: Exact, cases: Cases, targets: Sequence[int], n_threads: int) -> tuple[Floats, Array]:
    """For each case, the probability of each state of each target; and whether the case is impossible."""
    offsets, cut = exact.net.offsets, cases.always_observed()
    wanted = _states_of(targets, offsets)
    answers, is_impossible = np.zeros((cases.n_rows, len(wanted))), np.zeros(cases.n_rows, bool)
    is_cheap = exact.is_whole_cheap(targets, cases.n_rows)
    for plan in [exact.whole] if is_cheap else exact.cover(targets, cases.observed(), cut):
        is_read = np.isin(wanted, _states_of(plan.read, offsets))
        log_weights, answers[:, is_read], _ = run_cases(plan, cases, n_threads, wanted[is_read])
        is_impossible |= log_weights == -np.inf
    for variable in set(cut).intersection(targets):
        own = (offsets[variable] <= wanted) & (wanted < offsets[variable + 1])
        answers[:, own] = cases.columns[variable][:, None] == np.arange(own.sum())
    return answers, is_impossible


def _states_of(variables: Collection[int], offsets: Sequence[int]) -> Ints:
    return np.array(
        [cell for variable in variables for cell in range(*offsets[variable : variable + 2])], np.int64
    )


def run_cases(
    plan: Plan, cases: Cases, n_threads: int, wanted: Ints = NOTHING, masses: Floats | None = None
) -> Batch:
    """Each case counts as often as its mass says."""
    work_size, n_variables, deadline = plan.program.work_size, len(plan.net.n_states), Deadline()
    log_weights, answers = np.empty(cases.n_rows), np.empty((cases.n_rows, len(wanted)))
    weights = np.ones(cases.n_rows) if masses is None else masses
    cost = work_size + 16 * len(plan.program.links)

    def run_share(share: tuple[int, int]) -> Floats:
        counts = np.zeros(len(plan.net.cells)) if plan.counting else NO_COUNTS
        for start, stop in spans(share[1] - share[0], min(_MOST_ROWS, 1 + CELLS_PER_CALL // cost)):
            with deadline.expiring_on_error():
                deadline.check()
                rows = slice(share[0] + start, share[0] + stop)
                states = cases.matrix(rows.start, rows.stop, n_variables)
                log_weights[rows], answers[rows] = _run_block(plan, states, weights[rows], counts, wanted)
        return counts

    shares = spans(cases.n_rows, 1 + max(cases.n_rows // _MOST_SHARES, _LEAST_SHARE // cost))
    counts = map_in_threads(run_share, shares, min(n_threads, MOST_BYTES // (8 * work_size)))
    return Batch(log_weights, answers, np.sum(counts, axis=0))


def _run_block(
    plan: Plan, states: Array, masses: Floats, counts: Floats, wanted: Ints, algebra: int = SUM
) -> tuple[Floats, Floats]:
    if plan.program.work_size > CELLS_PER_CALL:  # A block is one case, and must pause for Ctrl-C.
        log_weight, work = plan.run(Evidence(states[0], {}), mass=masses[0], counts=counts)
        return np.array([log_weight]), work[None, wanted]
    log_weights, answers = np.empty(len(states)), np.empty((len(states), len(wanted)))
    propagate_cases(plan.ready(algebra, counts), states, masses, wanted, answers, log_weights)
    if algebra == SUM and (again := np.isnan(log_weights)).any():
        log_weights[again], answers[again] = _run_block(
            plan, states[again], masses[again], counts, wanted, LOG_SUM
        )
    return log_weights, answers
