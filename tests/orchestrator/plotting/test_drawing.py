import itertools
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.cbook import is_math_text

from estimators import communities, exact, graphs, observed
from estimators.errors import InputError
from orchestrator import plotting
from orchestrator.plotting import Choices, Subject, draw_study, style
from studies import define
from studies.figures import figures_of
from studies.grid import select
from studies.registry import find_kind
from studies.summaries.summary import summarise

HOSTILE = ["<b>x</b> $a_1", r"$\frac{$ & \$ \x00", "_hidden"]


def subject(chains=("a", "b"), epsilon=(0.01, 0.1, 0.2)):
    """A study whose risk is exp(-nε²), written down directly."""
    coordinates = {"chain": np.array(chains, object), "alpha": [0, 0.5], "epsilon": list(epsilon), "delta": [0.05]}
    g = xr.Dataset(coords=coordinates | {"length": 10 ** np.arange(1, 8)})
    ones = xr.DataArray(np.ones((len(chains), 2)), dims=("chain", "alpha"))
    risk, size = ones * np.exp(-(g.epsilon**2) * g.length), ones * -np.log(g.delta) / g.epsilon**2
    arrays = {"risk": risk, "risk_low": risk * 0.9, "risk_high": risk * 0.9 + 0.1, "sample_complexity": size}
    arrays |= {f"sample_complexity_{end}": size * k for end, k in (("low", 0.5), ("high", 2), ("theory", 10))}
    return Subject(find_kind("transition-matrix"), g.assign(arrays | {"states": 2 + ones[:, 0].cumsum()}))


def texts(picture):
    root = ElementTree.fromstring(plotting.render(picture, "svg"))
    return [node.text for node in root.iter("{http://www.w3.org/2000/svg}text")]


def curves(panel):
    return [line for line in panel.lines if line.get_linestyle() == "-"]


def test_the_main_figure_is_risk_against_length_with_bands_and_delta():
    given = subject(chains=["a"], epsilon=[0.01])
    (panel,) = draw_study(given).picture.axes
    assert len(curves(panel)) == len(panel.collections) == 2
    for line in curves(panel):
        np.testing.assert_allclose(line.get_ydata(), np.exp(-1e-4 * line.get_xdata()))
    assert list(panel.lines[-1].get_ydata()) == [0.05, 0.05]
    assert (panel.get_xscale(), panel.get_xlabel(), panel.get_ylabel()) == ("log", "Trajectory length", "Risk")


def test_a_censored_complexity_is_marked_at_its_bound_and_joins_no_curve():
    given = subject(chains=["a"])
    given.results.sample_complexity.loc[{"epsilon": [0.01, 0.2]}] = np.nan
    given.results.sample_complexity_high.loc[{"epsilon": 0.01}] = np.nan
    given.results.sample_complexity_low.loc[{"epsilon": 0.2}] = np.nan
    (panel,) = draw_study(given, "complexity").picture.axes
    marks = {line.get_label(): line.get_xydata().ravel() for line in panel.lines}
    assert marks["Censored: above this"] == pytest.approx([0.01, 0.5e4 * np.log(20)])
    assert marks["Censored: at most this"] == pytest.approx([0.2, 50 * np.log(20)])
    assert np.isnan(curves(panel)[0].get_ydata()).tolist() == [True, False, True]


def test_a_search_leads_with_its_answer_and_joins_the_lengths_that_it_visited():
    given = replace(subject(chains=["a"], epsilon=[0.1]), searched=True, remarks=("Unfinished.",))
    for name in ("risk", "risk_low", "risk_high"):
        given.results[name].loc[{"length": [100, 10**4]}] = np.nan
    assert list(given.figures) == ["complexity", "risk"]
    picture = draw_study(given, "risk").picture
    assert curves(picture.axes[0])[0].get_xdata().tolist() == [10, 1e3, 1e5, 1e6, 1e7]
    assert "Unfinished." in texts(picture)


@pytest.mark.parametrize("axes", list(itertools.permutations(("chain", "alpha", "epsilon"))))
def test_any_axis_can_be_x_colour_or_facet(axes):
    given, (x, colour, facet) = subject(), axes
    panels = draw_study(given, None, Choices(x=x, colour=colour, facet=[facet])).picture.axes
    assert len(panels) == given.results.sizes[facet]
    for index, panel in enumerate(panels):
        expected = given.results.sample_complexity.isel({facet: index, "delta": 0}).transpose(colour, x)
        np.testing.assert_allclose([line.get_ydata() for line in panel.lines[: len(expected)]], expected)


def test_an_axis_as_y_gives_a_heat_map_and_a_variable_can_be_x():
    given = subject()
    image = draw_study(given, None, Choices(y="epsilon")).picture.axes[0].images[0]
    np.testing.assert_allclose(image.get_array(), given.results.risk[0, 0])
    assert draw_study(given, None, Choices(x="states")).picture.axes[0].lines[0].get_xdata().tolist() == [3, 4]


