"""The ``lazychain`` command, with a module for each subcommand."""
