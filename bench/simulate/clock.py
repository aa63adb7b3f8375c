"""An event loop on virtual time."""

import asyncio
import selectors


class VirtualLoop(asyncio.SelectorEventLoop):
    """Skips to the next timer, where another loop would sleep."""

    def __init__(self) -> None:
        self._skipper = _Skipper()
        super().__init__(self._skipper)

    def time(self) -> float:
        return self._skipper.now


class _Skipper(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is None:
            raise RuntimeError("every task waits for another")
        self.now += timeout
        return []
