from importlib.resources import files

import numpy as np
import onnx
import pytest

from tests.made_up_features import InMemory, drifting
from trocar.index.codes import pack_descriptors
from trocar.index.shard import CodedQuery, Shard, gather_codes

SOURCE = """
<ir_version: 8, opset_import: ["" : 17]>
products (
    uint8[1, k] query, float[1] scale, int8[k, n] codes, int32[n] zero_products, float[n] scales
) => (float[1, n] products) {
    shifted = MatMulInteger(query, codes)
    whole = Sub(shifted, zero_products)
    unscaled = Cast<to = 1>(whole)
    by_block = Mul(unscaled, scales)
    products = Mul(by_block, scale)
}
"""


def test_the_shipped_graph_is_its_source():
    shipped = files("trocar.index").joinpath("products.onnx").read_bytes()
    assert onnx.load_from_string(shipped) == onnx.parser.parse_model(SOURCE)


@pytest.mark.parametrize("extreme", [False, True])
def test_products_are_those_of_the_blocks_sums(extreme):
    """Equal values all become the largest byte, at which a careless product overflows."""
    rows = drifting(np.random.default_rng(0), 800, size=256)
    rows = np.full_like(rows, 1 / 16) if extreme else rows
    cases = [InMemory(1, pack_descriptors(rows), len(rows), len(rows))]

    products = Shard(cases, gather_codes(cases), step_s=1).products(CodedQuery.of(rows[5]))

    assert products == pytest.approx(rows.reshape(100, 8, 256).sum(axis=1) @ rows[5], abs=0.03)
