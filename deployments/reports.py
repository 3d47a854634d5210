"""Serving the published reports beside Prefect's UI, behind its password."""

import base64
import hmac

from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.workspace import Workspace

PRIVATE = {"Cache-Control": "no-store", "X-Frame-Options": "DENY"}

# A click on a link carries no password, so this page asks again with the one that the UI keeps.
FETCHING_PAGE = """<!doctype html>
<meta charset="utf-8"><title>banksom</title><link rel="icon" href="data:,">
<p hidden><a href="/" target="_blank">Log in to the Prefect UI</a>, then reload this page.</p>
<script>
const headers = {Authorization: `Basic ${localStorage.getItem("prefect-password")}`};
fetch(location.pathname, {headers}).then(async answer => {
  if (answer.status === 401) return document.querySelector("p").hidden = false;
  document.write(await answer.text());
  document.close();
});
</script>"""


def report_route(workspace: Workspace, password: str) -> Route:
    """The address holds a month and no file name, so nothing else can be asked for."""
    expected = b"Basic " + base64.b64encode(password.encode())

    def answer(request: Request) -> Response:
        if not hmac.compare_digest(request.headers.get("Authorization", "").encode(), expected):
            return HTMLResponse(FETCHING_PAGE, 401, PRIVATE)
        try:
            results = workspace.published(Month.parse(request.path_params["month"]))
            return HTMLResponse((results / "report.html").read_bytes(), headers=PRIVATE)
        except (BanksomError, OSError):
            return PlainTextResponse("No report is published for this month.", 404, PRIVATE)

    return Route("/reports/{month}", answer)
