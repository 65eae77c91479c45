"""Steps of gradient descent, shared among a team of threads.

A step has two stages. First each thread takes some rows of the batch forward and back. Then each takes some
of the weights, sums their gradient over all the rows, and moves them. So no sum is ever split between
threads, and their number changes no result.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from prudent.core import team
from prudent.core.arrays import Array, Floats, Ints
from prudent.core.kernels import inline, kernel, subroutine, unsigned
from prudent.core.lanes import N_SINGLES, load, multiply_add, square_root, store
from prudent.core.numerics import scramble
from prudent.learners.neural.embeddings import embedding_gradient
from prudent.learners.neural.layout import Batch, Net
from prudent.learners.neural.passes import backward, compare, forward
from prudent.learners.neural.products import TILE_ROWS, Matrix, multiply, transpose

LEADER = 0
MEASURE, SUM, MOMENTUM, NESTEROV, ADAM = range(5)  # What is done with a batch's gradient.
_ROWS, _WEIGHTS = range(2)
_ROWS_OF_WEIGHTS = 8 * TILE_ROWS  # So few that their gradient is still in the cache when they are moved.
_TINY = 1e-30  # Keeps the moments of idle weights from decaying into the slow, subnormal floats.

# What the leader tells the team. Python sets the fields up to `averaging`.
PLAN = np.dtype(
    [(name, np.int64) for name in ("rule", "loss", "batch_size", "seed", "is_forward_done")]
    + [(name, np.float64) for name in ("alpha", "decay", "beta_1", "beta_2", "epsilon", "averaging")]
    + [(name, np.int64) for name in ("stage", "first", "n_rows", "n_steps")]
    + [(name, np.float64) for name in ("rate", "correction", "recency")]
)


class Examples(NamedTuple):
    """Rows to learn from. `importance` is each row's weight over the mean weight."""

    table: Floats
    target: Array
    importance: Array


class Job(NamedTuple):
    """All that the team shares.

    Attributes:
        order: The rows of the examples, one batch after another.
        rates: The learning rate of each layer, and last that of the embeddings.
        targets, shares, losses: One for each place of the batch.
        by_row: The deltas again, with those of one row side by side.
        gradient, mean, square, average: One for each weight. `mean` is also the velocity, or the sum.
    """

    board: Ints
    n_tasks: int
    plan: Array
    net: Net
    batch: Batch
    examples: Examples
    order: Ints
    rates: Floats
    targets: Array
    shares: Array
    losses: Floats
    by_row: Array
    gradient: Array
    mean: Array
    square: Array
    average: Array


@kernel
def take_part(job: Job, first_batch: int, schedule: Floats, member: int) -> float:
    """As the leader, take a step for each factor of the schedule, and return the sum of the rows' losses.
    As any other member, help until disbanded."""
    if member != LEADER:
        stage = team.wait_for_step(job.board, 0)
        while stage != team.DISBANDED:
            _work_on(job, stage, member)
            stage = team.wait_for_step(job.board, stage)
        return 0.0
    plan, total = job.plan[0], 0.0
    for index in range(len(schedule)):
        plan.first = (first_batch + index) * plan.batch_size
        plan.n_rows = min(plan.batch_size, len(job.order) - plan.first)
        plan.n_steps += 1
        plan.rate = schedule[index]
        # Running means start at zero, and these make up for it.
        plan.correction = math.sqrt(_filled(plan.beta_2, plan.n_steps)) / _filled(plan.beta_1, plan.n_steps)
        plan.recency = (1 - plan.averaging) / _filled(plan.averaging, plan.n_steps)
        for kind in range(1 if plan.rule == MEASURE else 2):
            plan.stage = kind
            stage = team.announce(job.board)
            _work_on(job, stage, member)
            team.wait_for_tasks(job.board, stage, job.n_tasks)
        for place in range(plan.n_rows):
            total += job.losses[place] * plan.n_rows
    return total


@inline
def _filled(memory: float, n_steps: int) -> float:
    return 1 - math.pow(memory, float(n_steps))


@subroutine
def _work_on(job: Job, stage: int, member: int) -> None:
    for turn in range(job.n_tasks):
        task = (member + turn) % job.n_tasks
        if team.claim(job.board, stage, task):
            if job.plan[0].stage == _ROWS:
                _pass_rows(job, task)
            else:
                _move_weights(job, task)
            team.finish(job.board)


@inline
def _part(length: int, unit: int, task: int, n_tasks: int) -> tuple[int, int]:
    """A task's part of range(length), in whole units."""
    n_units = (length + unit - 1) // unit
    return n_units * task // n_tasks * unit, n_units * (task + 1) // n_tasks * unit


