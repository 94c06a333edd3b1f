"""runs and show."""

from scenecli.cli import options
from scenecli.cli.call import Call, command
from scenecli.cli.options import JSON, TABLE


@command(TABLE)
def runs(call: Call) -> None:
    """List past runs."""
    from scenecli.views.runs import runs_view

    call.show(call.project.runs(), runs_view)


@command(JSON)
def show(call: Call, run: options.RunArgument = None, dataset: options.Dataset = None) -> None:
    """Show one run, and the command that repeats it."""
    from scenecli.views.runs import run_view

    call.show(call.project.show(run, dataset=dataset), run_view)


COMMANDS = [show]
