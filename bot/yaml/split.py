"""Cutting a YAML text into its documents without parsing it."""


def split_documents(text: str) -> list[str]:
    """Pieces that each parse alone and that join to the text again. Each but the first starts with its `---`."""
    # A directive belongs to the document after it, so a text that has one stays whole.
    if text.startswith("%") or "\n%" in text:
        return [text]
    first, *later = text.split("\n---\n")
    pieces = [f"{first}\n", *(f"---\n{document}\n" for document in later)]
    pieces[-1] = pieces[-1].removesuffix("\n")
    return pieces
