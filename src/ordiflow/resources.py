"""Where the workflow, the report templates and the example project are."""

from pathlib import Path

PACKAGE = Path(__file__).parent
_CHECKOUT = PACKAGE.parent.parent

# A wheel carries a copy of these files; a checkout has the originals.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else _CHECKOUT
REPORTS = ROOT / "reports"
