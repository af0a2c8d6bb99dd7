import re

import pytest
from typer.testing import CliRunner

from orchestrator.cli.app import COMMANDS, app
from studies.registry import kind_names


@pytest.mark.parametrize("command", ["", *COMMANDS, *(f"sweep {kind}" for kind in kind_names())])
def test_help_shows_no_python_types(command):
    result = CliRunner().invoke(app, [*command.split(), "--help"], env={"COLUMNS": "200"})
    assert result.exit_code == 0
    assert "--help" in result.output
    assert not re.findall(r"<(?:bool|int|float|str|path|list|tuple)\b|list\[|\{\w", result.output, re.IGNORECASE)
