"""What the local commands print with."""

import shlex
import shutil
import sys
from pathlib import Path

from rich.console import Console

console = Console(highlight=False, markup=False, soft_wrap=True)


def command_line(*arguments: str, data_dir: Path | None) -> str:
    """A command that the user can paste, even if ours is not on PATH, as after `make demo`."""
    script = Path(sys.argv[0])
    if script.suffix == ".py":
        program = [sys.executable, "-m", "tillproof"]
    elif (on_path := shutil.which("tillproof")) and script.resolve() == Path(on_path).resolve():
        program = ["tillproof"]
    else:
        program = [sys.argv[0]]
    options = ["--data-dir", str(data_dir)] if data_dir else []
    return shlex.join([*program, *arguments, *options])
