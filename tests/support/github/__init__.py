"""A strict stand-in for GitHub, made from its documentation, over a real bare repository."""

from tests.support.github.server import GitHub

__all__ = ["GitHub"]
