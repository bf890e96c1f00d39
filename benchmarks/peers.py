"""The product, tf-keras-vis and Xplique on the same weights, eyes and settings. Needs an idle machine.

usage: python benchmarks/peers.py FOLDER XPLIQUE_PYTHON [ARCHITECTURE...]

An ARCHITECTURE can also be a class of keras.applications, such as MobileNetV2. That times a user's
own Keras file. Its weights are random, so its Score-CAM says nothing about the budget.

Xplique needs an environment of its own, whose interpreter is XPLIQUE_PYTHON:
    pip install tensorflow==2.20.0 "tensorflow-probability[tf]" opencv-python-headless einops
    pip install scikit-learn scikit-image matplotlib deprecated
    pip install --no-deps xplique==2.0.2

Each tool runs warm, in a process of its own, and a peer at the batch size that was best in a short trial.
They take turns at each method, so that a slow spell of the machine falls on all. The peers inherit
this product's settings of TensorFlow.
"""

import io
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

BATCHES = (4, 8, 16, 32)
NOISY = ("smoothgrad", "smoothgrad2", "vargrad")
EIGHT = ("grad", "guided", *NOISY, "intgrad", "occlusion", "gradcam")
QUICK = ("grad", "guided", "gradcam")
EYES = 3
MASKS = 256  # a peer's exact Score-CAM is scaled up from these, since all take it minutes
EQUAL = {"intgrad.steps": 32}  # the peers cannot choose their own number


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def timing(action, inputs):
    return lambda eye: seconds(action, inputs[eye])


def product(work, name):
    """Like the two peers below, give a function for each job that times it on one of the eyes."""
    from fundus_core import explain_many, read_eye

    eyes = [read_eye(path) for path in json.loads((work / "eyes.json").read_text())]

    is_own = not name.islower()

    def job(methods, models=work / "model.keras" if is_own else f"{name}-1", settings=None):
        settings = EQUAL | (settings or {})
        return timing(lambda eye: list(explain_many(eye, models, methods, settings)), eyes)

    few = {"scorecam.masks": 16, "smoothgrad.samples": 8, "intgrad.steps": 8}
    job("all", settings=few)(2)
    jobs = {method: job(method) for method in EIGHT} | {
        # The budget depends on the eye.
        "scorecam": lambda _: statistics.fmean(map(job("scorecam"), range(EYES))),
        "equal masks": job("scorecam", settings={"scorecam.masks": MASKS}),
        "eight": job(EIGHT),
        "peak GB": lambda _: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    }
    if is_own:
        return jobs
    job("gradcam", name)(2)
    return jobs | {"five folds": job("all", name)}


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
    for method in QUICK:
        runs[method](crops[0])

    def score_cam(crop, batch, masks):
        score(lambda chances: chances[:, 1], crop, layer, False, batch_size=batch, max_N=masks)

    score_cam(crops[0], 4, 4)
    best = min(BATCHES, key=lambda batch: seconds(score_cam, crops[0], batch, 32))
    runs["equal masks"] = lambda crop: score_cam(crop, best, MASKS)
    jobs = {method: timing(run, crops) for method, run in runs.items()}
    return jobs | {"channels": lambda _: model.get_layer(layer).output.shape[-1]}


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
    for method, run in runs.items():
        if method not in NOISY:  # which the search for a batch size has warmed
            run(crops[0])
    return {method: timing(run, crops) for method, run in runs.items()}


TOOLS = {tool.__name__: tool for tool in (product, tf_keras_vis, xplique)}


def serve(tool, work, name):
    """Name the tool's jobs, then answer each line of a job and an eye."""
    answers, sys.stdout = sys.stdout, io.StringIO()  # Keras prints progress bars
    jobs = TOOLS[tool](Path(work), name)
    print(json.dumps(list(jobs)), file=answers, flush=True)
    for job, eye in map(json.loads, sys.stdin):
        print(jobs[job](eye), file=answers, flush=True)


def in_turns(work, name, xplique_python):
    """Each tool's seconds, by job. A quick job's are the median of six."""
    with ExitStack() as stack:
        servers, times = {}, {}
        for tool in TOOLS:
            python = xplique_python if tool == "xplique" else sys.executable
            command, pipe = [python, __file__, "--tool", tool, work, name], subprocess.PIPE
            server = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
            servers[tool] = stack.enter_context(server)
            times[tool] = {job: [] for job in json.loads(server.stdout.readline())}
        for job in dict.fromkeys(job for jobs in times.values() for job in jobs):
            for eye in 2 * [*range(EYES)] if job in QUICK else [1]:
                for tool in (tool for tool in TOOLS if job in times[tool]):
                    print(json.dumps([job, eye]), file=servers[tool].stdin, flush=True)
                    times[tool][job].append(float(servers[tool].stdout.readline()))
    return [{job: statistics.median(x) for job, x in each.items()} for each in times.values()]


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

    architecture = ARCHITECTURES.get(name)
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
        ours, *peers = in_turns(work, name, xplique_python)
    print(name, ours, *peers, sep="\n", file=sys.stderr, flush=True)
    ours["nine"] = ours["eight"] + ours["scorecam"]
    best = {m: min(peer[m] for peer in peers if m in peer) for m in (*EIGHT, "equal masks")}
    best["scorecam"] = best["equal masks"] * peers[0]["channels"] / MASKS
    best["eight"] = sum(best[method] for method in EIGHT)
    best["nine"] = best["eight"] + best["scorecam"]
    return ours, best | {"five folds": 5 * best["nine"]}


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
        serve(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
