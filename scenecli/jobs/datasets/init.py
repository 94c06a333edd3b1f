"""Starting a project."""

import os
from pathlib import Path

from scenecli.config.scenes_toml import CONFIG_NAME, EXAMPLE
from scenecli.jobs.workspace import Workspace


def init(workspace: Workspace) -> list[Path]:
    config = workspace.folder / CONFIG_NAME
    made = [] if os.path.lexists(config) else [config]
    if made:
        workspace.folder.mkdir(parents=True, exist_ok=True)
        config.write_text(EXAMPLE, encoding="utf-8")
        workspace.locate_store()
    made += [] if workspace.exists else [workspace.store_path]
    workspace.open_store(create=True)
    return made
