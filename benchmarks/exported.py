"""An exported ONNX file: python -m benchmarks.exported DATA speed|agreement [--method METHOD]

speed      One photo, against the same networks from torch.onnx.export, both under ONNX Runtime.
agreement  The labels of scene15's test photos, against `scene classify`.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

from benchmarks.timing import race, report
from scenecli import Progress, Project
from scenecli.config.methods import DEFAULT_METHOD
from scenecli.features.engines.portable import torch_export

PHOTOS = 8
PER_CLASS = 10


def session_of(content: bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # One session's idle threads would take the cores from the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def speed(project: Project, data: Path, method: str, file: Path) -> None:
    """The peer resizes with Pillow, and is spared the classifier and the check for unknown photos."""
    run = project.train(data / "scene15", method=method, per_class=PER_CLASS).run
    project.export(run, file)
    backbones = [each.feature for each in project.load_model(project.find_run(run)).extractors]
    stock = [
        torch_export(each.network(), each.network().module(each.weights.file(Progress())), each.framing.size)
        for each in backbones
    ]
    photos = [Image.open(path).convert("RGB") for path in sorted(data.glob("sun8/kitchen/*"))[:PHOTOS]]
    for threads, clock in ((1, time.process_time), (2, time.perf_counter)):
        ours = session_of(file.read_bytes(), threads)
        peers = [session_of(each.SerializeToString(), threads) for each in stock]

        def exported(session=ours) -> None:
            for photo in photos:
                session.run(None, {"image": np.asarray(photo)})

        def from_torch(sessions=peers) -> None:
            for photo in photos:
                for backbone, session in zip(backbones, sessions, strict=True):
                    session.run(None, {session.get_inputs()[0].name: backbone.pixels(photo).transpose(2, 0, 1)[None]})

        seconds = race({"scene": exported, "torch.onnx.export": from_torch}, clock=clock)
        report(f"{method} on {threads} of the cores", seconds, PHOTOS)


def agreement(project: Project, data: Path, method: str, file: Path) -> None:
    run = project.train(data / "scene15", method=method).run
    project.export(run, file)
    session = session_of(file.read_bytes(), threads=0)
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    rows = []
    for answer in project.classify(data / "scene15" / "test", run=run):
        probabilities, _, accepted = session.run(None, {"image": np.asarray(Image.open(answer.path).convert("RGB"))})
        truth, label = Path(answer.path).parent.name, classes[probabilities.argmax()]
        rows.append((label == answer.label, accepted == answer.accepted, label == truth, answer.label == truth))
    same, same_accepted, right, right_in_scene = np.mean(rows, axis=0)
    print(f"{len(rows)} photos: the same label for {same:.2%}, and the same `accepted` for {same_accepted:.2%}")
    print(f"Accuracy: {right:.2%} in ONNX, {right_in_scene:.2%} in scene")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("what", choices=["speed", "agreement"])
    parser.add_argument("--method", default=DEFAULT_METHOD)
    arguments = parser.parse_args()
    measure = speed if arguments.what == "speed" else agreement
    with tempfile.TemporaryDirectory() as folder, Project(folder, device="cpu") as project:
        measure(project, arguments.data, arguments.method, Path(folder, "model.onnx"))


if __name__ == "__main__":
    main()
