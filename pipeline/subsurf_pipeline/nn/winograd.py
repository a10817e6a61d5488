"""3×3 convolutions with a fifth of the multiplications, for prediction on a CPU in float32.

The usual way already runs at a processor's peak rate, so only less arithmetic is faster. Winograd's method takes each
8 × 8 tile of the input to the values of a polynomial at 8 × 8 points. There a convolution is one product for each
point: 64 for the tile's 6 × 6 results, in place of 324.
"""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_POINTS = np.array([0, 1, -1, 2, -2, 0.5, -0.5])
"""With infinity, these eight. Small numbers and their inverses keep rounding errors near those of the usual way."""
_TILE, _RESULTS = 8, 6
_LEAST_WIDTH, _FEWEST_CELLS = 64, 1000
"""With fewer channels or cells, moving the tiles about takes longer than the multiplications that it saves."""
_VALUES_AT_ONCE = 1 << 20
"""Tiles are taken about this many values at a time, which stay in the processor's cache."""


def with_fewer_products(network: nn.Module) -> None:
    """Replace, in place, each wide 3×3 convolution of a network that will not be trained any further."""
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, nn.Conv2d) and _suits(layer):
                setattr(parent, name, _Winograd(layer))


def _suits(layer: nn.Conv2d) -> bool:
    keeps_the_grid = (layer.kernel_size, layer.stride, layer.padding) == ((3, 3), (1, 1), (1, 1))
    return keeps_the_grid and layer.in_channels >= _LEAST_WIDTH


def _powers(count: int) -> Tensor:
    """(points, count): the powers of each point. At infinity only the highest counts."""
    return torch.from_numpy(np.vstack([np.vander(_POINTS, count, increasing=True), np.eye(count)[-1]]))


class _Winograd(nn.Module):
    def __init__(self, usual: nn.Conv2d) -> None:
        super().__init__()
        assert usual.bias is not None
        self.usual, self._bias = usual, usual.bias
        self._to_points = _powers(_TILE).inverse().T.float().contiguous()
        self._from_points = _powers(_RESULTS).T.float().contiguous()

    @cached_property
    def _kernels(self) -> Tensor:
        """(points, channels in, channels out). A small grid never needs them."""
        kernels = torch.einsum("ai,bj,ocij->abco", _powers(3), _powers(3), self.usual.weight.double())
        return kernels.flatten(0, 1).float().contiguous()

    def forward(self, features: Tensor) -> Tensor:
        days, _, rows, columns = features.shape
        if rows * columns < _FEWEST_CELLS:
            return self.usual(features)  # type: ignore[no-any-return]
        down, across = -(-rows // _RESULTS), -(-columns // _RESULTS)
        border = (0, 0, 1, 1 + across * _RESULTS - columns, 1, 1 + down * _RESULTS - rows)
        padded = functional.pad(features.permute(0, 2, 3, 1), border)
        tiles = padded.unfold(1, _TILE, _RESULTS).unfold(2, _TILE, _RESULTS)
        result = features.new_empty(days, down, _RESULTS, across, _RESULTS, self.usual.out_channels)
        strips = -(-tiles[0].numel() // _VALUES_AT_ONCE)
        for day in range(days):
            for some, into in zip(tiles[day].chunk(strips), result[day].chunk(strips), strict=True):
                torch.add(self._convolved(some), self._bias, out=into)
        whole = result.view(days, down * _RESULTS, across * _RESULTS, -1)
        return whole[:, :rows, :columns].permute(0, 3, 1, 2)

    def _convolved(self, tiles: Tensor) -> Tensor:
        """From (down, across, channels, 8, 8) to (down, 6, across, 6, channels)."""
        down, across, channels = tiles.shape[:3]
        points = _along_both(self._to_points, tiles.permute(3, 4, 0, 1, 2).contiguous())
        products = points.view(_TILE**2, -1, channels) @ self._kernels
        results = _along_both(self._from_points, products)
        return results.view(_RESULTS, _RESULTS, down, across, -1).permute(2, 0, 3, 1, 4)


def _along_both(matrix: Tensor, tiles: Tensor) -> Tensor:
    """The matrix applied to the rows and to the columns of tiles whose 8 × 8 values come first."""
    rows = (matrix @ tiles.view(_TILE, -1)).view(len(matrix), _TILE, -1)
    return torch.bmm(matrix.expand(len(matrix), -1, -1), rows)
