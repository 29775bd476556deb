"""Errors as the command line words them."""

import re
from contextlib import contextmanager

import pytest

from trocar.cli.advice import advised


@contextmanager
def raises_advised(kind, *, match):
    with pytest.raises(kind) as raised:
        yield
    assert re.search(match, advised(str(raised.value)))
