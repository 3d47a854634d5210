"""Describe the segments: profiles.csv, then report.html."""

from banksom.profiles.table import write_profiles
from banksom.run import Run
from banksom.tasks.stage import stage


@stage("profiles")
def profile_segments(run: Run) -> None:
    write_profiles(run)


@stage("report")
def report_on_segments(run: Run) -> None:
    from banksom.report.writing import write_report  # no other stage needs matplotlib

    write_report(run)
