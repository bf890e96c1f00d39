"""An architecture's file, as small as one can be."""

import numpy as np

from fundus_core.models.architectures.architecture import Architecture, Grid, Lesson, Relay, layers


def _block(x, name):
    x = layers.Conv2D(8, 3, padding="same", activation="relu", name=name)(x)
    return layers.MaxPooling2D(name=f"{name}_pool")(x)


def stem(rgb):
    x = layers.Rescaling(1 / 127.5, -1, name="preprocessing")(rgb)
    return _block(_block(_block(x, "first"), "second"), "third")


def middle_stage(x):
    return layers.Conv2D(8, 3, padding="same", activation="relu", name="fifth")(_block(x, "fourth"))


def last_stage(x):
    return layers.Conv2D(16, 1, activation="relu", name="last")(x)


def relay_weights(relay):
    return {"last": [np.hstack([relay, -relay])[None, None], np.full(16, -1.0)]}


ARCHITECTURE = Architecture(
    name="tiny",
    title="Tiny",
    colour="#123456",
    size=96,
    preprocessing="torch",
    stem=stem,
    middle_stage=middle_stage,
    last_stage=last_stage,
    cam_layer="last",
    grid=Grid(first=7.5, stride=16),
    dropout=0.1,
    relay=Relay("fifth", step=1, width=8, weights=relay_weights),
    lessons=(Lesson(1, 2, 3),),
    taps={"third": Grid(1.5, 4), "fourth": Grid(3.5, 8), "fifth": Grid(7.5, 16)},
)
