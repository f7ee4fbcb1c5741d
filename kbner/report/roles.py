"""Which labels and relations play which part on a workflow card."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from kbner.errors import KbnerError
from kbner.files import check_format_version, read_toml

FORMAT_VERSION = 1
DEFAULT_FILE = Path(__file__).with_name("roles.toml")

THING_ROLES = ("workflow", "tool", "database", "data", "method", "platform", "environment")
DETAIL_ROLES = ("version", "citation", "description", "parameter", "developer", "licence")
_TABLES = {
    "labels": THING_ROLES,
    "relations": (*DETAIL_ROLES, "input", "output", "synonym"),
    "details": DETAIL_ROLES,
}
NAMED_ROLES = ("workflow", "tool", "database", "platform")

_Patterns = Mapping[str, list[str]]


@dataclass(frozen=True, slots=True)
class Roles:
    labels: _Patterns
    relations: _Patterns
    details: _Patterns

    def of_label(self, label: str) -> str | None:
        return _role(label, self.labels)

    def of_relation(self, relation_type: str) -> str | None:
        return _role(relation_type, self.relations)

    def of_detail(self, label: str) -> str | None:
        return _role(label, self.details)

    def is_linkable(self, label: str) -> bool:
        return self.of_label(label) in NAMED_ROLES


def load_roles(path: Path | None = None) -> Roles:
    """Read a roles file, or the one that comes with kbner."""
    return _default_roles() if path is None else _read(path)


@cache
def _default_roles() -> Roles:
    return _read(DEFAULT_FILE)


def _read(path: Path) -> Roles:
    record = read_toml(path)
    version = record.pop("format_version", FORMAT_VERSION)
    if not isinstance(version, int):
        raise KbnerError(f"{path}: format_version must be a whole number. Write {FORMAT_VERSION}.")
    check_format_version({"format_version": version}, FORMAT_VERSION, path)
    for table, roles in record.items():
        if table not in _TABLES or not isinstance(roles, dict):
            raise KbnerError(f"{path}: {table} is not one of the tables. Use [{'], ['.join(_TABLES)}].")
        for role, patterns in roles.items():
            if role not in _TABLES[table]:
                raise KbnerError(f"{path}: [{table}] has no role {role!r}. Use {', '.join(_TABLES[table])}.")
            if not (isinstance(patterns, list) and all(isinstance(pattern, str) for pattern in patterns)):
                raise KbnerError(f'{path}: {table}.{role} must be a list of names. Write it as ["A", "B"].')
    return Roles(*(record.get(table, {}) for table in _TABLES))


def _role(name: str, roles: _Patterns) -> str | None:
    fitting = (role for role, patterns in roles.items() if any(fnmatchcase(name.lower(), p.lower()) for p in patterns))
    return next(fitting, None)
