"""3×3 convolution with a quarter of the multiplications: Winograd's F(4×4, 3×3) (Lavin and Gray, 2016).

A 6×6 tile d and a kernel g give the 4×4 outputs Aᵀ[(G g Gᵀ) ⊙ (Bᵀ d B)]A. Summed over the input channels, each of
the 36 element-wise products is one matrix product. In float32 the result is within 1e-4 of the outputs' spread.
"""

import torch

_B_TRANSPOSED = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
_G_TIMES_24 = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]
_A_TRANSPOSED = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]

# With fewer channels, the transforms cost more than they save.
_LEAST_CHANNELS = 128
_TILES_PER_BAND = 256


def _on_both_axes(rows: list[list[int]]) -> torch.Tensor:
    matrix = torch.tensor(rows, dtype=torch.float32)
    return torch.kron(matrix, matrix)


_TILES = _on_both_axes(_B_TRANSPOSED)
_KERNELS = _on_both_axes(_G_TIMES_24) / 24**2
_OUTPUTS = _on_both_axes(_A_TRANSPOSED)


def suits(layer: torch.nn.Conv2d) -> bool:
    geometry = (layer.kernel_size, layer.stride, layer.padding, layer.dilation, layer.groups, layer.padding_mode)
    plain = geometry == ((3, 3), (1, 1), (1, 1), (1, 1), 1, "zeros")
    return plain and min(layer.in_channels, layer.out_channels) >= _LEAST_CHANNELS


class Convolution(torch.nn.Conv2d):
    """Stands in for a layer that `suits`."""

    def __init__(self, layer: torch.nn.Conv2d) -> None:
        super().__init__(layer.in_channels, layer.out_channels, 3, padding=1, device="meta")
        self.weight, self.bias = layer.weight, layer.bias
        kernels = layer.weight.detach().permute(2, 3, 1, 0).reshape(9, -1)
        self._kernels = (_KERNELS @ kernels).view(36, layer.in_channels, layer.out_channels)
        self._bias = torch.zeros(layer.out_channels) if layer.bias is None else layer.bias.detach()

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        photos, inputs, height, width = maps.shape
        down, across, outputs = -(-height // 4), -(-width // 4), len(self._bias)
        margins = (0, 0, 1, 4 * across + 1 - width, 1, 4 * down + 1 - height)
        padded = torch.nn.functional.pad(maps.permute(0, 2, 3, 1), margins)
        tiles = padded.unfold(1, 6, 4).unfold(2, 6, 4).permute(4, 5, 0, 1, 2, 3)
        out = torch.empty(photos, down, 4, across, 4, outputs)
        rows = max(1, _TILES_PER_BAND // (photos * across))
        for top in range(0, down, rows):
            band = (_TILES @ tiles[:, :, :, top : top + rows].reshape(36, -1)).view(36, -1, inputs)
            sums = (_OUTPUTS @ torch.bmm(band, self._kernels).view(36, -1)).view(4, 4, photos, -1, across, outputs)
            torch.add(sums.permute(2, 3, 0, 4, 1, 5), self._bias, out=out[:, top : top + rows])
        return out.view(photos, 4 * down, 4 * across, outputs)[:, :height, :width].contiguous().permute(0, 3, 1, 2)
