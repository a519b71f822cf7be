"""Changes and runs copies of the example SavedModel."""

import numpy as np

import tfg_dialect as tfg
from tfg_dialect.proto.schemas import SavedModel


def saved_model(folder):
    return SavedModel.FromString((folder / "saved_model.pb").read_bytes())


def edit(folder, change):
    saved = saved_model(folder)
    change(saved)
    (folder / "saved_model.pb").write_bytes(saved.SerializeToString())


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def score(path, **options):
    module = tfg.load(path, **options)
    tfg.run_passes(module, "tfg-freeze")
    (result,) = tfg.Interpreter(module).run({"x": np.array([[4, 0.5]], np.float32)}).values()
    return result.item()


def put(folder, name, content=b"mine"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)


def list_asset(model, name):
    edit(model, lambda s: s.meta_graphs[0].asset_file_def.add(filename=name, tensor_info={"name": "x:0"}))
