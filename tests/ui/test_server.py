import ast
import re

import pytest
import streamlit as st

from irm_core.common.paths import PACKAGE, dashboard_folder
from irm_core.ui import server

DEFAULTS = {
    "server.address": "127.0.0.1",
    "server.baseUrlPath": "",
    "server.sslCertFile": None,
    "browser.serverAddress": "localhost",
    "browser.serverPort": 8501,
}


@pytest.mark.parametrize(
    ("options", "url"),
    [
        ({}, "http://127.0.0.1:8501/"),
        ({"server.address": "0.0.0.0", "browser.serverPort": 80}, "http://localhost:80/"),
        ({"server.address": "::1", "server.baseUrlPath": "/class/"}, "http://[::1]:8501/class"),
        ({"browser.serverAddress": "lab", "server.sslCertFile": "a.pem"}, "https://lab:8501/"),
    ],
)
def test_the_browser_is_sent_to_where_the_server_is(monkeypatch, options, url):
    monkeypatch.setattr(st, "get_option", (DEFAULTS | options).get)
    assert server.own_url() == url


def test_only_the_top_of_streamlit_is_imported():
    folder = dashboard_folder()
    files = [folder / "app.py", *folder.glob("pages/*.py"), *PACKAGE.glob("ui/**/*.py")]
    imports = {
        ast.unparse(node)
        for file in files
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    ours = {line for line in imports if re.search(r"\bstreamlit\b(?!\.typing)", line)}
    assert ours == {"import streamlit as st"}
