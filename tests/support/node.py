"""Node.js, and packages from npm, installed once into Duely's cache."""

import fcntl
import hashlib
import os
import shutil
import subprocess

from duely_cli.local.conda import cache_folder, install

OLDEST = 20


def node_environment():
    """An environment whose PATH has Node.js: the machine's own if it is new enough, or else conda-forge's."""
    if shutil.which("node") and shutil.which("npm"):
        version = subprocess.run(["node", "--version"], capture_output=True, text=True, check=True).stdout
        if int(version.lstrip("v").split(".")[0]) >= OLDEST:
            return dict(os.environ)
    return os.environ | {"PATH": f"{install('node', ['nodejs=22']) / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def node_modules(pins):
    """The folder that has the packages of `pins`, which is a package.json."""
    folder = cache_folder() / f"node-tools-{hashlib.sha256(pins.read_bytes()).hexdigest()[:8]}"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            shutil.copy(pins, folder)
            command = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
            subprocess.run(command, cwd=folder, env=node_environment(), check=True)
            (folder / "installed").touch()
    return folder / "node_modules"
