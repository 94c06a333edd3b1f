import json
import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def exiftool():
    """Runs ExifTool. With -j among the arguments, it returns the tags of each file."""
    if not shutil.which("exiftool"):
        pytest.skip("ExifTool is not installed")

    def run(*arguments):
        out = subprocess.run(["exiftool", *map(str, arguments)], capture_output=True, check=True).stdout
        return json.loads(out) if "-j" in arguments else out

    return run
