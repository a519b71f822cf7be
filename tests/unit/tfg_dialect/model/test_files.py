"""No name or link leads outside a model's folder."""

import shutil

import pytest
from support.example_model import list_asset, put, score

import tfg_dialect as tfg

DATA = "variables/variables.data-00000-of-00001"


def move_and_link(path, target):
    path.rename(target)
    path.symlink_to(target)


@pytest.mark.parametrize("name", ["../secret", "/secret", "..\\secret", "C:secret", "a\0"])
def test_an_asset_name_cannot_lead_outside(model, tmp_path, name):
    list_asset(model, name)
    with pytest.raises(tfg.TfgError, match="leads outside the model's folder"):
        tfg.save(tfg.load(model), f"{tmp_path}/new/")


@pytest.mark.parametrize(
    "link", ["assets", "assets/words", "assets.extra/a", "assets.extra/a/b", "debug", "variables", DATA]
)
def test_a_link_cannot_lead_outside(model, tmp_path, link):
    for name in ("assets/words", "assets.extra/a/b", "debug/info"):
        put(model, name)
    list_asset(model, "words")
    move_and_link(model / link, tmp_path / "private")
    with pytest.raises(tfg.TfgError, match=r"leads outside the model's folder, to '.*private"):
        tfg.save(tfg.load(model), f"{tmp_path}/new/")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "private"]


@pytest.mark.parametrize("link", ["variables", "variables/variables.index", DATA])
def test_freezing_reads_nothing_outside(model, tmp_path, link):
    move_and_link(model / link, tmp_path / "private")
    with pytest.raises(tfg.TfgError, match="leads outside the model's folder"):
        score(model)


def test_links_to_the_model_and_within_it_are_followed(model, tmp_path):
    put(model, "assets.extra/a/b")
    move_and_link(model / "assets.extra/a", model / "shared")
    move_and_link(model / DATA, model / "weights")
    (tmp_path / "latest").symlink_to(model)
    tfg.save(tfg.load(tmp_path / "latest"), f"{tmp_path}/new/")
    shutil.rmtree(model)
    assert (score(tmp_path / "new"), (tmp_path / "new/assets.extra/a/b").read_bytes()) == (3, b"mine")


def test_links_in_a_circle_are_refused(model, tmp_path):
    (model / "variables/again").symlink_to(model / "variables")
    with pytest.raises(tfg.TfgError, match="a second time"):
        tfg.save(tfg.load(model), f"{tmp_path}/new/")
