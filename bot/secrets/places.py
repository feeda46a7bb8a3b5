"""Which places in a document hold secrets, going by its kind and its keys."""

import re
from enum import Enum
from typing import Any

from bot.secrets.names import Naming, is_never_a_secret, is_secret, naming_of


class Secrecy(Enum):
    """What is known of a value from the place where it stands."""

    NONE = "none"
    # Under a name such as `checksum`, where random text is expected.
    PUBLIC = "public"
    # In a schema, whose keys and descriptions speak of secrets and hold none.
    SCHEMA = "schema"
    # Under a name such as `password` or `credentials`.
    NAMED = "named"
    # In a Secret's data.
    IN_SECRET = "in a Secret"
    # Under a path of `diff.mask`.
    CONFIGURED = "configured"


_PUBLIC_IN_A_SECRET = ("apiVersion", "kind", "metadata", "type", "immutable")
# Beside `kind: Secret`, these select Secrets, as in a kustomize patch's target or a ReferenceGrant.
_SELECTING = ("group", "apiGroup", "version", "namespace", "path", "labelSelector", "annotationSelector")
# Under a key such as `secret` or `credentials`, these say where a secret is or how it is used, not what it is.
_ABOUT_A_SECRET = re.compile(
    r"name|namespace|path|mountPath|audience|expirationSeconds|defaultMode|mode|type|kind|status|description|severity"
    r"|labels|annotations|secretName|existing\w+|\w+Ref|valueFrom"
)
# Beside one of these, `key` is the name of an entry in a Secret.
_LOCATORS = frozenset({"name", "path", "secretName"})
# The keys that hold the value of an entry, each with the keys that can hold its name.
NAMED_BY = {"value": ("name", "key"), "Value": ("Name", "Key"), "ParameterValue": ("ParameterKey",)}
_VALUES_IN_A_SCHEMA = ("default", "example", "const")
# As text these are secrets, but as mappings they are settings, whose secrets have names of their own.
_SECTIONS = ("authorization", "htpasswd", "onepassword")
_FLAG = re.compile(r"-[\w.-]+")


def _by_name(name: str, value: Any) -> Secrecy:
    naming = naming_of(name)
    if naming is Naming.PLAIN:
        return Secrecy.NONE
    if naming is Naming.PUBLIC:
        return Secrecy.PUBLIC
    if isinstance(value, dict) and name.lower() in _SECTIONS:
        return Secrecy.NONE
    if isinstance(value, dict | list | tuple):
        return Secrecy.NAMED if naming is Naming.SECRET else Secrecy.NONE
    return Secrecy.NAMED if is_secret(name, value) else Secrecy.NONE


def _is_secret_data(mapping: dict[Any, Any], key: Any) -> bool:
    if mapping.get("kind") != "Secret" or key in _PUBLIC_IN_A_SECRET or key in _SELECTING:
        return False
    # With a `name` of its own, the mapping only refers to a Secret.
    return "name" not in mapping or key in ("data", "stringData")


def _is_schema(mapping: dict[Any, Any], key: Any) -> bool:
    return key == "openAPIV3Schema" or (key == "properties" and mapping.get("type") == "object")


def _name_of_entry(mapping: dict[Any, Any], key: str) -> str:
    """The `value` of an entry such as an `env` item goes by the entry's name."""
    if key not in NAMED_BY:
        return key
    if "secretName" in mapping:
        return "secret"
    names = (mapping.get(name_key) for name_key in NAMED_BY[key])
    return next((name for name in names if isinstance(name, str)), key)


def secrecy_of_entry(mapping: dict[Any, Any], key: Any, inherited: Secrecy, parent_key: Any) -> Secrecy:
    """The secrecy of `mapping[key]`. `inherited` is that of the mapping, which stands under `parent_key`."""
    if inherited is Secrecy.IN_SECRET or inherited is Secrecy.CONFIGURED:
        return inherited
    if _is_secret_data(mapping, key):
        return Secrecy.IN_SECRET
    value = mapping[key]
    if inherited is Secrecy.SCHEMA:
        is_value = key in _VALUES_IN_A_SCHEMA and parent_key != "properties"
        return _by_name(str(parent_key), value) if is_value else inherited
    if _is_schema(mapping, key):
        return Secrecy.SCHEMA
    # An ExternalSecret's `secretKey` is the name of an entry.
    if key == "secretKey" and "remoteRef" in mapping:
        return Secrecy.NONE
    name = str(key)
    own = _by_name(_name_of_entry(mapping, name), value)
    if inherited is not Secrecy.NAMED or own is Secrecy.NAMED:
        return own
    if _ABOUT_A_SECRET.fullmatch(name) or (key == "key" and not _LOCATORS.isdisjoint(mapping)):
        return own
    return inherited


def secrecy_of_item(items: list[Any], position: int, inherited: Secrecy) -> Secrecy:
    """The secrecy of an item of a list, which may be the value of the flag before it."""
    if inherited not in (Secrecy.NONE, Secrecy.PUBLIC) or position == 0:
        return inherited
    flag = items[position - 1]
    value = items[position]
    if not isinstance(flag, str) or not _FLAG.fullmatch(flag) or str(value).startswith("--"):
        return inherited
    return _by_name(flag, value)


def is_hidden(scalar: Any, secrecy: Secrecy) -> bool:
    """Whether a scalar in such a place is secret as a whole."""
    if secrecy is Secrecy.NAMED:
        return not is_never_a_secret(scalar)
    return secrecy is Secrecy.IN_SECRET or secrecy is Secrecy.CONFIGURED
