"""The one line that names a change."""

from collections.abc import Sequence

from bot.diff.compare import Difference
from bot.diff.comparison import Event
from bot.diff.resources import Resource
from bot.diff.rows import ChangeRow
from bot.diff.topics import Topic
from bot.diff.wording import Scrub, inline, noun_for
from bot.review.escaping import plain
from bot.review.images import ImageChange
from bot.review.risks.access import ROLE_KINDS
from bot.review.risks.model import Concern, Risk
from bot.text import counted
from bot.yaml.paths import keys_of, label_of

# The longest subject that git's tools and the forges show whole.
_LONGEST = 72
_LONGEST_NAME = 40
_LONGEST_VALUE = 16
_MOST_MOVES_TO_TRACE = 50
_DIGEST_SHOWN = len("sha256:") + 7


def _named(resources: Sequence[Resource]) -> str:
    """Such as "Deployment web", or "3 Deployments"."""
    distinct = list({(resource.file, resource.identity): resource for resource in resources}.values())
    if len(distinct) == 1:
        only = distinct[0]
        name = f"{only.kind} {only.identity.name}".strip() if only.identity.name else only.file
        if len(name) <= _LONGEST_NAME:
            return name
    return counted(len(distinct), noun_for(distinct))


def _images_part(images: Sequence[ImageChange]) -> str:
    moves = [image for image in images if image.old and image.new]
    if not moves:
        return ""
    names = list(dict.fromkeys(image.short_name for image in moves))
    environments = {image.environment for image in moves}
    place = f" in {moves[0].environment}" if len(environments) == 1 and moves[0].environment else ""
    targets = {image.new for image in moves if image.new}
    if len(targets) == 1 and len(names) == 1:
        new = targets.pop()
        is_same_tag = all(image.old and image.old.tag == new.tag for image in moves)
        version = (new.digest or "")[:_DIGEST_SHOWN] if is_same_tag or not new.tag else new.tag
        verb = "downgrade" if any(image.step == "downgrade" for image in moves) else "update"
        major = " (major)" if any(image.step == "major" for image in moves) else ""
        return f"{verb} {names[0]}{f' to {version}' if version else ''}{place}{major}"
    notes = []
    if majors := len({image.name for image in moves if image.step == "major"}):
        notes.append(f"{majors} major")
    if downgrades := len({image.name for image in moves if image.step == "downgrade"}):
        notes.append(counted(downgrades, "downgrade"))
    count = len({image.name for image in moves})
    what = " and ".join(names)
    if count > 2 or count != len(names) or len(what) > _LONGEST_NAME:
        what = counted(count, "image")
    return f"update {what}{place}" + (f" ({', '.join(notes)})" if notes else "")


def _access_part(risks: Sequence[Risk]) -> str:
    gaining = list({id(risk.resource): risk.resource for risk in risks if risk.concern is Concern.ACCESS}.values())
    roles = [resource for resource in gaining if resource.kind in ROLE_KINDS]
    if roles:
        noun = noun_for(roles).replace("resource", "role")
        return f"{counted(len(roles), noun)} {'gains' if len(roles) == 1 else 'gain'} access"
    if gaining:
        return f"{counted(len(gaining), 'binding')} {'gives' if len(gaining) == 1 else 'give'} access"
    return ""


def _resources_of(rows: Sequence[ChangeRow]) -> list[Resource]:
    return [resource for row in rows for resource in row.resources]


def _fields_part(rows: Sequence[ChangeRow]) -> str:
    if not rows:
        return ""
    resources = _named(_resources_of(rows))
    whats = [row.findings[0].what for row in rows]
    if all(isinstance(what, Event) and what.kind == "moved" for what in whats):
        return f"move {resources}"
    if all(row.findings[0].is_rename for row in rows):
        return f"rename {resources}"
    differences = [what for what in whats if isinstance(what, Difference)]
    fields = {keys_of(difference.path)[-1:] for difference in differences}
    if len(differences) < len(whats) or len(fields) > 1 or fields == {()}:
        return f"change {resources}"
    field = label_of(fields.pop()[0])
    if field == "value" or len(field) > _LONGEST_NAME:
        return f"change {resources}"
    values = {inline(difference.new) for difference in differences}
    is_number = all(each.kind == "changed" and type(each.new) in (int, bool) for each in differences)
    if is_number and len(values) == 1 and len(value := values.pop()) <= _LONGEST_VALUE:
        return f"set {field} to {value} in {resources}"
    return f"change {field} in {resources}"


def _follows_from_images(row: ChangeRow, images: Sequence[ImageChange]) -> bool:
    what = row.findings[0].what
    if row.topic is Topic.VERSION_LABELS:
        return bool(images)
    if isinstance(what, Event):
        return False
    text = inline(what.new)
    marks = (mark for image in images if image.new for mark in (image.new.tag, image.new.digest))
    return any(mark in text for mark in marks if mark)


def title_of(images: Sequence[ImageChange], risks: Sequence[Risk], rows: Sequence[ChangeRow], scrub: Scrub) -> str:
    """Inert text. It has as many of its parts as fit, the most telling first. Empty if there is none."""
    removed = [row for row in rows if row.is_removal]
    added = [row for row in rows if row.is_addition]
    parts = [
        _images_part(images),
        _access_part(risks),
        f"remove {_named(_resources_of(removed))}" if removed else "",
        f"add {_named(_resources_of(added))}" if added else "",
    ]
    parts = [part for part in parts if part]
    # In a large upgrade, that other fields change too goes without saying.
    if len(parts) < 2 and not _access_part(risks):
        moves = [image for image in images if image.old][:_MOST_MOVES_TO_TRACE]
        others = [row for row in rows if not (row.is_removal or row.is_addition)]
        parts.append(_fields_part([row for row in others if not _follows_from_images(row, moves)]))
    parts = [scrub(part) for part in parts if part]
    if not parts:
        return ""
    while len(parts) > 1 and len("; ".join(parts)) > _LONGEST:
        parts.pop()
    title = "; ".join(parts)
    if len(title) > _LONGEST:
        title = f"{title[: _LONGEST - 1]}…"
    return plain([title[0].upper() + title[1:]])
