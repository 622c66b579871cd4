"""`duely apply`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from duely_cli.applying import difference, manifest, plan
from duely_cli.applying.manifest import Manifest
from duely_cli.applying.server import Server
from duely_cli.applying.steps import Step
from duely_cli.applying.yaml_reading import MOST_BYTES, BadFile
from duely_cli.commands.accepting import Accept
from duely_cli.commands.group import Group
from duely_cli.commands.options import Yes
from duely_cli.commands.output import plain, print_json, remark
from duely_cli.commands.session import Session
from duely_cli.failure import Exit, Failure

group = Group()

File = Annotated[str, Option("--file", "-f", metavar="FILE", help="The YAML file. - reads stdin.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the difference, and change nothing.")]
Prune = Annotated[bool, Option("--prune", help="Delete what has the file's owner and is no longer in the file.")]


@group.command("apply")
def apply(
    cli: Session, file: File, dry_run: DryRun = False, prune: Prune = False, accept: Accept = None, yes: Yes = False
) -> None:
    """Make jobs, schedules and subscriptions what a file says. A file with a bad item changes nothing."""
    wanted = _read(file, prune)
    server = Server(cli.client)
    planned = plan.make(server, wanted, prune)
    for line, cause in sorted(planned.faults):
        remark(f"{file}:{line}: {cause}")
    if planned.faults:
        raise Failure("nothing was changed", Exit.REFUSED)
    steps = [step for step in planned.steps if step.action != "keep"]
    _show(cli, steps, wanted)
    for line_of_text in planned.remarks:
        remark(line_of_text)
    if codes := dict.fromkeys(code for step in steps for code in step.to_accept if code not in (accept or ())):
        flags = " ".join(f"--accept {code}" for code in codes)
        raise Failure(f"nothing was changed. If you mean what the warnings say, add {flags}", Exit.REFUSED)
    if not dry_run:
        if 2 * (deletions := sum(step.action == "delete" for step in steps)) > planned.owned:
            cli.confirm(yes, f"Delete {deletions:,} of the {planned.owned:,} things that {wanted.owner} has?")
        for done, step in enumerate(steps):
            stopped = f"It stopped at the {step.kind.noun} {step.name}, after {done:,} of {len(steps):,} changes"
            cli.advice = f"{stopped}. It is safe to apply the file again"
            if not _perform(server, step):
                raise Failure(f"someone has just edited it. {cli.advice}", Exit.REFUSED)
        cli.advice = None
    outcome = "would change" if dry_run else "changed"
    remark(f"{len(steps):,} {outcome}, {len(planned.steps) - len(steps):,} unchanged")


def _read(file: str, prune: bool) -> Manifest:
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as source:
            wanted = manifest.read(source.read(MOST_BYTES + 1), os.environ)
    except BadFile as error:
        raise Failure(f"{file}:{error.line}: {error}", Exit.USAGE) from None
    except OSError as error:
        raise Failure(f"cannot read {file}: {error.strerror}", Exit.USAGE) from None
    if prune and not wanted.owner:
        raise Failure(f"{file}: --prune needs the file's `owner`, as it deletes only what has that owner", Exit.USAGE)
    if prune and not wanted.is_whole:
        raise Failure(f"{file}: --prune needs a last line of `...`, which shows that the file is whole", Exit.USAGE)
    return wanted


def _show(cli: Session, steps: list[Step], wanted: Manifest) -> None:
    if cli.json:
        print_json(
            [
                {"action": step.action, "kind": step.kind.noun, "name": step.name, "warnings": step.warnings}
                | {"changes": difference.changes(step, wanted.templates)}
                for step in steps
            ]
        )
    for step in steps:
        if not cli.json:
            print(*map(plain, difference.lines(step, wanted.templates)), sep="\n", flush=True)
        for warning in step.warnings:
            remark(f"warning: {step.kind.noun} {step.name}: {warning['detail']} ({warning['code']})")


def _perform(server: Server, step: Step) -> bool:
    """False if what it would delete has been edited since the plan, perhaps to give it another owner."""
    if step.action != "delete":
        server.save(step.kind, step.body, step.current)
        return True
    assert step.current
    if is_unchanged := bool(server.get(step.kind, step.current["id"])["etag"] == step.current["etag"]):
        server.delete(step.kind, step.current["id"])
    return is_unchanged
