"""A cache that does not keep its owner alive."""

import weakref
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")


def method_cache(method: Callable[..., T], size: int) -> Callable[..., T]:
    """`lru_cache` on a bound method makes a cycle, and an old snapshot would stay in memory."""
    held = weakref.WeakMethod(method)

    @lru_cache(size)
    def call(*arguments: str) -> T:
        bound = held()
        assert bound
        return bound(*arguments)

    return call
