"""A connection that prepares each statement once, and runs many transactions in one round trip.

It calls libpq itself, since a cursor that meets an error drops the results before it.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import takewhile
from select import POLLIN, POLLOUT
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import error_from_result
from psycopg.rows import TupleRow

from tillproof.infra.database import ASSUME_RUNTIME_ROLE
from tillproof.infra.polling import is_ready

# A plan is kept however its tables grow, so it must not count on their being small.
_PLAN_ONCE = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off"
_PLACEHOLDER = re.compile(r"%\((\w+)\)s")
_SUCCEEDED = (pq.ExecStatus.COMMAND_OK, pq.ExecStatus.TUPLES_OK)

Transaction = Sequence[bytes]
"""Whole commands, with nothing left to fill in."""


class PreparedConnection(psycopg.Connection[TupleRow]):
    def set_up(self) -> None:
        self.execute(f"{ASSUME_RUNTIME_ROLE}; {_PLAN_ONCE}")
        self._names: dict[tuple[bytes, tuple[int, ...]], bytes] = {}
        self._adapter = Transformer(self)
        self._escaping = pq.Escaping(self.pgconn)

    def commands(self, statement: str, values: Mapping[str, Any]) -> list[bytes]:
        """One for each part between semicolons."""
        return [self._call(text, [values[it] for it in names]) for text, names in _parts(statement)]

    def outcomes(self, transactions: Sequence[Transaction]) -> Iterator[list[TupleRow] | Exception]:
        """For each, once it has committed, its last command's rows; or else why it failed.

        Raises OperationalError if the connection is lost, when the rest may or may not have run.
        """
        left = deque(transactions)
        while left:
            script = b";COMMIT AND CHAIN;".join(map(b";".join, left))
            answers = self._answers(b"BEGIN;%b;COMMIT" % script)
            succeeded = list(takewhile(lambda it: it.status in _SUCCEEDED, answers))
            # After an error, Postgres skips the rest of the script.
            failure = answers[len(succeeded)] if len(succeeded) < len(answers) else None
            results = deque(succeeded[1:])
            while left and len(results) >= (count := len(left[0]) + 1):
                *_, last, _commit = [results.popleft() for _ in range(count)]
                left.popleft()
                self._adapter.set_pgresult(last)
                yield self._adapter.load_rows(0, last.ntuples, tuple)
            if failure is not None:
                self._raise_if_broken(failure)
                self.rollback()
                left.popleft()
                yield error_from_result(failure)

    def _call(self, text: bytes, given: list[Any]) -> bytes:
        arguments = self._adapter.dump_sequence(given, [PyFormat.TEXT] * len(given))
        types = self._adapter.types or ()
        if (name := self._names.get((text, types))) is None:
            name = b"statement_%d" % len(self._names)
            if (result := self.pgconn.prepare(name, text, types)).status not in _SUCCEEDED:
                self._raise_if_broken(result)
                raise error_from_result(result)
            self._names[text, types] = name
        quoted = [b"NULL" if it is None else self._escaping.escape_literal(it) for it in arguments]
        return b"EXECUTE %b(%b)" % (name, b",".join(quoted)) if quoted else b"EXECUTE %b" % name

    def _answers(self, script: bytes) -> list[pq.abc.PGresult]:
        pgconn, results = self.pgconn, list[pq.abc.PGresult]()
        pgconn.send_query(script)
        while pgconn.flush():
            is_ready(pgconn.socket, POLLIN | POLLOUT, within_seconds=1)
            pgconn.consume_input()
        while True:
            while pgconn.is_busy():
                is_ready(pgconn.socket, POLLIN, within_seconds=1)
                pgconn.consume_input()
            if (result := pgconn.get_result()) is None:
                return results
            results.append(result)

    def _raise_if_broken(self, failure: pq.abc.PGresult) -> None:
        if self.broken:
            raise psycopg.OperationalError(failure.get_error_message())


@cache
def _parts(statement: str) -> list[tuple[bytes, list[str]]]:
    return [_numbered(part) for part in statement.split(";")]


def _numbered(statement: str) -> tuple[bytes, list[str]]:
    """With $1, $2 and so on for its placeholders, and the names that these stand for."""
    names = list(dict.fromkeys(_PLACEHOLDER.findall(statement)))
    return _PLACEHOLDER.sub(lambda it: f"${names.index(it[1]) + 1}", statement).encode(), names
