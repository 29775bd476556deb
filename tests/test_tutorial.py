"""The researcher's tutorial runs as it is written, on brief drawings and tiny networks."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from tests.demo.test_demo import hurried
from trocar.demo.scripts import scripts
from trocar.library import demo_cases
from trocar.tasks.phases import PHASES

PAGE = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")
BRIEF = {
    "default": {"tuning_steps": 0, "context_steps": 0},
    "paper": {"epochs": 1},
}


@pytest.fixture
def cut_down(library, tmp_path, monkeypatch):
    import timm
    import torch

    monkeypatch.chdir(tmp_path)
    named = [hurried(script) for script in scripts() if script.name in PAGE]
    monkeypatch.setattr(demo_cases, "scripts", lambda: named)
    monkeypatch.setattr("trocar.demo.filming.FRAME_RATE", 2)
    for name, settings in BRIEF.items():
        recipe = PHASES.recipe(name)
        monkeypatch.setattr(recipe, "defaults", replace(recipe.defaults, **settings))
    torch.manual_seed(0)
    torch.save({"teacher": timm.create_model("test_vit").state_dict()}, "checkpoint.pth")
    return PAGE.replace("vit_small_patch14_dinov2.lvd142m", "test_vit")


@pytest.mark.torch
def test_the_tutorial_leads_to_a_table_and_figures(cut_down, trocar):
    names = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", cut_down, re.DOTALL):
        if language == "python":
            exec(block, names)
        else:
            ran = trocar(*shlex.split(block.replace("\\\n", ""))[1:])
            assert ran.code == 0, ran.err

    table = pd.read_csv("table.csv", header=[0, 1], index_col=[0, 1])
    assert table.shape == (4, 6)
    assert table["accuracy", "mean"]["paper", "online"] == pytest.approx(
        names["theirs"].online.accuracy
    )
    assert names["log_probabilities"].exp().sum(-1).tolist() == [pytest.approx([1] * 7)]
    promised = set(re.findall(r"`([\w-]+\.pdf)`", PAGE))
    for folder in ("figures", "dinov2"):
        assert {file.name for file in Path(folder).glob("*.pdf")} == promised
    assert names["library"].features("drawn-04").values.shape == (7, 64)
