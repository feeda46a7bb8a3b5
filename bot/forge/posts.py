"""Keeping exactly one comment or issue with a given marker, and writing only what differs."""

from bot.forge.client import Forge


def keep_comment(forge: Forge, number: int, marker: str, text: str, *, create: bool = True) -> bool:
    """Whether the pull request has the comment now."""
    body = f"{marker}\n{text}"
    if not (found := forge.comments(number, marker)) and create:
        forge.add_comment(number, body)
        # Another run may have posted at the same moment.
        found = forge.comments(number, marker)
    for twin in found[1:]:
        forge.delete_comment(number, twin.id)
    if found and found[0].body.strip() != body:
        forge.edit_comment(number, found[0].id, body)
    return bool(found)


def keep_issue(forge: Forge, marker: str, title: str, text: str | None) -> None:
    """With no text, the issue is closed."""
    body = f"{marker}\n{text}"
    if not (found := forge.open_issues(marker)) and text:
        forge.open_issue(title, body)
        found = forge.open_issues(marker)
    for unwanted in found[1 if text else 0 :]:
        forge.edit_issue(unwanted.id, state="closed")
    if text and found and found[0].body.strip() != body:
        forge.edit_issue(found[0].id, body=body)
