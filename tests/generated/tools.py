"""Installs the generators under the cache, and builds a partner's programs with them."""

import os
import shutil
import subprocess
from pathlib import Path

from duely_cli.local.conda import cache_folder
from tests.support import node

HERE = Path(__file__).parent
OAPI_CODEGEN = "v2.9.0"
_QUIET = {"REDOCLY_TELEMETRY": "off", "REDOCLY_SUPPRESS_UPDATE_NOTICE": "true"}


def run(folder, *command, **settings):
    assert shutil.which(command[0]), f"{command[0]} is missing: these tests need Node.js, npm and Go on the PATH"
    ran = subprocess.run(command, cwd=folder, env=os.environ | _QUIET | settings, capture_output=True, text=True)
    assert ran.returncode == 0, f"{command}:\n{ran.stdout}{ran.stderr}"
    return ran.stdout


def node_modules():
    return node.node_modules(HERE / "typescript/package.json")


def build_typescript(document, folder):
    """Returns the command that runs the program."""
    shutil.copytree(HERE / "typescript", folder, dirs_exist_ok=True)
    tools = node_modules()
    (folder / "node_modules").symlink_to(tools)
    run(folder, tools / ".bin/openapi-typescript", document, "-o", "duely.ts")
    run(folder, tools / ".bin/tsc", "--strict", "--module", "nodenext", "shop.ts")
    return ["node", folder / "shop.js"]


def build_go(document, folder):
    """Returns the command that runs the program."""
    shutil.copytree(HERE / "go", folder, dirs_exist_ok=True)
    generator = cache_folder() / f"oapi-codegen-{OAPI_CODEGEN}" / "oapi-codegen"
    if not generator.exists():
        package = f"github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@{OAPI_CODEGEN}"
        run(folder, "go", "install", package, GOBIN=str(generator.parent))
    (folder / "duely").mkdir()
    run(folder, generator, "-package", "duely", "-generate", "types,client", "-o", "duely/duely.go", document)
    run(folder, "go", "mod", "tidy")
    run(folder, "go", "build", "-o", "shop")
    return [folder / "shop"]
