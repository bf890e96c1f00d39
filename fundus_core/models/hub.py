"""ImageNet weights from Hugging Face, at pinned revisions and checked against their hashes."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from fundus_core.errors import FundusError

_FILE = "model.safetensors"
_DAY_SECONDS = 86400
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


@dataclass(frozen=True)
class HubWeights:
    repository: str
    revision: str
    sha256: str

    @property
    def file_name(self) -> str:
        """What the file is called in the folder that FUNDUS_WEIGHTS names."""
        return f"{self.repository.split('/')[1]}.safetensors"

    def load(self) -> dict[str, np.ndarray]:
        if not self._is_pinned(path := self.fetch()):
            raise FundusError(
                f"The ImageNet weights {self.repository} are damaged or another version: "
                f"their SHA-256 is not {self.sha256}. {self._remedy()}"
            )
        return safetensors.numpy.load_file(path)

    def on_disk(self) -> Path | None:
        """Find the file in the folder that FUNDUS_WEIGHTS names, or in Hugging Face's cache."""
        folder = os.environ.get("FUNDUS_WEIGHTS")
        if folder and (supplied := Path(folder, self.file_name)).is_file():
            return supplied
        from huggingface_hub import try_to_load_from_cache

        pinned = try_to_load_from_cache(self.repository, _FILE, revision=self.revision)
        if isinstance(pinned, str):
            return Path(pinned)
        # Another revision of the repository can hold the very same file.
        latest = try_to_load_from_cache(self.repository, _FILE)
        return Path(latest) if isinstance(latest, str) and self._is_pinned(Path(latest)) else None

    def fetch(self) -> Path:
        if path := self.on_disk():
            return path
        from huggingface_hub import constants, hf_hub_download

        # A timeout that is set to years, to mean "never", overflows in the hub's HTTP client.
        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY_SECONDS)
        try:
            return Path(hf_hub_download(self.repository, _FILE, revision=self.revision))
        except Exception as error:  # the HTTP client's errors and the hub's share no type
            raise FundusError(
                f"The ImageNet weights {self.repository} are not on this computer, and could not "
                f"be downloaded. {self._remedy()}"
            ) from error

    def _is_pinned(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256

    def _remedy(self) -> str:
        return (
            f"Get https://huggingface.co/{self.repository}/resolve/{self.revision}/{_FILE}, "
            f"save it in a folder as {self.file_name}, and start again with FUNDUS_WEIGHTS set to "
            "that folder."
        )


RESNET18 = HubWeights(
    "timm/resnet18.a1_in1k",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)


def fold_batch_norm(
    stored: dict[str, np.ndarray], convolution: str, norm: str, epsilon: float = 1e-5
) -> list[np.ndarray]:
    """The Keras kernel and bias of a timm convolution and the frozen BatchNorm after it."""
    scale = stored[f"{norm}.weight"] / np.sqrt(stored[f"{norm}.running_var"] + epsilon)
    kernel = stored[f"{convolution}.weight"].transpose(2, 3, 1, 0) * scale
    return [kernel, stored[f"{norm}.bias"] - stored[f"{norm}.running_mean"] * scale]
