"""What it takes to get the same results again."""

import pandas as pd

from ordiflow.model.results import StudyResults
from ordiflow.report.document import Block, Code, DataTable, Details, Paragraph


def provenance_blocks(results: StudyResults) -> list[Block]:
    provenance = results.provenance
    versions = ", ".join(f"{name} {version}" for name, version in provenance.versions.items())
    inputs = pd.DataFrame(provenance.checksums.items(), columns=["File", "SHA-256"])
    return [
        Paragraph(
            f"Made by the command “{provenance.command}” with seed {provenance.seed}, "
            f"from which each step derives its own. Software: {versions}."
        ),
        Details("The input files", [DataTable(inputs, "Checksums of the files as they were read.")]),
        Details("The config", [Code(provenance.config.rstrip())]),
    ]
