"""All the commands at once, for tools that list them. Running one loads only that one."""

from schedlab.cli.running import NAMES, with_commands

commands = with_commands(NAMES)
