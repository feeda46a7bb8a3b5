"""Replacing the secret values of a document with stand-ins that can be compared but not shown."""

import base64
import re
from contextlib import suppress
from typing import Any

from msgspec import Struct

from bot.config.diff import DiffOptions
from bot.diff.documents import as_text, embedded, is_structured, parse_file
from bot.diff.text_masking import SECRET_KIND, mask_text, may_hold_secrets
from bot.redact import MASK, is_secret_name
from bot.yaml.dump import to_yaml
from bot.yaml.paths import Item, Path, Patterns, label_of
from bot.yaml.values import Tagged

_PUBLIC_IN_A_SECRET = ("apiVersion", "kind", "metadata", "type", "immutable")
# Under a key such as `secret` or `imagePullSecrets`, these say where a secret is, not what it is.
_REFERENCE_KEYS = ("name", "namespace", "path", "audience", "expirationSeconds", "defaultMode")
# A shorter value cannot be told from ordinary text, so it is hidden only where it stands as a secret.
_SHORTEST_SCRUBBED = 6
# A Secret also holds settings, whose everyday words would otherwise vanish from the whole review.
_SETTING = re.compile(r"(?:.*[-_.])?(?:user(?:name)?|host|db|database|name|namespace|env(?:ironment)?|region)", re.I)
_ORDINARY_WORD = re.compile(r"[a-z]{1,11}")
_ALL, _BY_NAME = 2, 1


class Masked(Struct, frozen=True):
    real: Any
    shown: str = MASK
    # For a string that holds JSON or YAML: that content, masked.
    inner: Any = None


def shown(value: Any) -> Any:
    """A masked document as people may see it."""
    if type(value) is dict:
        return {shown(key): shown(item) for key, item in value.items()}
    if type(value) is list:
        return [shown(item) for item in value]
    if type(value) is Tagged:
        return Tagged(value.tag, shown(value.value))
    text = value.shown if type(value) is Masked else value
    # JSON can hold half of a surrogate pair, which cannot be written.
    return text.encode(errors="backslashreplace").decode() if type(text) is str and not text.isascii() else text


class Masker:
    def __init__(self, options: DiffOptions) -> None:
        self._mask, self._unmask = Patterns(options.mask), Patterns(options.unmask)
        self._found: set[str] = set()
        self._scrubber: tuple[int, dict[str, list[str]]] = 0, {}
        # How many values have been masked, to tell whether a file has any.
        self.count = 0

    def concerns(self, text: str) -> bool:
        return bool(self._mask) or may_hold_secrets(text)

    def text(self, text: str) -> str:
        return mask_text(text, self._found)

    def document(self, document: Any, path: Path = ()) -> Any:
        return self._walk(document, path, 0)

    def learn(self, path: str, content: bytes) -> None:
        """Note a file's secrets, so that `scrub` hides them wherever else they turn up."""
        if (text := as_text(content)) and self.concerns(text):
            documents = parse_file(path, text) if is_structured(path, text) else None
            for document in documents or ():
                self.document(document)
            if documents is None:
                self.text(text)

    def scrub(self, text: str) -> str:
        """Hide every value that was masked anywhere so far."""
        if self._scrubber[0] != len(self._found):
            by_start: dict[str, list[str]] = {}
            for secret in self._found:
                if len(secret) >= _SHORTEST_SCRUBBED:
                    by_start.setdefault(secret[:_SHORTEST_SCRUBBED], []).append(secret)
            self._scrubber = len(self._found), by_start
        if by_start := self._scrubber[1]:
            starts = by_start.keys() & {text[at : at + _SHORTEST_SCRUBBED] for at in range(len(text))}
            for secret in sorted((s for start in starts for s in by_start[start]), key=lambda s: (-len(s), s)):
                text = text.replace(secret, MASK)
        return text

    def hide(self, value: Any, *, is_setting: bool = False) -> Masked:
        self.count += 1
        forms = [label_of(value)]
        with suppress(ValueError):
            forms.append(base64.b64decode(forms[0], validate=True).decode())
        forms.append(base64.b64encode(forms[0].encode(errors="replace")).decode())
        for line in (line.strip() for form in forms for line in form.split("\n")):
            if is_setting and _ORDINARY_WORD.fullmatch(line):
                continue
            self._found |= {line, line.replace("\\", "\\\\").replace('"', '\\"'), line.replace("'", "''")}
        return Masked(value)

    def _walk(self, value: Any, path: Path, secrecy: int) -> Any:
        if self._mask.cover(path):
            secrecy = _ALL
        if type(value) is dict:
            return {key: self._walk(item, (*path, key), _secrecy(value, key, secrecy)) for key, item in value.items()}
        if type(value) is list:
            return [
                self._walk(item, (*path, _step(item, index)), secrecy or _follows_secret_flag(value, index))
                for index, item in enumerate(value)
            ]
        if type(value) is Tagged:
            return Tagged(value.tag, self._walk(value.value, path, secrecy))
        if value is None or self._unmask.cover(path):
            return value
        # `automountServiceAccountToken: true` is a switch that a reviewer must see.
        if secrecy == _ALL or (secrecy and not isinstance(value, bool)):
            is_setting = bool(path and _SETTING.fullmatch(str(path[-1]))) and not self._mask.cover(path)
            return self.hide(value, is_setting=is_setting)
        return self._inside(value, path) if isinstance(value, str) and self.concerns(value) else value

    def _inside(self, text: str, path: Path) -> Any:
        before = self.count
        if (inner := embedded(text)) is not None:
            inner = self._walk(inner, path, 0)
            if self.count > before:
                return Masked(text, to_yaml(shown(inner)), inner)
        elif SECRET_KIND.search(text):
            return self.hide(text)
        if (masked := self.text(text)) == text or (self._unmask and inner is not None):
            return text
        self.count += 1
        return Masked(text, masked)


def _step(item: Any, index: int) -> Item:
    name = item.get("name") if type(item) is dict else None
    return Item(name if isinstance(name, str) else str(index))


def _follows_secret_flag(items: list[Any], index: int) -> int:
    flag = items[index - 1] if index else None
    return _BY_NAME if isinstance(flag, str) and re.fullmatch(r"-[\w.-]+", flag) and is_secret_name(flag) else 0


def _secrecy(mapping: dict[Any, Any], key: Any, inherited: int) -> int:
    if inherited == _ALL:
        return _ALL
    if mapping.get("kind") == "Secret" and key not in _PUBLIC_IN_A_SECRET:
        is_reference = "name" in mapping and key not in ("data", "stringData")
        if not is_reference:
            return _ALL
    if isinstance(mapping[key], int | float) and str(key).lower().endswith("tokens"):
        return 0
    if is_secret_name(key) or (key == "value" and is_secret_name(mapping.get("name", mapping.get("key")))):
        return _BY_NAME
    return 0 if key in _REFERENCE_KEYS or "secretName" in mapping else inherited
