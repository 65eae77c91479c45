"""A net's shape and weights, and its outputs for rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from prudent.core.arrays import Array, Floats, Ints, read_only
from prudent.core.errors import InputError
from prudent.core.lanes import N_SINGLES
from prudent.core.threads import map_in_threads, spans, thread_count
from prudent.learners.neural.functions import ACTIVATIONS, IDENTITY, LOGISTIC
from prudent.learners.neural.inputs import Inputs
from prudent.learners.neural.layout import Batch, Net, aligned_zeros, lay_out_layers, padded, stride_for
from prudent.learners.neural.passes import forward
from prudent.learners.neural.products import OVERHANG

NO_NOISE = np.zeros(0, np.float32)
_BLOCK = 144
_PRODUCTS_PER_TASK = 30_000_000


class OwnActivation(NamedTuple):
    """The user's function of an array of sums, and its derivative."""

    function: Callable[[Array], Any]
    derivative: Callable[[Array], Any]


@dataclass(frozen=True, eq=False)
class Network:
    """The `weights` are those of the embeddings, then each layer's matrix, whose last row is its biases.

    Attributes:
        sizes: The units of each hidden layer, and of the output.
        activation: A name, or the user's function and its derivative.
    """

    inputs: Inputs
    sizes: Ints
    activation: Any
    weights: Array

    @classmethod
    def random(
        cls, inputs: Inputs, sizes: Ints, activation: Any, n_rows: int, random: np.random.Generator
    ) -> "Network":
        """Small random weights, by Glorot's rule: signals neither grow nor fade from layer to layer."""
        parts = inputs.first_weights(n_rows, random)
        gain = 2 if isinstance(activation, str) and ACTIVATIONS[activation] == LOGISTIC else 6
        for n_in, n_out in lay_out_layers(inputs.features, sizes)[["n_in", "n_out"]].tolist():
            parts.append(random.uniform(-1, 1, (n_in + 1) * n_out) * (gain / (n_in + n_out)) ** 0.5)
        return cls(inputs, sizes, activation, np.concatenate(parts, dtype=np.float32))

    @cached_property
    def layers(self) -> Array:
        return lay_out_layers(self.inputs.features, self.sizes)

    def matrices(self, weights: Array) -> list[Array]:
        """Each layer's part of an array that is in the order of `weights`, as a view."""
        matrices, start = [], self.inputs.features["n_weights"].sum()
        for n_in, n_out in self.layers[["n_in", "n_out"]].tolist():
            matrices.append(weights[start : (start := start + (n_in + 1) * n_out)].reshape(-1, n_out))
        return matrices

    def places(self) -> Ints:
        """Where each of `weights` is among the padded weights of a Net."""
        sizes, firsts = self.inputs.features["n_weights"], self.inputs.features["first"]
        places = [np.arange(sizes.sum()) + np.repeat(firsts - (sizes.cumsum() - sizes), sizes)]
        for n_in, n_out, first, step in self.layers[["n_in", "n_out", "first", "step"]].tolist():
            places.append(np.add.outer(first + step * np.arange(n_in + 1), np.arange(n_out)).ravel())
        return np.concatenate(places)

    def new_net(self) -> Net:
        """A copy in the form that kernels take."""
        inputs, last = self.inputs, self.layers[-1]
        weights = aligned_zeros(last["first"] + (last["n_in"] + 1) * last["step"] + OVERHANG)
        weights[self.places()] = self.weights
        activation = IDENTITY if self.own_activation else ACTIVATIONS[self.activation]
        scaling = read_only(inputs.centres), read_only(inputs.factors), inputs.softness
        return Net(weights, self.layers, inputs.features, *scaling, activation)

    def new_batch(self, n_rows: int, noise: Array = NO_NOISE) -> Batch:
        stride = stride_for(n_rows)
        size = (self._output_lines.stop + N_SINGLES) * stride
        cells = aligned_zeros(2 * size) if n_rows > N_SINGLES else np.empty(2 * size, np.float32)
        return Batch(cells[:size], cells[size:], stride, noise)

    @cached_property
    def own_activation(self) -> OwnActivation | None:
        return None if isinstance(self.activation, str) else OwnActivation(*self.activation)

    def pass_forward(self, net: Net, batch: Batch, table: Floats, rows: Ints, seed: int = 0) -> None:
        """Kernels can't call the user's activation, so that is applied here, between the layers."""
        given = net, batch, table, rows, 0, padded(len(rows))
        if not self.own_activation:
            forward(*given, 0, len(self.sizes), seed)
            return
        for index, (line, size) in enumerate(self.layers[["line", "n_in"]].tolist()):
            if index:
                values, slopes = (lines.reshape(-1, batch.stride)[line : line + size] for lines in batch[:2])
                _activate(self.own_activation, values[:, : len(rows)], slopes[:, : len(rows)])
            forward(*given, index, index + 1, seed)

    def outputs(self, table: Floats, n_jobs: int | None, net: Net | None = None) -> Floats:
        """The sums that reach the output units, for each row, under these weights or those of `net`."""
        table, net = read_only(np.ascontiguousarray(table)), net or self._net
        if len(table) <= _BLOCK:
            return self._block_outputs(net, self.new_batch(len(table)), table, 0, len(table)).astype(
                float, "C"
            )
        outputs = np.empty((len(table), self.sizes[-1]))

        def fill(span: tuple[int, int]) -> None:
            batch = self.new_batch(_BLOCK)
            for start in range(*span, _BLOCK):
                stop = min(start + _BLOCK, span[1])
                outputs[start:stop] = self._block_outputs(net, batch, table, start, stop)

        n_blocks = max(2, _PRODUCTS_PER_TASK // (_BLOCK * len(self.weights)))
        map_in_threads(fill, spans(len(table), n_blocks * _BLOCK), thread_count(n_jobs))
        return outputs

    def check_fit(self, n_levels: Ints, n_outputs: int) -> None:
        sizes, weights = self.sizes, self.weights
        if not (
            self.inputs.fits(n_levels)
            and weights.ndim == sizes.ndim == 1
            and weights.dtype == np.float32
            and sizes[-1:].tolist() == [n_outputs]
            and ((sizes > 0) & (sizes <= len(weights))).all()
            and len(weights) == self._n_weights()
            and np.isfinite(weights).all()
            and (
                self.activation in ACTIVATIONS
                if isinstance(self.activation, str)
                else is_own(self.activation)
            )
        ):
            raise InputError(
                "The model's network is damaged: its weights don't fit its features or its layers."
            )

    def __reduce__(self) -> tuple[type["Network"], tuple[Any, ...]]:
        """Pickle the fields, and not what is cached."""
        return Network, (self.inputs, self.sizes, self.activation, self.weights)

    def _n_weights(self) -> int:
        in_layers = sum((n_in + 1) * n_out for n_in, n_out in self.layers[["n_in", "n_out"]].tolist())
        return int(self.inputs.features["n_weights"].sum() + in_layers)

    def _block_outputs(self, net: Net, batch: Batch, table: Floats, start: int, stop: int) -> Array:
        self.pass_forward(net, batch, table, np.arange(start, stop))
        return batch.values.reshape(-1, batch.stride)[self._output_lines, : stop - start].T

    @cached_property
    def _output_lines(self) -> slice:
        first = int(self.layers["line"][-1] + self.layers["n_in"][-1] + 1)
        return slice(first, first + int(self.sizes[-1]))

    @cached_property
    def _net(self) -> Net:
        return self.new_net()


def is_own(activation: object) -> bool:
    return isinstance(activation, tuple | list) and len(activation) == 2 and all(map(callable, activation))


def _activate(own: OwnActivation, values: Array, slopes: Array) -> None:
    """The kernel applied the identity, so it left the sums and slopes of 1, both times the dropout."""
    sums = np.divide(values, slopes, out=np.zeros(values.shape), where=slopes != 0)
    values[:] = slopes * own.function(sums.copy())
    slopes *= own.derivative(sums)
