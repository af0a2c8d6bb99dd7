import json
from dataclasses import asdict, replace

import pytest

from studies.declaration import declaration, inert_kind
from studies.figures import figures_of
from studies.registry import find_kind, kind_names


@pytest.mark.parametrize("name", kind_names())
def test_figures_survive_json(name):
    kind = find_kind(name)
    recalled = inert_kind(name, json.loads(json.dumps(declaration(kind))))
    assert figures_of(kind)
    assert list(map(asdict, recalled.figures)) == json.loads(json.dumps(list(map(asdict, kind.figures))))


def test_a_declared_figure_replaces_that_of_the_risk():
    figures = figures_of(find_kind("statistical-window"))
    assert figures[0].name == "window"
    assert [figure.colour for figure in figures if figure.name == "risk-map"] == [("time",)]


def test_a_kind_without_figures_draws_its_answers():
    kind = replace(find_kind("convergence"), figures=())
    assert tuple(figure.variable for figure in figures_of(kind)) == kind.answer
