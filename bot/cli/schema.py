import json

import click
import msgspec

from bot.cli.console import json_option
from bot.config.schema import Config


@click.command("schema")
@json_option
def command() -> None:
    """Print the JSON Schema of the config, for editors."""
    schema = msgspec.json.schema(Config)
    # A target with no `pack` is a folder of templates.
    templates = schema["$defs"]["TemplateTarget"]
    templates["required"].remove("pack")
    del templates["properties"]["pack"]
    del schema["$defs"]["Config"]["properties"]["targets"]["additionalProperties"]["discriminator"]
    click.echo(json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2))