@inline
def _pass_rows(job: Job, task: int) -> None:
    plan, net, batch, examples = job.plan[0], job.net, job.batch, job.examples
    rows = job.order[plan.first : plan.first + plan.n_rows]
    start, stop = _part(plan.n_rows, N_SINGLES, task, job.n_tasks)
    for place in range(start, stop):
        row = unsigned(rows[min(place, plan.n_rows - 1)])
        job.targets[unsigned(place)] = examples.target[row]
        job.shares[unsigned(place)] = examples.importance[row] / plan.n_rows if place < plan.n_rows else 0.0
    if not plan.is_forward_done:
        seed = scramble(plan.seed, plan.n_steps)
        forward(net, batch, examples.table, rows, start, stop, 0, len(net.layers), seed)
    compare(net, batch, plan.loss, job.targets, job.shares, job.losses, start, stop)
    if plan.rule == MEASURE:
        return
    backward(net, batch, start, stop, net.layers[0].first > 0)
    width = len(job.by_row) // batch.stride
    for index in range(len(net.layers)):
        layer = net.layers[index]
        deltas = Matrix(batch.deltas, (layer.line + layer.n_in + 1) * batch.stride + start, batch.stride, 1)
        transpose(
            deltas, Matrix(job.by_row, start * width + layer.by_row, width, 1), layer.n_out, stop - start
        )


@inline
def _move_weights(job: Job, task: int) -> None:
    """A weight's gradient is the sum over the rows of its input's value times its output's delta."""
    plan, net, batch = job.plan[0], job.net, job.batch
    for index in range(len(net.layers)):
        layer = net.layers[index]
        deltas = Matrix(job.by_row, layer.by_row, len(job.by_row) // batch.stride, 1)
        start, stop = _part(layer.n_in + 1, TILE_ROWS, task, job.n_tasks)
        for row in range(start, min(stop, layer.n_in + 1), _ROWS_OF_WEIGHTS):
            n_inputs = min(_ROWS_OF_WEIGHTS, stop - row, layer.n_in + 1 - row)
            inputs = Matrix(batch.values, (layer.line + row) * batch.stride, batch.stride, 1)
            gradient = Matrix(job.gradient, layer.first + row * layer.step, layer.step, 1)
            multiply(inputs, deltas, gradient, n_inputs, plan.n_rows, layer.n_out, False)
            first, end = gradient.first, gradient.first + n_inputs * layer.step
            _move(job, first, end, layer.first + layer.n_in * layer.step, job.rates[index])
    for index in range(task, len(net.features), job.n_tasks):
        feature = net.features[index]
        if feature.n_weights:
            embedding_gradient(net, batch, index, plan.n_rows, job.gradient)
            first = feature.first
            _move(job, first, first + feature.n_weights, first, job.rates[len(net.layers)])


@subroutine
def _move(job: Job, start: int, stop: int, first_free: int, rate: float) -> None:
    """Apply the rule to these weights. Those from `first_free` on are neither penalised nor decayed."""
    plan: Any = job.plan[0]
    rule, rate, beta_1, beta_2 = plan.rule, rate * plan.rate, plan.beta_1, plan.beta_2
    stride, epsilon, recency = rate * plan.correction, plan.epsilon, plan.recency
    penalty, shrinkage = plan.alpha / plan.n_rows, 1 - rate * plan.decay
    for at in range(start, stop, N_SINGLES):
        weights, gradient, mean = load(job.net.weights, at), load(job.gradient, at), load(job.mean, at)
        if rule == SUM:
            store(job.mean, at, multiply_add(gradient, plan.n_rows, mean))
            continue
        if at < first_free:
            gradient = multiply_add(weights, penalty, gradient)
            weights *= shrinkage
        if rule == ADAM:
            mean = beta_1 * mean + multiply_add(gradient, 1 - beta_1, _TINY)
            square = beta_2 * load(job.square, at) + multiply_add(gradient * gradient, 1 - beta_2, _TINY)
            weights -= stride * mean / (square_root(square) + epsilon)
            store(job.square, at, square)
        else:
            mean = beta_1 * mean - multiply_add(gradient, rate, _TINY)
            weights += beta_1 * mean - rate * gradient if rule == NESTEROV else mean
        store(job.mean, at, mean)
        store(job.net.weights, at, weights)
        if recency < 1:
            average = load(job.average, at)
            store(job.average, at, multiply_add(weights - average, recency, average))
