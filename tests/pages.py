"""Running a page without a browser."""

import json

from streamlit.testing.v1 import AppTest

from irm_core.common.paths import dashboard_folder
from irm_core.ui import display, server, state
from tests.queueing import PoolInThisProcess

server.skip_slow_checks()
# Each test has a queue of its own, and a worker process would import torch for each.
state.Pool = PoolInThisProcess

PANELS = (
    "More settings",
    "Every setting",
    "As tables, with intervals",
    "All figures and notes",
    "All datasets",
    "The comparisons behind each answer",
)
TINY = {"steps": "20", "hidden": "8"}


def open_page(name, panels=PANELS, /, **parameters):
    """The page as a fresh visitor sees it, with these panels open.

    Find a URL-bound control by its key, "url:NAME".
    """
    page = AppTest.from_file(str(dashboard_folder() / "app.py"), default_timeout=120)
    page.switch_page(f"pages/{name}.py")
    page.query_params.update(parameters)
    for label in panels:
        page.session_state[f"panel:{label}"] = True
    page.run()
    assert not page.exception, page.exception
    return page


def charts(page):
    return [json.loads(data["figure"]) for data in components(page, "chart")]


def components(page, name):
    """The data of each component of this kind."""
    found = [element.proto for element in page.get("bidi_component")]
    return [json.loads(proto.json) for proto in found if proto.component_name == name]


def words(page):
    """All the page's Markdown and messages, without their escapes."""
    kinds = (page.title, page.markdown, page.caption, page.info, page.warning, page.error)
    return _unescaped("\n".join(element.value for kind in kinds for element in kind))


def frames(page):
    return [table.value.map(_unescaped).rename(columns=_unescaped) for table in page.table]


def _unescaped(text):
    return text.replace(display.BREAK, "").replace("\\", "").replace("\xa0", " ")


def press(page, label):
    next(button for button in page.button if button.label == label).click().run()
    assert not page.exception, page.exception
