"""Finds the browsers. Run as a program, it prints the Debian packages of those that are missing."""

import os
import shutil

# By the setting that names another. Each list starts with Debian's name, which is also its package's.
_NAMES = {"CHROMIUM": ["chromium", "chromium-browser", "google-chrome"], "FIREFOX": ["firefox-esr", "firefox"]}


def _find(setting):
    names = [os.environ[setting]] if os.environ.get(setting) else _NAMES[setting]
    return next(filter(None, map(shutil.which, names)), None)


def _need(setting):
    if path := _find(setting):
        return path
    raise RuntimeError(f"Found no {setting.title()}. Install {_NAMES[setting][0]}, or set {setting} to its path.")


def find_chromium():
    return _need("CHROMIUM")


def find_firefox():
    return _need("FIREFOX")


if __name__ == "__main__":
    print(*(names[0] for setting, names in _NAMES.items() if not _find(setting)))
