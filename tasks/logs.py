"""What a run's log in the UI holds: banksom's own lines, and a failure once, as plain text."""

import logging

from prefect import get_run_logger
from prefect.context import FlowRunContext
from prefect.runtime import deployment

from banksom.errors import BanksomError

log = logging.getLogger(__name__)


def announce(message: str, level: int = logging.INFO) -> None:
    """To the run's log in the UI, and to the terminal or to the log of the service."""
    log.log(level, "%s", message)


class _ToRunLog(logging.Handler):
    """The core knows no Prefect, yet its news, such as a wait for the lock, belongs in the UI."""

    def emit(self, record: logging.LogRecord) -> None:
        is_line = getattr(record, "is_line", not hasattr(record, "phase"))
        if FlowRunContext.get() and is_line:
            get_run_logger().log(record.levelno, "%s", record.getMessage())
            if deployment.id:
                print(record.getMessage(), flush=True)


def _plain_flow_line(record: logging.LogRecord) -> bool:
    if error := _our_error(record):
        if record.getMessage().startswith("Engine execution exited"):  # the same error again
            return False
        record.msg, record.args, record.exc_info = str(error), None, None
    elif record.getMessage().startswith("Finished in state"):
        record.msg = record.getMessage().partition("(")[0]
    return True


def _plain_task_line(record: logging.LogRecord) -> bool:
    """How a task ended shows in the graph, and its flow logs the failure."""
    if isinstance(record.args, tuple):  # the line that announces a retry
        record.args = tuple(str(a) if isinstance(a, BanksomError) else a for a in record.args)
    return not (_our_error(record) or record.getMessage().startswith("Finished in state"))


def _our_error(record: logging.LogRecord) -> BanksomError | None:
    error = record.exc_info and record.exc_info[1]
    return error if isinstance(error, BanksomError) else None


log.setLevel(logging.INFO)
logging.getLogger("banksom").addHandler(_ToRunLog())
logging.getLogger("prefect.flow_runs").addFilter(_plain_flow_line)
logging.getLogger("prefect.task_runs").addFilter(_plain_task_line)
