"""A net in training: the memory that the kernels need, and passes over the rows."""

from contextlib import AbstractContextManager
from functools import cached_property

import numpy as np

from prudent.core import team
from prudent.core.arrays import Array, Floats
from prudent.core.deadline import Deadline
from prudent.core.threads import spans
from prudent.learners.neural.layout import Net, aligned_zeros, padded, stride_for
from prudent.learners.neural.network import NO_NOISE, Network
from prudent.learners.neural.passes import LOSSES
from prudent.learners.neural.settings import STOCHASTIC, Settings
from prudent.learners.neural.steps import (
    ADAM,
    LEADER,
    MEASURE,
    MOMENTUM,
    NESTEROV,
    PLAN,
    SUM,
    Examples,
    Job,
    take_part,
)

# In weights times rows.
_WORK_PER_THREAD = 500_000
_WORK_PER_CALL = 500_000_000
_ROWS_WORTH_A_MOVE = 30

_WHOLE_TABLE_BATCH = 240
_NOISE = 4096
_RATE, _EMBEDDING_RATE = 0.06, 0.03
_AVERAGED_SHARE = 0.02


class Trainer:
    def __init__(
        self,
        network: Network,
        examples: Examples,
        loss: str,
        settings: Settings,
        alpha: float,
        random: np.random.Generator,
        n_threads: int,
        deadline: Deadline,
    ) -> None:
        """`alpha` is the penalty for rows whose mean weight is 1."""
        self.network, self.places, self.n_rows = network, network.places(), len(examples.target)
        self._settings, self._alpha, self._random, self._deadline = settings, alpha, random, deadline
        is_stochastic = settings.solver in STOCHASTIC
        self._batch_size = int(min(settings.batch_size if is_stochastic else _WHOLE_TABLE_BATCH, self.n_rows))
        self.n_batches = -(-self.n_rows // self._batch_size)
        self._work = int(network.layers["n_in"] @ network.sizes) * self._batch_size
        n_tasks = max(1, min(n_threads, self._work // _WORK_PER_THREAD, self._batch_size // 16))
        self._job = self._new_job(examples, loss, n_tasks, self._noise() if is_stochastic else NO_NOISE)

    def with_helpers(self) -> AbstractContextManager[None]:
        return team.helped(self._job.board, lambda member: take_part(self._job, 0, np.ones(0), member))

    def epoch(self, schedule: Floats) -> float:
        """Step once for each batch, at these shares of the learning rate. Returns the mean loss."""
        settings = self._settings
        if settings.shuffle and self.n_batches > 1:
            self._random.shuffle(self._job.order)
        with_momentum = NESTEROV if settings.nesterovs_momentum else MOMENTUM
        return self._pass(ADAM if settings.solver == "adam" else with_momentum, schedule)

    def result(self) -> Net:
        """What the epochs have come to so far."""
        net = self._job.net
        return net._replace(weights=self._job.average) if self._job.plan["averaging"][0] else net

    def objective(self, weights: Floats) -> float:
        """The mean loss of all rows under these weights, plus their penalty."""
        self._job.net.weights[self.places] = weights
        return self._pass(MEASURE, np.ones(self.n_batches)) + self.penalty(weights)

    def objective_and_gradient(self, weights: Floats) -> tuple[float, Floats]:
        self._job.net.weights[self.places], self._job.mean[:] = weights, 0
        loss = self._pass(SUM, np.ones(self.n_batches))
        gradient = self._job.mean[self.places] + self._alpha * self.is_penalised * weights
        return loss + self.penalty(weights), gradient / self.n_rows

    def penalty(self, weights: Floats) -> float:
        return float(self._alpha / 2 * np.square(weights * self.is_penalised).sum() / self.n_rows)

    @cached_property
    def is_penalised(self) -> Array:
        """Which weights join two layers. The others are biases, or belong to embeddings."""
        is_penalised = np.zeros(len(self.places), bool)
        for matrix in self.network.matrices(is_penalised):
            matrix[:-1] = True
        return is_penalised

    def _pass(self, rule: int, schedule: Floats) -> float:
        job, total, is_own = self._job, 0.0, bool(self.network.own_activation)
        job.plan["rule"] = rule
        per_call = _WORK_PER_CALL // (self._work + _ROWS_WORTH_A_MOVE * len(self.places))
        for start, stop in spans(self.n_batches, 1 if is_own else max(1, per_call)):
            self._deadline.check()
            if is_own:
                rows = job.order[start * self._batch_size : stop * self._batch_size]
                seed = int(self._random.integers(2**62)) if len(job.batch.noise) else 0
                self.network.pass_forward(job.net, job.batch, job.examples.table, rows, seed)
            total += take_part(job, start, schedule[start:stop], LEADER)
        return total / self.n_rows

    def _noise(self) -> Array:
        """Zeros for dropped units. The others grow to make up for them, so predicting needs no correction."""
        if not (dropout := self._settings.dropout):
            return NO_NOISE
        is_kept = self._random.permutation(size := _NOISE + 2 * self._batch_size) >= dropout * size
        return (is_kept / max(is_kept.mean(), 1 / size)).astype(np.float32)

    def _rates(self) -> Floats:
        """Adam moves every weight about equally, so a unit with many inputs needs a lower rate."""
        if self._settings.learning_rate_init is None:
            return np.append(_RATE / np.sqrt(self.network.layers["n_in"] + 1), _EMBEDDING_RATE)
        return np.full(len(self.network.sizes) + 1, float(self._settings.learning_rate_init))

    def _plan(self, loss: str) -> Array:
        settings, plan = self._settings, np.zeros(1, PLAN)
        n_averaged = max(1, _AVERAGED_SHARE * settings.max_iter * self.n_batches * settings.averaging)
        for name, value in {
            "loss": LOSSES[loss],
            "batch_size": self._batch_size,
            "seed": self._random.integers(2**62),
            "is_forward_done": bool(self.network.own_activation),
            "alpha": self._alpha,
            "decay": settings.weight_decay,
            "beta_1": settings.beta_1 if settings.solver == "adam" else settings.momentum,
            "beta_2": settings.beta_2,
            "epsilon": settings.epsilon,
            "averaging": 1 - 1 / n_averaged,
        }.items():
            plan[name] = value
        return plan

    def _new_job(self, examples: Examples, loss: str, n_tasks: int, noise: Array) -> Job:
        net, batch = self.network.new_net(), self.network.new_batch(self._batch_size, noise)
        return Job(
            board=team.new_board(n_tasks),
            n_tasks=n_tasks,
            plan=self._plan(loss),
            net=net,
            batch=batch,
            examples=examples,
            order=np.arange(self.n_rows),
            rates=self._rates(),
            targets=aligned_zeros(batch.stride),
            shares=aligned_zeros(batch.stride),
            losses=np.zeros(batch.stride),
            by_row=aligned_zeros(batch.stride * stride_for(int(padded(self.network.sizes).sum()))),
            **{name: aligned_zeros(len(net.weights)) for name in ("gradient", "mean", "square", "average")},
        )
