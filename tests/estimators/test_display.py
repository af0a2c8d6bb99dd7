from dataclasses import dataclass

from estimators.display import Printable, Table


@dataclass(frozen=True, repr=False)
class Found(Printable):
    label: str

    def tables(self):
        return [Table(("state", "share"), [(self.label, 1 / 3), ("b", float("nan"))], "Law")]

    def remarks(self):
        return [f"About {self.label}."]


def test_a_result_prints_as_its_tables_and_remarks():
    assert repr(Found("a")) == "Law\nstate     share\n-----  --------\na      0.333333\nb             ?\n\nAbout a."


def test_a_label_stays_text_in_a_notebook():
    page = Found("<script>")._repr_html_()
    assert "<script>" not in page
    assert page.count("&lt;script&gt;") == 2
