"""The `ordiflow` command. Each subcommand imports what it needs, so that none waits for the others'."""

import gc
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from ordiflow.model.errors import InputError
from ordiflow.parallel import thread_count
from ordiflow.pipeline.failures import stop
from ordiflow.resources import ROOT
from ordiflow.version import __version__

_PATH = click.Path(path_type=Path)
_CONFIG = Path("config.yaml")
_cores = click.option("--cores", type=click.IntRange(min=1), help="How many cores to use; all by default.")


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except InputError as error:
            stop(error)
        except OSError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(1)


class _WithSnakemakeOptions(click.Command):
    """What follows `--` is Snakemake's, and never taken for the config."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(context, args[:end])
        context.params["options"] = args[end + 1 :]
        return rest


class _Terminal:
    def show(self, text: str) -> None:
        click.echo(text)

    def ask(self, question: str, default: str) -> str:
        return str(click.prompt(question, default))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """From a table of counts or measurements to a checked, publishable multivariate analysis."""


@main.command()
@click.argument("tables", metavar="TABLE...", nargs=-1, required=True, type=_PATH)
@click.option("--samples", type=_PATH, multiple=True, help="Sample metadata; may be repeated.")
@click.option("--features", type=_PATH, help="Feature metadata, or a taxonomy.")
@click.option("--tree", type=_PATH, help="A phylogeny.")
@click.option("--samples-in", type=click.Choice(["rows", "columns"]), help="If no other file settles it.")
@click.option("--sheet", help="The table's sheet in a workbook.")
@click.option("--long", metavar="SAMPLE,FEATURE[,VALUE]", help="The columns of a long table.")
@click.option("--test", metavar="FORMULA", help="What is compared, such as diet or 'sex + diet'; or none.")
@click.option(
    "--unit",
    metavar="COLUMN",
    multiple=True,
    help="What was sampled repeatedly, such as subject, or cage,mouse if they are nested; or none.",
)
@click.option("--time", metavar="COLUMN", help="The column that holds time; or none.")
@click.option("--into", type=_PATH, default=Path(), help="The project's folder.")
def init(tables: tuple[Path, ...], samples: tuple[Path, ...], unit: tuple[str, ...], **options: Any) -> None:
    """Read the files, and write a config.yaml with analyses that suit them.

    On a terminal, it asks what --test, --unit and --time leave open.
    """
    from ordiflow.pipeline.init.project import initialise

    terminal = _Terminal() if all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)) else None
    said = initialise(tables, samples=samples, unit=",".join(unit) or None, terminal=terminal, **options)
    click.echo(f"\n{said}" if terminal else said)


@main.command()
@click.argument("config", type=_PATH, default=_CONFIG)
def check(config: Path) -> None:
    """Check the config against the data, and print the plan."""
    from ordiflow.pipeline import commands

    commands.check(config)


@main.command(
    cls=_WithSnakemakeOptions, options_metavar="[OPTIONS]", epilog="Snakemake's own options follow `--`."
)
@click.argument("config", type=_PATH, default=_CONFIG)
@_cores
def run(config: Path, cores: int | None, options: list[str]) -> None:
    """Check, then run the workflow."""
    from ordiflow.pipeline import forks

    gc.set_threshold(forks.RARELY)
    with forks.serving():
        from ordiflow.pipeline import commands

        commands.run(config, cores or thread_count(), options)
    gc.freeze()  # spares a quarter of a second of sweeping at exit


@main.command()
@click.argument("folder", metavar="DIR", type=_PATH)
@_cores
@click.pass_context
def demo(context: click.Context, folder: Path, cores: int | None) -> None:
    """Copy the example project to DIR, and run it."""
    files = [ROOT / _CONFIG, *(path for path in (ROOT / "data").rglob("*") if path.is_file())]
    copies = {folder / file.relative_to(ROOT): file for file in files}
    for copy, file in copies.items():
        if copy.exists() and copy.read_bytes() != file.read_bytes():
            raise InputError(f"{copy} exists and is not the example's. Choose another folder.")
    for copy, file in copies.items():
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    context.invoke(run, config=folder / _CONFIG, cores=cores, options=[])


@main.command()
@click.argument("config", type=_PATH, default=_CONFIG)
@click.option("--to", type=_PATH, required=True, help="The site's folder.")
def publish(config: Path, to: Path) -> None:
    """Write a static site of the reports."""
    from ordiflow.pipeline import commands

    commands.publish(config, to)
