"""The script that people write without `scene` to fine-tune: every layer of timm's DINOv2-small, at the same 168 px.

python -m benchmarks.stock_finetune FOLDER EPOCHS

FOLDER holds train/ and val/. It prints the validation accuracy after the last epoch, when the step size has run down.
"""

import json
import sys
from pathlib import Path

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

SIZE = 168


def main() -> None:
    folder, epochs = Path(sys.argv[1]), int(sys.argv[2])
    torch.manual_seed(0)
    plain = transforms.Compose(
        [
            transforms.Resize((SIZE, SIZE), transforms.InterpolationMode.BICUBIC),
            transforms.ToTensor(),
            transforms.Normalize(IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD),
        ]
    )
    train = ImageFolder(folder / "train", transforms.Compose([transforms.RandomHorizontalFlip(), plain]))
    val, batches = ImageFolder(folder / "val", plain), DataLoader(train, 16, shuffle=True)
    model = timm.create_model(
        "vit_small_patch14_dinov2.lvd142m", pretrained=True, num_classes=len(train.classes), img_size=SIZE
    )
    backbone = [tensor for name, tensor in model.named_parameters() if not name.startswith("head.")]
    optimiser = torch.optim.AdamW([{"params": backbone}, {"params": model.head.parameters()}], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [2e-5, 2e-3], epochs=epochs, steps_per_epoch=len(batches), pct_start=0.2, cycle_momentum=False
    )
    bfloat16 = torch.cpu._is_avx512_bf16_supported()

    for _ in range(epochs):
        for photos, labels in batches:
            with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
                loss = torch.nn.functional.cross_entropy(model(photos), labels, label_smoothing=0.1)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()

    model.eval()
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        right = sum(int((model(photos).argmax(1) == labels).sum()) for photos, labels in DataLoader(val, 16))
    print(json.dumps({"validation_accuracy": right / len(val)}))


if __name__ == "__main__":
    main()
