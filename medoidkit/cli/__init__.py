"""The `medoidkit` command. Results go to standard output; progress, notes and errors to standard error."""

import io
import logging
import os
import sys

import click

from medoidkit.cli.commands import medoidkit
from medoidkit.display import escape_lines, printable


def main() -> None:
    """Run the command, and turn whatever a user can cause into one line and an exit code."""
    for stream in sys.stdout, sys.stderr:
        if hasattr(stream, "reconfigure"):
            is_data = stream is sys.stdout and not stream.isatty()
            stream.reconfigure(encoding="utf-8" if is_data else None, errors="backslashreplace")
    logging.getLogger("medoidkit").addFilter(_escape_log_record)
    try:
        try:
            code = medoidkit.main(prog_name="medoidkit", standalone_mode=False)
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except click.ClickException as error:
        message = io.StringIO()
        error.show(message)
        click.echo(escape_lines(message.getvalue()), err=True, nl=False)
        code = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        click.echo("Stopped.", err=True)
        os._exit(130)  # without waiting for a thread that is deep in a kernel
    except MemoryError:
        click.echo("Error: The machine ran out of memory. Set --memory to what it has free.", err=True)
        code = 1
    except (ValueError, OSError) as error:
        click.echo(f"Error: {printable(error)}", err=True)
        code = 1
    sys.exit(code)


def _escape_log_record(record: logging.LogRecord) -> bool:
    """Escape control characters in a logged note, which may quote the input."""
    record.msg, record.args = printable(record.getMessage()), None
    return True
