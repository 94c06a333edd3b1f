import torch
import torchvision
from safetensors.torch import save_file

from scenecli.features.backbones.vgg16 import Vgg16


def write_narrow_vgg(monkeypatch, folder):
    """Make `folder` a weights folder with a random VGG-16 of four channels, stored as the hub stores the real one.

    Returns torchvision's model with those weights.
    """

    def make():
        layers = [4 if layer != "M" else layer for layer in torchvision.models.vgg.cfgs["D"]]
        with torch.device("meta"):
            module = torchvision.models.VGG(torchvision.models.vgg.make_layers(layers), init_weights=False)
            module.classifier[0], module.classifier[3] = torch.nn.Linear(4 * 49, 16), torch.nn.Linear(16, 4096)
        return module

    monkeypatch.setattr(torchvision.models, "vgg16", make)
    module = make()
    del module.classifier[5:]
    torch.manual_seed(0)
    tensors = {name: torch.randn(values.shape) / 4 for name, values in module.state_dict().items()}
    module.load_state_dict(tensors, assign=True)

    stored = {name: values for name, values in tensors.items() if name.startswith("features")}
    for name, layer, shape in (
        ("fc1", module.classifier[0], (16, 4, 7, 7)),
        ("fc2", module.classifier[3], (-1, 16, 1, 1)),
    ):
        stored[f"pre_logits.{name}.weight"] = layer.weight.detach().reshape(shape)
        stored[f"pre_logits.{name}.bias"] = layer.bias.detach()
    (folder / Vgg16.repository).mkdir(parents=True)
    save_file(stored, folder / Vgg16.repository / "model.safetensors")
    return module.eval()
