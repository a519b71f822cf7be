"""The recorded releases, as `scripts/record_release.py` writes them."""

from support.commands import ROOT

RELEASES = sorted(path for path in (ROOT / "tests/compatibility/releases").iterdir() if path.is_dir())
