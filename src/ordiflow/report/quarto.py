"""Finding Quarto, installing it where there is none, and running it."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

VERSION = "1.9.38"
# Before this, a PDF's bytes differ from one render to the next.
_OLDEST = (1, 9)
# conda-forge's build finds its parts through variables that activating its environment would set.
_CONDA_PARTS = {
    "QUARTO_DENO": "bin/deno",
    "QUARTO_DENO_DOM": "lib/deno_dom.so",
    "QUARTO_PANDOC": "bin/pandoc",
    "QUARTO_ESBUILD": "bin/esbuild",
    "QUARTO_TYPST": "bin/typst",
    "QUARTO_DART_SASS": "bin/sass",
    "QUARTO_SHARE_PATH": "share/quarto",
}
# A render is over before V8's optimiser or its collector's threads could pay off.
_SHORT_RUN = {"QUARTO_DENO_V8_OPTIONS": "--no-opt,--min-semi-space-size=32,--single-threaded-gc"}
_OWN_COPY = (
    "Install Quarto from https://quarto.org and put it on PATH, or set `formats: []` to skip the reports."
)


class QuartoError(RuntimeError):
    """Quarto could not be installed, or failed. The message carries its own words."""


def cache_folder() -> Path:
    return user_cache_path("ordiflow")


@cache
def ensure_installed() -> Path:
    """A working Quarto on PATH or beside the interpreter; else the pinned one, installed into the cache."""
    for found in shutil.which("quarto"), shutil.which("quarto", path=Path(sys.executable).parent):
        if found and _is_usable(Path(found)):
            return Path(found).absolute()
    prefix = cache_folder() / f"quarto-{VERSION}"
    if not (prefix / "installed").exists():
        _install(prefix)
    return prefix / "bin" / "quarto"


def run(arguments: Sequence[str], folder: Path) -> None:
    """Run Quarto in a private folder. It then needs no writable home, and shares no state with other runs."""
    program = ensure_installed()
    private = {f"XDG_{kind}": str(folder / ".home") for kind in ("CACHE_HOME", "DATA_HOME", "RUNTIME_DIR")}
    # Deno does without its cache of compiled code if it cannot write there.
    private["DENO_DIR"] = str(cache_folder() / "deno")
    _call([program, *arguments], "Quarto failed", _SHORT_RUN | _environment(program) | private, folder)


def compile_scss(text: str, path: Path) -> str:
    """With the Sass that comes with Quarto. Quarto's own `theme` would bring all of Bootstrap along."""
    program = ensure_installed()
    environment = _environment(program)
    if not (sass := environment.get("QUARTO_DART_SASS")):
        programs = _call([program, "--paths"], "Quarto failed", environment).splitlines()[0]
        sass = f"{programs}/tools/{platform.machine().replace('arm64', 'aarch64')}/dart-sass/sass"
    command = [sass, "--no-charset", "--stdin", f"--load-path={path.absolute().parent}"]
    return _call(command, f"{path.name} is not valid SCSS", environment, text=text)


def _environment(program: Path) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name != "TYPST_FONT_PATHS"}
    prefix = program.resolve().parent.parent
    if any(prefix.glob("conda-meta/quarto-[0-9]*")):
        environment |= {name: str(prefix / part) for name, part in _CONDA_PARTS.items()}
    return environment


def _is_usable(program: Path) -> bool:
    try:
        version = _call([program, "--version"], "Quarto failed", _environment(program))
    except (QuartoError, OSError):
        return False
    return tuple(map(int, re.findall(r"\d+", version))) >= _OLDEST


def _install(prefix: Path) -> None:
    from filelock import FileLock

    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if (prefix / "installed").exists():
                return
            print(f"Installing Quarto {VERSION}, which renders the reports, into {prefix}.", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted attempt left
            source, commands = _installer(prefix)
            failure = f"Quarto could not be installed from {source}.\n{_OWN_COPY}\nThe installer said"
            for command in commands:
                _call(command, failure, lines=4)
            (prefix / "installed").touch()
    except OSError as error:
        raise QuartoError(
            f"Quarto could not be installed into {prefix}: {error.strerror}. "
            f"Set XDG_CACHE_HOME to a folder that you can write to. Or: {_OWN_COPY}"
        ) from error


def _installer(prefix: Path) -> tuple[str, list[list[str | Path]]]:
    """Where it downloads from, and its commands."""
    if conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None):
        channel = ["--override-channels", "--channel", "conda-forge"]
        create: list[str | Path] = [conda, "create", "--yes", "--quiet", "--prefix", prefix, *channel]
        return "conda-forge", [[*create, f"quarto={VERSION}"]]
    return "GitHub (github.com), where pip's quarto-cli downloads it", [
        [sys.executable, "-m", "venv", prefix],
        [prefix / "bin" / "python", "-m", "pip", "install", "--no-deps", f"quarto-cli=={VERSION}"],
    ]


def _call(
    command: Sequence[str | Path],
    failure: str,
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
    text: str | None = None,
    lines: int = 0,
) -> str:
    """A failure quotes the last `lines` that the command wrote, or all of them."""
    done = subprocess.run(
        command,
        input=text,
        env=environment,
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        said = (done.stderr.strip() or done.stdout.strip()).splitlines()
        raise QuartoError("\n".join([f"{failure}:", *said[-lines:]]))
    return done.stdout
