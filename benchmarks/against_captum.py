"""Time a PyTorch ResNet18's maps beside Captum's, after `make test-torch` has installed both.

usage: python benchmarks/against_captum.py PHOTOGRAPH PHOTOGRAPH

The two photographs take turns, so that no pass is reused. Captum gets a finished tensor.
"""

import itertools
import sys
import timeit
import warnings

import timm
import torch
from captum import attr

from fundus_core import explain, own_model, read_eye

warnings.simplefilter("ignore")
network = timm.create_model("resnet18", num_classes=2).eval()
model = own_model(
    network, classes="normal,glaucoma", framing="disc", preprocessing="unit", size=224
)
eyes = itertools.cycle([read_eye(path) for path in sys.argv[1:]])
x = torch.tensor(next(eyes).crop(224) / 255).permute(2, 0, 1)[None].float().contiguous()
THEIRS = {
    "gradcam": lambda: attr.LayerGradCam(network, network.layer4).attribute(x, 1),
    "grad": lambda: attr.Saliency(network).attribute(x, 1),
    "guided": lambda: attr.GuidedBackprop(network).attribute(x, 1),
    "intgrad": lambda: attr.IntegratedGradients(network).attribute(
        x, None, 1, n_steps=16, internal_batch_size=4
    ),
    "occlusion": lambda: attr.Occlusion(network).attribute(
        x, (3, 56, 56), (3, 56, 56), target=1, perturbations_per_eval=8
    ),
}
SETTINGS = {"intgrad.steps": 16, "occlusion.squares": 4, "occlusion.overlap": 1}

print("| Seconds | Ours | Captum |")
for method, theirs in THEIRS.items():
    runs = (lambda method=method: explain(next(eyes), model, method, SETTINGS), theirs)
    print(
        "| {} | {:.3f} | {:.3f} |".format(
            method, *(min(timeit.repeat(f, number=1, repeat=4)) for f in runs)
        )
    )
