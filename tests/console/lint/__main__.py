"""Checks the console's format, lint and types. The types of the API are generated from its OpenAPI document."""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.console.lint.document import document
from tests.support.node import node_environment, node_modules

HERE = Path(__file__).parent
STATIC = HERE.parents[2] / "services/duely_gateway/console/static"


def run(tool, *arguments, **options):
    program = node_modules(HERE.parent / "package.json") / ".bin" / tool
    return subprocess.run([program, *arguments], cwd=STATIC, env=node_environment(), text=True, **options)


def is_tidy(starts, fix):
    files = [file for start in starts for file in STATIC.glob(f"{start}*") if file.suffix not in (".svg", ".html")]
    options = ["--config-path", HERE, "--error-on-warnings", "--reporter", "concise", "--max-diagnostics", "100"]
    return run("biome", "check", *options, *["--write"] * fix, *files).returncode == 0


def is_well_typed(starts):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "openapi.json")
        path.write_text(json.dumps(asyncio.run(document(Path(folder)))))
        run("openapi-typescript", path, "-o", HERE / "openapi.d.ts", check=True, stdout=subprocess.DEVNULL)
    checked = run("tsc", "--project", HERE, "--pretty", "false", stdout=subprocess.PIPE)
    faults = [fault for fault in re.split(r"\n(?=\S)", checked.stdout) if fault and fault.startswith(tuple(starts))]
    print(*faults, sep="\n")
    return checked.returncode == 0 or (starts != [""] and not faults)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--fix", action="store_true", help="format the files, and apply the safe fixes")
parser.add_argument("starts", nargs="*", default=[""], help="report only on files that start so, such as pages/run")
given = parser.parse_args()
sys.exit(not all([is_tidy(given.starts, given.fix), is_well_typed(given.starts)]))
