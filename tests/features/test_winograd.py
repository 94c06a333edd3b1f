import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scenecli.features.engines import winograd


@given(st.integers(1, 5), st.integers(1, 50), st.integers(1, 50), st.booleans())
def test_it_equals_torchs_convolution(photos, height, width, bias):
    torch.manual_seed(0)
    layer, maps = torch.nn.Conv2d(5, 7, 3, padding=1, bias=bias), torch.randn(photos, 5, height, width)
    torch.testing.assert_close(winograd.Convolution(layer)(maps), layer(maps), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "change",
    [{"kernel_size": 5}, {"stride": 2}, {"padding": 0}, {"dilation": 2}, {"groups": 2}, {"padding_mode": "reflect"}],
)
def test_other_convolutions_are_left_to_torch(change):
    plain = {"kernel_size": 3, "padding": 1}
    assert winograd.suits(torch.nn.Conv2d(128, 128, **plain))
    assert not winograd.suits(torch.nn.Conv2d(128, 128, **plain | change))
