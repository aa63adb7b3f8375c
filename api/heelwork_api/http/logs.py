"""The server's log: one JSON object a line, on standard error."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **getattr(record, "details", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text may quote an answer, so only its type and place are logged.
            line |= {"exception": type(error).__name__, "stack": "".join(traceback.format_tb(error.__traceback__))}
        return json.dumps(line)


def _is_news(record: logging.LogRecord) -> bool:
    """Of uvicorn's running commentary, only a worker's death and the start of a shutdown matter."""
    return record.levelno > logging.INFO or record.getMessage().endswith(("died", "Shutting down"))


def log_config(level: str) -> dict[str, Any]:
    """The level is Heelwork's own. Below a warning, libraries log addresses and bodies, and so answers."""
    filters = [] if level == "debug" else [_is_news]
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonLines}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "ERROR" if level == "error" else "WARNING"},
        "loggers": {
            "heelwork": {"level": level.upper()},
            "uvicorn.error": {"level": "INFO" if level == "debug" else level.upper(), "filters": filters},
        },
    }
