"""The product, tf-keras-vis and Xplique on the same weights, eyes and settings. Needs an idle machine.

usage: python benchmarks/peers.py FOLDER XPLIQUE_PYTHON [ARCHITECTURE...]

An ARCHITECTURE can also be a class of keras.applications, such as MobileNetV2. That times a user's
own Keras file. Its weights are random, so its Score-CAM says nothing about the budget.

Xplique needs an environment of its own, whose interpreter is XPLIQUE_PYTHON:
    pip install tensorflow==2.20.0 "tensorflow-probability[tf]" opencv-python-headless einops
    pip install scikit-learn scikit-image matplotlib deprecated
    pip install --no-deps xplique==2.0.2

Each tool runs warm, in a process of its own, and a peer at the batch size that was best in a short trial.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

BATCHES = (4, 8, 16, 32)
NOISY = ("smoothgrad", "smoothgrad2", "vargrad")
EIGHT = ("grad", "guided", *NOISY, "intgrad", "occlusion", "gradcam")
QUICK = ("grad", "guided", "gradcam")
EYES = 3
EQUAL = {"intgrad.steps": 32}  # the peers cannot choose their own number


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def timed(action, inputs, method):
    """The first input has warmed it. A slow method's time varies little, so it is taken once."""
    return statistics.median(seconds(action, x) for x in inputs[1 : None if method in QUICK else 2])


