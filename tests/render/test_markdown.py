from html.parser import HTMLParser

import pytest

from schedlab.render.markdown import to_html


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_a_formula_becomes_mathml_with_its_signs():
    tags = Tags(to_html(r"It is $\gamma^k < 1$."))
    assert {"math", "msup"} <= tags.names and tags.text.strip() == "It is γk<1."


@pytest.mark.parametrize(
    "source",
    [
        "<img src=x onerror=alert(1)>",
        "![a](javascript:alert(1))",
        r"$\text{<img src=x onerror=alert(1)>}$",
        r"$\text{&lt;img src=x&gt;}$",
        r"$\href{javascript:alert(1)}{a}$",
        r"$\style{background:url(x)}{a}$",
        r"$\left( <img src=x>$",
    ],
)
def test_a_user_s_text_runs_and_fetches_nothing(source):
    tags = Tags(to_html(source))
    assert not tags.names & {"img", "a", "script"} and not tags.attributes & {"src", "href", "style", "onerror"}
