"""The pretrained backbones against their stock float32 models. Only scene15's training photos are used.

python -m benchmarks.backbones DATA speed [METHOD…]       time per photo on all cores, at the same input size
python -m benchmarks.backbones DATA accuracy [METHOD…]    cross-validated accuracy, fast precision against float32
python -m benchmarks.backbones DATA equality              the large models against torchvision and transformers
python -m benchmarks.backbones DATA engines [METHOD…]     CPU time per photo on one core, in the two int8 engines
"""

import argparse
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import race, report
from scenecli.config.runtime import Runtime
from scenecli.features.backbones.clip import Clip, ClipSettings
from scenecli.features.backbones.dinov2 import MODEL, Dinov2, Dinov2Settings
from scenecli.features.backbones.siglip import Siglip, SiglipSettings
from scenecli.features.backbones.timm_model import TimmModel, TimmSettings
from scenecli.features.backbones.vgg16 import Vgg16, Vgg16Settings
from scenecli.features.unit import unit_rows
from scenecli.parallel import batched, parallel_map
from scenecli.progress import Progress
from scenecli.reference import vgg16 as vgg16_reference

FEATURES = {
    "clip": lambda runtime: Clip(ClipSettings(), runtime),
    "dinov2": lambda runtime: Dinov2(Dinov2Settings(), runtime),
    "siglip": lambda runtime: Siglip(SiglipSettings(), runtime),
    "timm": lambda runtime: TimmModel(TimmSettings(), runtime),
    "vgg16": lambda runtime: Vgg16(Vgg16Settings(), runtime),
    "vgg16-numpy": lambda runtime: Vgg16(Vgg16Settings(engine="numpy"), runtime),
}
FAST, FLOAT32 = Runtime(device="cpu"), Runtime(device="cpu", precision="float32")
ONNX = Runtime(device="cpu", own_kernels=False)


def training_photos(data, count):
    paths = sorted((data / "scene15" / "train").glob("*/*.jpg"))
    return [paths[index] for index in np.linspace(0, len(paths), count, endpoint=False, dtype=int)]


def read(paths):
    return [Image.open(path).convert("RGB") for path in paths]


def describe(feature, images):
    feature.load(Progress())
    batches = batched(images, feature.batch_size)
    return np.concatenate(list(parallel_map(lambda batch: feature.describe(batch, {}), batches)))


def stock(name, feature):
    """The library's model on all cores, in one batch. It is given our preprocessing."""
    import timm
    import torch
    import transformers

    if name == "dinov2":
        model = timm.create_model(MODEL, pretrained=True, img_size=feature.settings.size).eval().forward_features
    elif name == "siglip":
        model = transformers.SiglipVisionModel.from_pretrained(feature.repository).eval()
    elif name == "timm":
        model = timm.create_model(feature.settings.model, pretrained=True, num_classes=0).eval()
    else:
        model = feature.network().module(feature.weights.file(Progress()))

    @torch.inference_mode()
    def run(images):
        return model(torch.from_numpy(np.stack([feature.pixels(image).transpose(2, 0, 1) for image in images]).copy()))

    return run


def speed(name, images):
    feature = FEATURES[name](FAST)
    peer = stock(name, feature)
    seconds = race(
        {feature.engine.precision: lambda: describe(feature, images), "stock": lambda: peer(images)}, rounds=3
    )
    report(name, seconds, len(images))


def accuracy(name, paths):
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import RepeatedStratifiedKFold

    labels = np.array([path.parent.name for path in paths])
    feature = FEATURES[name](FAST)
    fast, exact = (describe(each, read(paths)) for each in (feature, FEATURES[name](FLOAT32)))
    fitted = feature.fit(exact)
    cosines = (feature.transform(fast, fitted) * feature.transform(exact, fitted)).sum(axis=1)
    print(f"{name}, {len(paths)} photos: cosine after centring, mean {cosines.mean():.4f}, least {cosines.min():.4f}")
    scores, agreements = [], []
    for train, held in RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=0).split(exact, labels):
        for trained_on in (exact, fast):
            fitted = feature.fit(trained_on[train])
            model = LogisticRegression(C=30, max_iter=500)
            model.fit(feature.transform(trained_on[train], fitted), labels[train])
            answers = [model.predict(feature.transform(used[held], fitted)) for used in (exact, fast)]
            scores += [np.mean(each == labels[held]) for each in answers]
            agreements.append(np.mean(answers[0] == answers[1]))
    print(f"  one model gives the same label in both formats: {np.mean(agreements):.2%}")
    pairs = [
        (first, second)
        for first in ("float32", feature.engine.precision)
        for second in ("float32", feature.engine.precision)
    ]
    for (trained, used), score in zip(pairs, np.reshape(scores, (-1, 4)).mean(axis=0), strict=True):
        print(f"  trained in {trained}, used in {used}: {score:.2%}", flush=True)


def equality(images):
    import torch
    import transformers

    worst = max(vgg16_reference.check(images[0], FAST), key=lambda difference: difference.value)
    print(f"NumPy against torch in float64: largest difference {worst.value:.1e}, at {worst.check}")
    texts = ["a photo of a forest", "une cuisine équipée", "", "a very long text " * 40]
    processor = transformers.AutoProcessor.from_pretrained(Siglip.repository)
    inputs = processor(text=texts, images=images, padding="max_length", max_length=64, truncation=True)
    with torch.inference_mode():
        theirs = transformers.SiglipModel.from_pretrained(Siglip.repository)(**inputs.convert_to_tensors("pt"))
    for runtime in (FLOAT32, FAST):
        siglip = FEATURES["siglip"](runtime)
        cosines = (describe(siglip, images) * theirs.image_embeds.numpy()).sum(axis=1)
        print(f"siglip photos in {siglip.engine.precision} against transformers: least cosine {cosines.min():.6f}")
    gap = np.abs(siglip.embed_text(texts) - unit_rows(theirs.text_embeds.numpy())).max()
    print(f"siglip texts against transformers: largest difference {gap:.1e}")


def engines(name, images):
    ours, onnx = (FEATURES[name](runtime) for runtime in (FAST, ONNX))
    contenders = {
        type(ours.engine).__name__: lambda: ours.describe(images, {}),
        "ONNX Runtime": lambda: onnx.describe(images, {}),
    }
    report(name, race(contenders, rounds=3, clock=time.thread_time), len(images))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("check", choices=["speed", "accuracy", "equality", "engines"])
    parser.add_argument("methods", nargs="*", help=", ".join(FEATURES))
    parser.add_argument("--photos", type=int, help="1,500 for accuracy and otherwise 16, unless given")
    options = parser.parse_args()
    if options.check == "speed":
        for name in options.methods or FEATURES:
            speed(name, read(training_photos(options.data, options.photos or 16)))
    elif options.check == "accuracy":
        for name in options.methods or ["clip", "dinov2", "siglip"]:
            accuracy(name, training_photos(options.data, options.photos or 1500))
    elif options.check == "equality":
        equality(read(training_photos(options.data, 2)))
    else:
        for name in options.methods or ["clip", "dinov2", "siglip"]:
            engines(name, read(training_photos(options.data, options.photos or 16)))


if __name__ == "__main__":
    main()
