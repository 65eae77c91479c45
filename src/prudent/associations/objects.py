"""Numbering the items of Python lists in compiled code, through the interpreter's C interface.

Looking each item up from Python would take several times as long as the whole search. An object is passed
as its address, and is only borrowed. That is safe because:

- The GIL is held, so no other thread runs. A build of Python that has none never comes here.
- Only exact lists, tuples, `str` and `int` are read. For them, no call below runs Python code, makes an
  object or can fail, so the GIL is never let go.
- Between the two kernels other threads do run, so the second checks every type and length again.
"""

import sysconfig
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from prudent.associations.baskets import Baskets, collect
from prudent.associations.numbering import FULL, code_for, growing_tables, room_in
from prudent.core.arrays import Array, Ints
from prudent.core.intrinsics import WORD
from prudent.core.kernels import inline, kernel, subroutine, unsigned

_HAS_GIL = not sysconfig.get_config_var("Py_GIL_DISABLED")
_NOT_PLAIN = -1
_OBJECT, _INT = cgutils.voidptr_t, cgutils.int32_t
_TYPE_OFFSET = object.__basicsize__ - 8  # Every object's header ends with its type.


class _Types(NamedTuple):
    of_list: int = id(list)
    of_tuple: int = id(tuple)
    of_text: int = id(str)
    of_integer: int = id(int)


def from_plain_lists(lists: list[Any]) -> Baskets | None:
    """The baskets, or None unless they are lists or tuples, either all of `str` or all of `int`."""
    starts = np.zeros(len(lists) + 1, np.int64)
    if not (_HAS_GIL and type(lists) is list and _measure(id(lists), _Types(), starts)):
        return None
    codes, overflow = np.empty(starts[-1], np.int32), np.zeros(1, np.int64)
    for slots in growing_tables():
        items: list[Any] = [None] * room_in(slots)
        n_items = _number(id(lists), _Types(), starts, slots, codes, id(items), overflow)
        if n_items != FULL:
            break
    return collect(starts, codes, items[:n_items]) if n_items >= 0 else None


def _c_function(name: str, result: ir.Type, *parameters: ir.Type) -> Callable[..., int]:
    """A function of the C interface. To a kernel, its arguments and result are all 64-bit integers."""

    def lower(_: Any, builder: Any, __: Any, packed: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, parameters), name)
        words = cgutils.unpack_tuple(builder, packed[0], len(parameters))
        arguments = [
            builder.inttoptr(word, kind) if kind is _OBJECT else builder.trunc(word, kind)
            for word, kind in zip(words, parameters, strict=True)
        ]
        value = builder.call(function, arguments)
        if isinstance(result, ir.VoidType):
            return WORD(0)
        return builder.ptrtoint(value, WORD) if result is _OBJECT else builder.sext(value, WORD)

    def typed(_: Any, *arguments: Any) -> Any:
        return types.int64(types.StarArgTuple.from_types([types.int64] * len(arguments))), lower

    typed.__name__ = typed.__qualname__ = name
    return numba.extending.intrinsic(typed)  # type: ignore[no-any-return]


def _read_type(_: Any, address: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.load(
            builder.inttoptr(builder.add(arguments[0], WORD(_TYPE_OFFSET)), WORD.as_pointer())
        )

    return types.int64(address), lower


_type_of: Callable[[int], int] = numba.extending.intrinsic(_read_type)
_take_gil = _c_function("PyGILState_Ensure", _INT)
_give_gil = _c_function("PyGILState_Release", ir.VoidType(), _INT)
_list_size = _c_function("PyList_Size", WORD, _OBJECT)
_list_item = _c_function("PyList_GetItem", _OBJECT, _OBJECT, WORD)
_set_list_item = _c_function("PyList_SetItem", _INT, _OBJECT, WORD, _OBJECT)
_tuple_size = _c_function("PyTuple_Size", WORD, _OBJECT)
_tuple_item = _c_function("PyTuple_GetItem", _OBJECT, _OBJECT, WORD)
_new_reference = _c_function("Py_NewRef", _OBJECT, _OBJECT)
_hash = _c_function("PyObject_Hash", WORD, _OBJECT)
_length = _c_function("PyUnicode_GetLength", WORD, _OBJECT)
_value = _c_function("PyLong_AsLongLongAndOverflow", WORD, _OBJECT, _OBJECT)


@inline
def _size(sequence: int, known: _Types) -> int:
    if _type_of(sequence) == known.of_list:
        return _list_size(sequence)
    return _tuple_size(sequence) if _type_of(sequence) == known.of_tuple else _NOT_PLAIN


@kernel
def _measure(lists: int, known: _Types, starts: Ints) -> bool:
    gil = _take_gil()
    is_plain = _list_size(lists) == len(starts) - 1
    for basket in range(len(starts) - 1 if is_plain else 0):
        size = _size(_list_item(lists, basket), known)
        is_plain &= size != _NOT_PLAIN
        starts[unsigned(basket + 1)] = starts[unsigned(basket)] + size
    _give_gil(gil)
    return is_plain


@kernel
def _number(
    lists: int, known: _Types, starts: Ints, slots: Ints, codes: Array, items: int, overflow: Ints
) -> int:
    gil = _take_gil()
    status = _NOT_PLAIN
    if _list_size(lists) == len(starts) - 1:  # Another thread has had a turn since they were measured.
        status = _number_items(lists, known, starts, slots, codes, items, overflow)
    _give_gil(gil)
    return status


@subroutine
def _number_items(
    lists: int, known: _Types, starts: Ints, slots: Ints, codes: Array, items: int, overflow: Ints
) -> int:
    """Fill `codes` and `items`. Returns the number of items, or FULL or _NOT_PLAIN.

    The key of an integer is its value, and that of text is Python's own 64-bit hash of it.
    """
    n_items = kind = 0
    for basket in range(len(starts) - 1):
        sequence, start = _list_item(lists, basket), starts[unsigned(basket)]
        size, is_list = _size(sequence, known), _type_of(sequence) == known.of_list
        if size != starts[unsigned(basket + 1)] - start:
            return _NOT_PLAIN
        for position in range(size):
            item = _list_item(sequence, position) if is_list else _tuple_item(sequence, position)
            kind = kind or _type_of(item)
            if _type_of(item) == kind == known.of_text:
                key = _hash(item) + _length(item)  # 'ab' and '\u6261' have the same bytes, and hash.
            elif _type_of(item) == kind == known.of_integer:
                key = _value(item, overflow.ctypes.data)
                if overflow[0]:
                    return _NOT_PLAIN
            else:
                return _NOT_PLAIN
            code = code_for(slots, key, n_items)
            if code == n_items:
                _set_list_item(items, code, _new_reference(item))
                n_items += 1
            elif code == FULL:
                return FULL
            codes[unsigned(start + position)] = code
    return n_items
