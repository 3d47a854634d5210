"""Leading from a run in the UI to the month's report."""

from prefect import get_run_logger
from prefect.artifacts import create_link_artifact, create_markdown_artifact
from prefect.settings import get_current_settings

from banksom.months import Month
from banksom.workspace import Workspace


def link_report(workspace: Workspace, month: Month) -> None:
    """Only the workspace's own server has the reports. On any other, the file is named."""
    settings, key = get_current_settings(), f"report-{month}"
    title = f"{month}: The report"
    if settings.home.resolve() == workspace.prefect.resolve():
        path = f"/reports/{month}"  # without a host, so that it works through any tunnel
        create_link_artifact(path, f"Open the report of {month}", key, title)
        address = f"{settings.ui_url}{path}"
    else:
        address = str(workspace.published(month) / "report.html")
        create_markdown_artifact(f"The report of {month} is the file\n\n    {address}", key, title)
    get_run_logger().info("Report of %s: %s", month, address)
