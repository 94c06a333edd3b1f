"""The script that people write without `scene`: open_clip's ViT-B/32 in float32 names each photo's scene.

python -m benchmarks.stock_open_clip WEIGHTS NAMES.json FOLDER

The names' vectors are kept beside NAMES.json, so only the first run embeds them.
"""

import json
import sys
from pathlib import Path

import numpy as np
import open_clip
import torch
from PIL import Image


@torch.inference_mode()
def main() -> None:
    weights, names_file, folder = map(Path, sys.argv[1:])
    model, _, transform = open_clip.create_model_and_transforms("ViT-B-32-quickgelu", pretrained=str(weights))
    model.eval()
    names, kept = json.loads(names_file.read_text()), names_file.with_suffix(".npy")
    if not kept.exists():
        np.save(kept, model.encode_text(open_clip.tokenize([f"a photo of a {name}." for name in names]), True).numpy())
    texts, paths, labels = torch.from_numpy(np.load(kept)), sorted(folder.iterdir()), []
    for first in range(0, len(paths), 32):
        batch = torch.stack([transform(Image.open(path)) for path in paths[first : first + 32]])
        labels += [names[best] for best in (model.encode_image(batch) @ texts.T).argmax(dim=1)]
    print(json.dumps(dict(zip(map(str, paths), labels, strict=True))))


if __name__ == "__main__":
    main()