def product(work, name):
    from fundus_core import explain_many, read_eye

    eyes = [read_eye(path) for path in json.loads((work / "eyes.json").read_text())]

    is_own = not name.islower()

    def run(methods, models=work / "model.keras" if is_own else f"{name}-1", settings=None):
        return lambda eye: list(explain_many(eye, models, methods, EQUAL | (settings or {})))

    def mean_seconds(action):
        """Score-CAM's budget depends on the eye."""
        return statistics.fmean(seconds(action, eye) for eye in eyes)

    run("all", settings={"scorecam.masks": 16})(eyes[0])
    times = {method: timed(run(method), eyes, method) for method in EIGHT}
    times["scorecam"] = mean_seconds(run("scorecam"))
    times["exact"] = seconds(run("scorecam", settings={"scorecam.masks": "all"}), eyes[1])
    times["peak GB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    times |= {"eight": seconds(run(EIGHT), eyes[2]), "nine": mean_seconds(run("all"))}
    if is_own:
        return times
    run("gradcam", name)(eyes[0])
    return times | {"five folds": seconds(run("all", name), eyes[2])}


def peer_inputs(work):
    import keras

    model = keras.saving.load_model(work / "model.keras")
    model.layers[-1].activation = keras.activations.linear
    return model, np.load(work / "crops.npy"), (work / "cam_layer").read_text()


def tf_keras_vis(work, name):
    from tf_keras_vis.gradcam import Gradcam
    from tf_keras_vis.saliency import Saliency
    from tf_keras_vis.scorecam import Scorecam
    from tf_keras_vis.utils.model_modifiers import GuidedBackpropagation

    model, crops, layer = peer_inputs(work)
    plain, cam, score = Saliency(model), Gradcam(model), Scorecam(model)
    guided = Saliency(peer_inputs(work)[0], GuidedBackpropagation(), clone=False)

    def margin(logits):
        return logits[:, 1] - logits[:, 0]

    runs = {
        "grad": lambda x: plain(margin, x),
        "guided": lambda x: guided(margin, x),
        "gradcam": lambda x: cam(margin, x, layer, False),
        "smoothgrad": lambda x: plain(margin, x, smooth_samples=32),
    }
    times = {}
    for method, run in runs.items():
        runs[method if method in QUICK else "grad"](crops[0])
        times[method] = timed(run, crops, method)

    def score_cam(batch, masks=None):
        score(lambda chances: chances[:, 1], crops[1], layer, False, batch_size=batch, max_N=masks)

    best = min(BATCHES, key=lambda batch: min(seconds(score_cam, batch, 32) for _ in range(2)))
    return times | {"scorecam": seconds(score_cam, best)}


def xplique(work, name):
    from xplique import attributions as x

    model, crops, layer = peer_inputs(work)
    square = round(crops.shape[1] / 7)
    drawing = {"smoothgrad": x.SmoothGrad, "smoothgrad2": x.SquareGrad, "vargrad": x.VarGrad}

    def running(explainer):
        return lambda crop: explainer(crop[None], np.float32([[-1, 1]]))

    def noisy(kind, batch, samples):
        return running(kind(model, batch_size=batch, nb_samples=samples, noise=5))

    def occlusion(batch, stride):
        cover = {"patch_size": square, "patch_stride": stride, "occlusion_value": 128}
        return running(x.Occlusion(model, batch_size=batch, **cover))

    def warm_seconds(run):
        run(crops[0])
        return seconds(run, crops[1])

    backward = min(BATCHES, key=lambda b: warm_seconds(noisy(x.SmoothGrad, b, b)) / b)
    forward = min(BATCHES, key=lambda b: warm_seconds(occlusion(b, square + 2)))
    runs = {
        "grad": running(x.Saliency(model)),
        "guided": running(x.GuidedBackprop(model)),
        "gradcam": running(x.GradCAM(model, conv_layer=layer)),
        **{method: noisy(kind, backward, 32) for method, kind in drawing.items()},
        "intgrad": running(x.IntegratedGradients(model, batch_size=backward, steps=32)),
        "occlusion": occlusion(forward, square // 2),
    }
    times = {}
    for method, run in runs.items():
        if method not in NOISY:  # which the search for a batch size has warmed
            run(crops[0])
        times[method] = timed(run, crops, method)
    return times


TOOLS = {tool.__name__: tool for tool in (product, tf_keras_vis, xplique)}


def save_application(name, crops, path):
    """Give the name of its CAM layer."""
    from fundus_core.runtime import keras

    keras.utils.set_random_seed(0)
    model = getattr(keras.applications, name)(weights=None, input_shape=crops.shape[1:], classes=2)
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(crops, training=True)  # without real statistics, the activations would vanish
    model.save(path)
    return [layer.name for layer in model.layers if len(layer.output.shape) == 4][-1]


def measure(name, paths, xplique_python):
    from fundus_core import read_eye
    from fundus_core.models.architectures import ARCHITECTURES

    architecture, times = ARCHITECTURES.get(name), {}
    crops = np.float32(
        [read_eye(p).crop(architecture.size if architecture else 224) for p in paths]
    )
    with tempfile.TemporaryDirectory() as folder:
        from fundus_core.models.spec import AS_TRAINED, write_notes

        work = Path(folder)
        if architecture:
            export = ["-m", "fundus_core", "export", f"{name}-1", work / "model.keras"]
            subprocess.run([sys.executable, *export], check=True)
            cam_layer = architecture.cam_layer
        else:
            cam_layer = save_application(name, crops, work / "model.keras")
            write_notes(work / "model.keras", AS_TRAINED)
        (work / "eyes.json").write_text(json.dumps(paths))
        (work / "cam_layer").write_text(cam_layer)
        np.save(work / "crops.npy", crops)
        for tool in TOOLS:
            python = xplique_python if tool == "xplique" else sys.executable
            subprocess.run([python, __file__, "--tool", tool, work, name], check=True)
            times[tool] = json.loads((work / "times.json").read_text())
            print(name, tool, times[tool], file=sys.stderr)
    ours, *peers = times.values()
    best = {m: min(peer[m] for peer in peers if m in peer) for m in (*EIGHT, "scorecam")}
    nine = sum(best.values())
    best |= {"exact": best["scorecam"], "eight": nine - best["scorecam"], "nine": nine}
    return ours, best | {"five folds": 5 * nine}


def main(folder, xplique_python, *names):
    from fundus_core.datasets.scan import scan
    from fundus_core.models.architectures import ARCHITECTURES

    entries = scan(folder).entries
    paths = [
        str(entries[n].path) for n in np.random.default_rng(0).permutation(len(entries))[:EYES]
    ]
    results = {name: measure(name, paths, xplique_python) for name in names or ARCHITECTURES}
    print("| Seconds, and times faster |", " | ".join(results), "| Geometric mean |")
    for job in next(iter(results.values()))[1]:
        if any(job not in ours for ours, _ in results.values()):
            continue
        ratios = [best[job] / ours[job] for ours, best in results.values()]
        cells = [
            f"{ours[job]:.2f}, {x:.1f}x"
            for (ours, _), x in zip(results.values(), ratios, strict=True)
        ]
        print(f"| {job} |", " | ".join(cells), f"| {statistics.geometric_mean(ratios):.1f}x |")
    print(
        "| Peak memory, GB |", " | ".join(f"{x['peak GB']:.1f}" for x, _ in results.values()), "| |"
    )


if __name__ == "__main__":
    if sys.argv[1] == "--tool":
        result = TOOLS[sys.argv[2]](Path(sys.argv[3]), sys.argv[4])
        Path(sys.argv[3], "times.json").write_text(json.dumps(result))
    else:
        main(*sys.argv[1:])
