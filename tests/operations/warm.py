"""The command line in a fork of a process that has paid for the imports, with a real fault.

A fault strikes inside the task whose name ends in `task`: at its start, or just before the first
audited `event` on a path that contains `path`. Without a task, it strikes at that event.
"""

import logging
import os
import resource
import signal
import sys

os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"

import great_expectations  # noqa: F401
from prefect import get_client
from prefect.runtime import flow_run
from prefect.states import Cancelling

import banksom.features.partials.month
import banksom.flows.monthly
import banksom.report.published_map
import banksom.report.writing  # noqa: F401
from banksom.cli import main
from banksom.deployments.server import use_environment
from banksom.jit import warm_up

warm_up()

FULL_DISK = "full disk"
CANCELLED_RUN = {"cancel": "id", "cancel the backfill": "parent_flow_run_id"}


def command(arguments, environment, output, fault):
    os.setsid()
    use_environment(environment)
    descriptor = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if fault and "task" not in fault:
        sys.addaudithook(Trap(task=None, **fault).watch)
    elif fault:
        logging.getLogger("banksom.progress").addHandler(Trap(**fault))
    sys.argv = ["banksom", *arguments]
    main()


class Trap(logging.Handler):
    def __init__(self, what, task, event=None, path=""):
        super().__init__()
        self.what, self.task, self.event, self.path = what, task, event, path

    def emit(self, record):
        if record.getMessage().endswith(self.task):
            sys.addaudithook(self.watch) if self.event else self.strike()

    def watch(self, event, arguments):
        if event == self.event and any(self.path in str(each) for each in arguments[:2]):
            self.strike()

    def strike(self):
        if self.what == FULL_DISK:
            resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))
        elif self.what in CANCELLED_RUN:
            with get_client(sync_client=True) as client:  # what the UI's Cancel button sends
                client.set_flow_run_state(getattr(flow_run, CANCELLED_RUN[self.what]), Cancelling())
        else:
            os.killpg(0, self.what)  # to the whole group, as a terminal sends Ctrl-C
