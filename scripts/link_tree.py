"""Links the layers into build/tree/tfg_dialect, the shape that they have once installed.

Pyright and import-linter read that tree, since they do not follow setuptools' `package-dir`. For the same
reason pyright cannot find an editable install. With --install, the tree goes into this Python's
site-packages as `tfg_dialect-stubs`, where type checkers look and `import` does not.
"""

import shutil
import sys
import sysconfig
import tomllib
from pathlib import Path

root = Path(__file__).resolve().parents[1]
if "--install" in sys.argv:
    tree = Path(sysconfig.get_path("purelib"), "tfg_dialect-stubs")
else:
    tree = root / "build" / "tree" / "tfg_dialect"
folders = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]

shutil.rmtree(tree, ignore_errors=True)
tree.mkdir(parents=True)
for source in [*(root / folders.pop("tfg_dialect")).iterdir(), *(root / name for name in folders.values())]:
    if source.is_dir():
        (tree / source.name).symlink_to(source)
    else:
        shutil.copy(source, tree)
