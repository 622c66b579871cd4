import os
import shutil
import sys


def find_chromium():
    """Return the browser that `CHROMIUM` names, or else one on PATH."""
    chosen = os.environ.get("CHROMIUM")
    names = [chosen] if chosen else ["chromium", "chromium-browser", "google-chrome"]
    for name in names:
        if path := shutil.which(name):
            return path
    raise RuntimeError(f"Found no {' or '.join(names)}. Install Chromium or Chrome, or set CHROMIUM to its path.")


if __name__ == "__main__":
    try:
        print(find_chromium())
    except RuntimeError as error:
        sys.exit(str(error))
