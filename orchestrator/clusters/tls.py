"""Keeping one dead TLS connection from breaking the healthy ones.

On Python 3.14 and 3.15, a write to a dead TLS socket leaves an entry in the thread's OpenSSL error queue. The next
read of any socket on that thread then raises ``BrokenPipeError`` (python/cpython#148594). Dask serves all of a
process's connections on one thread, so each worker that leaves would cut others off.
"""

import contextlib
import functools
import ssl
from collections.abc import Callable

_CONTEXT = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@functools.cache
def isolate_tls_errors() -> None:
    """Empty the queue before each operation on a TLS socket of this process, as OpenSSL asks of its callers."""
    for name in ("read", "send", "do_handshake"):
        setattr(ssl.SSLSocket, name, _with_empty_queue(getattr(ssl.SSLSocket, name)))


def _with_empty_queue[**Arguments, Result](operation: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @functools.wraps(operation)
    def cleared(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with contextlib.suppress(ssl.SSLError):  # Python has no call to empty the queue, but this one does as it fails.
            _CONTEXT.set_ciphers("no-such-cipher")
        return operation(*args, **kwargs)

    return cleared
