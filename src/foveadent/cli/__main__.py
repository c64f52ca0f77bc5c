"""Lets torchrun start the command line as `-m foveadent.cli`."""

from foveadent.cli import main

main(prog_name="foveadent")
