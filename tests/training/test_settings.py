from dataclasses import dataclass
from typing import Literal

import pytest

from trocar.errors import UsageError
from trocar.training.settings import parse_settings


@dataclass(frozen=True)
class Recipe:
    steps: int | None = None
    rate: float = 0.1
    gabor: bool = True
    pooling: Literal["mean", "max"] = "mean"
    backbone: str = "resnet18"


def test_typed_text_becomes_each_fields_own_kind():
    typed = {"steps": "0", "rate": "1e-3", "gabor": "Off", "pooling": "max", "backbone": "ViT"}
    assert parse_settings(Recipe(), typed) == Recipe(0, 0.001, False, "max", "ViT")


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("step", "1", "no setting 'step'; this recipe has steps, rate"),
        ("steps", "1.5", "'1.5'; input should be a valid integer"),
        ("steps", "-1", "greater than or equal to 0"),
        ("rate", "nan", "finite"),
        ("rate", "inf", "finite"),
        ("gabor", "maybe", "choose from on, off"),
        ("pooling", "sum", "'mean' or 'max'"),
    ],
)
def test_a_bad_setting_is_told_with_the_allowed_ones(key, text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_settings(Recipe(), {key: text})
