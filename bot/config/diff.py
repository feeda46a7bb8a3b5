"""The keys of `diff`."""

from bot.config.section import Section, Text


class DiffOptions(Section, frozen=True, kw_only=True):
    """Paths inside documents that the review leaves out, hides or shows."""

    ignore: tuple[Text, ...] = ()
    mask: tuple[Text, ...] = ()
    unmask: tuple[Text, ...] = ()
