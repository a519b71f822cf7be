"""The recorded releases, as `scripts/record_release.py` writes them."""

from support.commands import ROOT

RELEASES_FOLDER = ROOT / "tests/compatibility/releases"
RELEASES = sorted(path for path in RELEASES_FOLDER.iterdir() if path.is_dir())
