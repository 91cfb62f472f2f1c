"""Arrays on their way to the command and back.

numpy is imported late, since recording Python TIK must work on an interpreter without it.
"""

from __future__ import annotations

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiksim.errors import RequestError

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A .npy file has no name for bfloat16. The command takes two raw bytes to mean it.
_RAW_BF16 = "V2"


def _from_torch(name: str, tensor: Any) -> Any:
    torch = sys.modules["torch"]
    if tensor.device.type != "cpu":
        raise RequestError(f"'{name}' is on the device {tensor.device}. Pass tensor.cpu()")
    if tensor.dtype == torch.bfloat16:
        return tensor.detach().view(torch.int16).numpy().view(_RAW_BF16)
    return tensor.detach().numpy()


def save(file: Path, name: str, values: Any) -> None:
    """Saves a numpy array, a CPU tensor of PyTorch, or anything else that numpy converts."""
    import numpy as np

    if "torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor):
        values = _from_torch(name, values)
    array = np.asarray(values)
    if array.dtype.name == "bfloat16":
        array = array.view(_RAW_BF16)
    elif array.dtype.kind not in "biuf" and array.dtype != np.dtype(_RAW_BF16):
        raise RequestError(
            f"'{name}' holds {array.dtype}. Accepted: floats, bfloat16, integers and bool"
        )
    np.save(file, array)


def load(file: Path, dtype: str) -> NDArray[Any]:
    """bf16 comes as ml_dtypes' bfloat16 where that is installed, and otherwise exactly, as f32."""
    import numpy as np

    array: NDArray[Any] = np.load(file)
    if dtype != "bf16":
        return array
    if importlib.util.find_spec("ml_dtypes"):
        return array.view(importlib.import_module("ml_dtypes").bfloat16)
    return (array.astype(np.uint32) << 16).view(np.float32)
