"""Read-only tokens for the API. Only their hashes are kept, so each is shown just once."""

import hashlib
import secrets
from collections.abc import Callable
from pathlib import Path
from unicodedata import normalize

from filelock import FileLock
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from zwitscher.errors import ZwitscherError, did_you_mean
from zwitscher.files import write_whole
from zwitscher.times import Instant, now

TOKENS_FILE = "tokens.json"
MOST_TOKENS = 50
LONGEST_NAME = 64


class BadNameError(ZwitscherError):
    pass


class NoSuchTokenError(ZwitscherError):
    pass


class Token(BaseModel):
    id: str = Field(description="The token itself begins with it.")
    name: str
    created: Instant


class NewToken(Token):
    token: str = Field(description="It is never shown again.")


class _Stored(Token):
    sha256: str


_FILE = TypeAdapter(list[_Stored])


def digest_of(token: str) -> str:
    """A token is 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(token.encode(errors="surrogatepass")).hexdigest()


class Tokens:
    """The command and the API may both change the file at any time."""

    def __init__(self, data: Path) -> None:
        self.path = data / TOKENS_FILE

    def listed(self) -> list[Token]:
        return [Token(**dict(each)) for each in self._read()]

    def digests(self) -> frozenset[str]:
        return frozenset(each.sha256 for each in self._read())

    def create(self, name: str) -> NewToken:
        name, token_id = _tidied(name), f"zwt_{secrets.token_hex(4)}"
        if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
            raise BadNameError(f"A token's name is 1 to {LONGEST_NAME} printable characters.")
        secret = f"{token_id}_{secrets.token_hex(32)}"
        new = NewToken(id=token_id, name=name, created=now(), token=secret)

        def added(stored: list[_Stored]) -> list[_Stored]:
            if any(_is_called(each, name) for each in stored):
                raise BadNameError(f"There is a token called {name!r} already.")
            if len(stored) >= MOST_TOKENS:
                raise ZwitscherError(f"There are {MOST_TOKENS} tokens already. Revoke one first.")
            return [*stored, _Stored(**dict(new), sha256=digest_of(secret))]

        self._change(added)
        return new

    def revoke(self, name_or_id: str) -> None:
        def removed(stored: list[_Stored]) -> list[_Stored]:
            kept = [each for each in stored if not _is_called(each, _tidied(name_or_id))]
            if len(kept) == len(stored):
                hint = did_you_mean(name_or_id, (each.name for each in stored))
                raise NoSuchTokenError(f"There is no such token.{hint}")
            return kept

        self._change(removed)

    def _change(self, changed: Callable[[list[_Stored]], list[_Stored]]) -> None:
        try:
            with FileLock(self.path.with_name(".tokens.lock")):
                write_whole(self.path, _FILE.dump_json(changed(self._read()), indent=2))
        except OSError as error:
            raise ZwitscherError(f"Cannot write {self.path}: {error.strerror}.") from None

    def _read(self) -> list[_Stored]:
        try:
            return _FILE.validate_json(self.path.read_bytes())
        except FileNotFoundError:
            return []
        except OSError as error:
            raise ZwitscherError(f"Cannot read {self.path}: {error.strerror}.") from None
        except ValidationError:
            raise ZwitscherError(
                f"{self.path} is damaged, so no token works. Delete it and make new ones."
            ) from None


def _tidied(name: str) -> str:
    return " ".join(normalize("NFC", name).split())


def _is_called(token: Token, name_or_id: str) -> bool:
    return name_or_id.casefold() in (token.id, token.name.casefold())
