"""Who may use the station: those with the password or a token, and browsers that signed in."""

import hmac
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from zwitscher.credentials import SECRETS_FILE, Credentials, load_credentials
from zwitscher.errors import ZwitscherError
from zwitscher.settings import Settings
from zwitscher.tokens import Tokens, digest_of

SESSION_SECONDS = 90 * 24 * 3600
ATTEMPTS = 10
ATTEMPT_SECONDS = 60
KEYS_REMEMBERED = 10_000

Content = TypeVar("Content")


class TooManyAttemptsError(Exception):
    pass


class Failures(OrderedDict[str, deque[float]]):
    """The times of the latest failures under each key."""

    def add(self, key: str) -> None:
        self.setdefault(key, deque(maxlen=ATTEMPTS)).append(time.monotonic())
        self.move_to_end(key)
        if len(self) > KEYS_REMEMBERED:
            self.popitem(last=False)

    def too_many(self, key: str) -> bool:
        times = self.get(key, deque())
        return len(times) == ATTEMPTS and time.monotonic() - times[0] < ATTEMPT_SECONDS


class Watched(Generic[Content]):
    """Call it for a file's content, which is read again when the file has changed."""

    def __init__(self, path: Path, read: Callable[[], Content]) -> None:
        self._path, self._read = path, read
        self._version, self._content = self._present_version(), read()

    def __call__(self) -> Content:
        if (version := self._present_version()) != self._version:
            self._content, self._version = self._read(), version
        return self._content

    def _present_version(self) -> tuple[int, ...]:
        with suppress(OSError):
            facts = self._path.stat()
            return facts.st_mtime_ns, facts.st_ino, facts.st_size
        return ()


class Access:
    """A reset password or a revoked token holds at once, without a restart."""

    def __init__(self, settings: Settings) -> None:
        self.tokens = Tokens(settings.data)
        self._settings = settings
        self._known = load_credentials(settings)
        self._credentials = Watched(settings.data / SECRETS_FILE, self._read_credentials)
        self._digests = Watched(self.tokens.path, self._read_digests)
        self._failures = Failures()
        # Browsers share cookies between ports, so two stations on one host need two names.
        self.cookie = f"zwitscher_{digest_of(self._credentials().session_key)[:8]}"

    @property
    def password(self) -> str:
        return self._credentials().password

    def check_password(self, attempt: str, address: str) -> bool:
        """A program that repeats an old password is slowed without locking its neighbours out."""
        repetition = f"{address} {hash(attempt)}"
        if self._failures.too_many(address) or self._failures.too_many(repetition):
            raise TooManyAttemptsError
        if _same(attempt, self.password):
            return True
        if repetition not in self._failures:
            self._failures.add(address)
        self._failures.add(repetition)
        return False

    def check_token(self, attempt: str) -> bool:
        """None can be guessed, so wrong passwords from the same address do not lock it out."""
        return digest_of(attempt) in self._digests()

    def new_session(self) -> str:
        return self._signed(str(int(time.time()) + SESSION_SECONDS))

    def check_session(self, token: str) -> bool:
        expiry = token.partition(".")[0]
        return _same(token, self._signed(expiry)) and int(expiry) > time.time()

    def _signed(self, expiry: str) -> str:
        """The password is part of the key, so a new password ends every session."""
        credentials = self._credentials()
        key = _bytes(credentials.session_key + credentials.password)
        return f"{expiry}.{hmac.digest(key, _bytes(expiry), 'sha256').hex()}"

    def _read_credentials(self) -> Credentials:
        """Only a start makes new ones, since the broker and the services must share them."""
        if (self._settings.data / SECRETS_FILE).exists():
            self._known = load_credentials(self._settings)
        return self._known

    def _read_digests(self) -> frozenset[str]:
        try:
            return self.tokens.digests()
        except ZwitscherError:  # the list of tokens names the cause
            return frozenset()


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(_bytes(one), _bytes(other))