@pytest.mark.parametrize("choices", [Choices(), Choices(colour="chain", facet=["alpha"])])
def test_twenty_chains_are_all_named_and_the_legend_covers_no_panel(choices):
    names = [f"dirichlet:d=10,seed={k}" for k in range(20)]
    picture = draw_study(subject(names, epsilon=[0.1]), None, choices).picture
    assert set(names) <= set(texts(picture))
    picture.canvas.draw()
    box = picture.legends[0].get_window_extent()
    assert 0 <= box.x0 < box.x1 <= picture.bbox.x1
    assert not any(box.overlaps(panel.get_tightbbox()) for panel in picture.axes)


def test_what_does_not_fit_is_declared():
    drawing = draw_study(subject([f"c{k}" for k in range(30)], epsilon=[0.1]))
    assert drawing.notes == ("Only the first 24 of the 30 values of chain are drawn.",)
    assert drawing.notes[0] in drawing.picture.get_suptitle()


@pytest.mark.parametrize("choices", [Choices(colour="chain"), Choices(facet=["chain"]), Choices(x="chain")])
def test_names_stay_text_whatever_the_users_settings(choices):
    with mpl.rc_context({"text.usetex": True}):
        assert set(HOSTILE) <= set(texts(draw_study(subject(HOSTILE, epsilon=[0.1]), None, choices).picture))


@given(st.text("$\\a ,", max_size=60), st.integers(3, 30))
def test_no_wrapped_text_is_mathematics(text, width):
    assert not any(map(is_math_text, style.literal(text, width).split("\n")))


@pytest.mark.parametrize(
    ("name", "choices", "message"),
    [
        ("rsk", Choices(), 'Did you mean "risk"'),
        (None, Choices(x="lenght"), 'Did you mean "length"'),
        ("complexity", Choices(x="length"), "does not depend on length"),
        (None, Choices(x="alpha", colour="alpha"), "given twice"),
        (None, Choices(y="alpha", colour="chain"), "heat map"),
    ],
)
def test_a_bad_choice_names_its_cause(name, choices, message):
    with pytest.raises(InputError, match=message):
        draw_study(subject(), name, choices)


SMALL = {"chain": "birth-death:d=3", "alpha": 0.5}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *((name, SMALL) for name in ("convergence", "lazy-cost", "cftp", "cover-time", "identity-test")),
        *((name, SMALL) for name in ("pi-min", "average-mixing", "statistical-window", "transition-matrix")),
        ("slow-mixing", {"source": "linear"}),
        ("communities", {"graph": "sbm"}),
    ],
)
def test_every_figure_of_a_kind_draws_before_any_cell_is_done(kind, settings):
    study = define(kind, **settings)

    def read(name, box):
        axes = study.kind.dims if name == "status" else study.kind.variable(name).axes
        return np.broadcast_to(0, [len(study.axes[axis]) for axis in axes])[select(box, axes)]

    given = Subject(study.kind, summarise(study, read, []))
    assert {figure.name for figure in figures_of(study.kind)} - set(given.figures) <= {"loss"}
    for name, figure in given.figures.items():
        assert set(figure.beside) - set(given.results) <= {"sample_complexity_theory"}
        panel = draw_study(given, name).picture.axes[0]
        assert panel.images[0].get_array().mask.all() if figure.heat else panel.texts[0].get_text() == "no values"


def test_the_analysis_shows_the_distance_law_and_eigenvalues():
    distance, law, spectrum = plotting.draw_analysis(exact.analyze([[0.9, 0.1], [0.3, 0.7]])).axes
    times, worst = distance.lines[0].get_data()
    np.testing.assert_allclose(worst, 0.75 * 0.6**times)
    assert [bar.get_height() for bar in law.patches] == pytest.approx([0.75, 0.25])
    assert spectrum.lines[0].get_xdata() == pytest.approx([1, 0.6])


def test_the_estimate_leaves_a_row_without_data_unknown():
    picture = plotting.draw_estimate(observed.estimate_chain(["$a$", "$a$", "b", "$a$", "b", "c"], method="none"))
    matrix = picture.subfigs[0].axes[0].images[0].get_array()
    assert matrix[0].tolist() == pytest.approx([1 / 3, 2 / 3, 0])
    assert matrix.mask[2].all()
    assert "$a$" in texts(picture)


@pytest.mark.parametrize("spec", ["sbm", "sbm:blocks=4,size=100,p=0.2,q=0.002"])
def test_clusters_are_drawn_at_the_time_of_least_cost_with_every_node(spec):
    found = communities.find_communities(graphs.as_graph(spec))
    panels = plotting.draw_clusters(found).axes
    assert any(panel.get_title().startswith(f"Look-back {found.best_time} (least cost)") for panel in panels)
    for panel in panels:
        dots = [part.get_offsets() for part in panel.collections if hasattr(part, "get_sizes")]
        assert len(np.unique(np.concatenate(dots), axis=0)) == found.graph.size
