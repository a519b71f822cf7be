"""Writing a model's folder loses nothing, even if it fails halfway."""

import errno
import resource
import shutil
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from support.commands import TFG_OPT, run
from support.example_model import contents, edit, list_asset, put, score

import tfg_dialect as tfg


def test_the_output_may_be_the_input(model):
    (model / "notes.txt").write_text("mine")
    run("tfg-opt", model, "-p", "tfg-optimize", "-o", model)
    assert (score(model), (model / "notes.txt").read_text()) == (3, "mine")


def test_rewriting_in_place_keeps_every_file(model):
    for name in ("assets/unlisted", "assets.extra/a", "debug/info", "variables/checkpoint", "notes.txt"):
        put(model, name)
    before = contents(model.parent)
    run("tfg-opt", model, "-p", "tfg-optimize", "-o", model)
    after = contents(model.parent)
    assert after.pop(Path("model/saved_model.pb")) != before.pop(Path("model/saved_model.pb"))
    assert after == before


def test_a_v1_checkpoint_is_carried_over(model):
    shutil.rmtree(model / "variables")
    put(model, "variables/variables-00000-of-00001")
    tfg.save(tfg.load(model), model)
    assert contents(model / "variables") == {Path("variables-00000-of-00001"): b"mine"}


def test_a_model_without_a_saver_keeps_its_checkpoint(model):
    edit(model, lambda saved: saved.meta_graphs[0].ClearField("saver_def"))
    tfg.save(tfg.load(model), model)
    assert score(model) == 3


def test_a_bare_graph_keeps_its_checkpoint(model, tmp_path, caplog):
    tfg.save(tfg.load(model), tmp_path / "bare.pb")
    module = tfg.load(tmp_path / "bare.pb", checkpoint=model / "variables/variables", fetches=["y"])
    tfg.save(module, f"{tmp_path}/new/")
    assert score(tmp_path / "new") == 3
    assert "will not restore its variables" in caplog.text


def test_missing_files_are_told(model, tmp_path, caplog):
    list_asset(model, "words")
    module = tfg.load(
        model, checkpoint=shutil.copytree(model / "variables", tmp_path / "other") / "variables"
    )
    (tmp_path / "other/variables.index").unlink()
    with pytest.raises(tfg.TfgError, match=r"checkpoint '.*' is gone"):
        tfg.save(module, model)
    shutil.rmtree(model / "variables")
    tfg.save(tfg.load(model), model)
    assert "words' is missing" in caplog.text
    assert "has no checkpoint" in caplog.text


@pytest.mark.parametrize("is_moved", [False, True])
def test_ctrl_c_at_any_move_leaves_the_old_folder_whole(model, is_moved):
    put(model, "fingerprint.pb")
    before, module, rename = contents(model.parent), tfg.load(model), Path.rename
    tfg.run_passes(module, "tfg-freeze")

    def interrupted_at(stop):
        calls = count()

        def move(source, target):
            is_interrupted = next(calls) == stop
            if is_moved or not is_interrupted:
                rename(source, target)
            if is_interrupted:
                raise KeyboardInterrupt

        return mock.patch.object(Path, "rename", move)

    for stop in range(5):
        with interrupted_at(stop), pytest.raises(KeyboardInterrupt):
            tfg.save(module, model)
        assert contents(model.parent) == before


def test_the_old_files_survive_a_failure_to_move_them_back(model):
    before, module, rename, calls = contents(model), tfg.load(model), Path.rename, count()
    tfg.run_passes(module, "tfg-freeze")

    def move(source, target):
        if next(calls) >= 2:
            raise KeyboardInterrupt
        rename(source, target)

    with mock.patch.object(Path, "rename", move), pytest.raises(KeyboardInterrupt):
        tfg.save(module, model)
    (aside,) = model.iterdir()
    assert contents(aside) == before


@pytest.mark.parametrize("output", ["model", "new/", "model/saved_model.pb", "old.pb"])
def test_a_write_that_is_cut_short_loses_nothing(model, tmp_path, output):
    put(tmp_path, "old.pb")
    before = contents(tmp_path)
    done = run(
        *(TFG_OPT, model, "-o", f"{tmp_path}/{output}"),
        check=False,
        env={"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "cannot write it" in done.stderr
    assert contents(tmp_path) == before


def test_a_disk_that_is_full_only_when_the_variables_are_stored(model):
    before = contents(model.parent)
    with (
        mock.patch("os.fsync", side_effect=[None, OSError(errno.ENOSPC, "No space left")]),
        pytest.raises(tfg.TfgError, match="No space left"),
    ):
        tfg.save(tfg.load(model), model)
    assert contents(model.parent) == before


def test_an_existing_folder_may_be_a_mount_point(model):
    def move(source, target, rename=Path.rename):
        assert source.is_relative_to(model)
        assert target.is_relative_to(model)
        rename(source, target)

    with mock.patch.object(Path, "rename", move):
        tfg.save(tfg.load(model), model)
    assert score(model) == 3


def test_a_foreign_folder_is_not_overwritten(model, tmp_path):
    (tmp_path / "site/assets").mkdir(parents=True)
    with pytest.raises(tfg.TfgError, match="'assets' would be lost"):
        tfg.save(tfg.load(model), tmp_path / "site")


def test_an_output_that_is_a_link_to_itself(model, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(tfg.TfgError, match="cannot write it"):
        tfg.save(tfg.load(model), tmp_path / "loop/graph.pb")
