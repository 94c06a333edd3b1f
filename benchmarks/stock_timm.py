"""The script that people write without `scene`: timm's DINOv2-small at 224 px and scikit-learn's logistic regression.

python -m benchmarks.stock_timm SCENE15
"""

import json
import sys
from pathlib import Path

import numpy as np
import timm
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder


def main() -> None:
    model = timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, num_classes=0, img_size=224).eval()
    config = timm.data.resolve_model_data_config(model) | {"input_size": (3, 224, 224)}

    def features(split: str) -> tuple[np.ndarray, list[int]]:
        photos = ImageFolder(Path(sys.argv[1], split), timm.data.create_transform(**config))
        with torch.inference_mode():
            return torch.cat(
                [model(batch) for batch, _ in DataLoader(photos, 16, num_workers=1)]
            ).numpy(), photos.targets

    classifier = LogisticRegression(max_iter=1000).fit(*features("train"))
    vectors, labels = features("test")
    print(json.dumps({"mean_class_accuracy": balanced_accuracy_score(labels, classifier.predict(vectors))}))


if __name__ == "__main__":
    main()
