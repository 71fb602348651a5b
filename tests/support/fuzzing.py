"""Damaged versions of a good input, and bounds on what a parser may do with them."""

import os
import resource
import signal
import string
from contextlib import contextmanager, suppress

import psutil
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from zwitscher.errors import ZwitscherError

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 40))
# Far beyond any healthy run: they catch what never ends, or asks for all there is.
MOST_CPU_SECONDS = 10
MOST_BYTES = 500_000_000

IN_A_VALUE = f"{string.ascii_letters}{string.digits}._".encode()
NUMBERS = [
    number.to_bytes(4, order, signed=True)
    for number in (0, 1, -1, -4, 255, 2**16, 2**24, 2**31 - 1, -(2**31))
    for order in ("little", "big")
]
WORDS = [
    *(each.encode() for each in "\0\n\r\t ,;|\"'[]{}=.:-+_/\\#~%0é²٣\u2028\ufeff"),
    *rb"nan inf -1 1e999 null true [] {} \u0000 \ud800 ~nobody-here/ 0000 9999 [[a]] self".split(),
    *(b"\xff\xfe", b"9" * 30, b"9" * 5000, b"a" * 5000, b" " * 20_000, b"[" * 3000, b"1," * 5000),
]


def damaged(originals, pieces=WORDS):
    """Pieces are written over parts of one of the originals, put in, or put in a value's place."""

    def apply(content, edits):
        for share, kind, piece in edits:
            at = share * len(content) // 10_000
            rest = content[at:]
            if kind == "over":
                rest = rest[len(piece) :]
            elif kind == "value":
                at = len(content[:at].rstrip(IN_A_VALUE))
                rest = rest.lstrip(IN_A_VALUE)
            elif kind == "end":
                rest = b""
            content = content[:at] + piece + rest
        return content

    def edits_from(chance):
        kinds = ["over"] * 30 if pieces is NUMBERS else ["over", "value", "value"] * 5
        return [
            (
                chance.randrange(10_000),
                chance.choice([*kinds, "in", "in", "end"]),
                chance.choice([*pieces, chance.randbytes(2)]),
            )
            for _ in range(chance.choice([1, 1, 2, 4]))
        ]

    edits = st.randoms(use_true_random=True).map(edits_from)
    return st.builds(apply, st.sampled_from(originals), edits)


def fuzz(**strategies):
    relaxed = settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
    return lambda test: relaxed(given(**strategies)(test))


@contextmanager
def result_or_refusal(refusal=ZwitscherError):
    """Any other exception fails the test, as do too much time and too much memory."""

    def give_up(*_):
        raise AssertionError("it does not end")

    limits = resource.getrlimit(resource.RLIMIT_DATA)
    most = psutil.Process().memory_info().data + MOST_BYTES
    handler = signal.signal(signal.SIGVTALRM, give_up)
    resource.setrlimit(resource.RLIMIT_DATA, (most, limits[1]))
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_CPU_SECONDS)
    try:
        with suppress(refusal):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        resource.setrlimit(resource.RLIMIT_DATA, limits)
        signal.signal(signal.SIGVTALRM, handler)
