import shutil
from pathlib import Path


def nested(photos):
    """Two levels of folders, either of which could name the classes."""
    for place, path in enumerate(sorted(photos.glob("*/*.jpg"))):
        folder = Path("trips", ("spain", "norway")[place % 2], path.parent.name)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)


async def test_a_refusal_offers_its_flags_and_the_photos_can_be_read_another_way(dash, project, photos):
    nested(photos)
    async with dash() as user:
        await user.press("a", *"trips", "enter", sees=["Error:", "next flag"])
        assert not user.messages
        await user.press(*"--wrong", "enter", sees="No such option")
        await user.press("down", "enter", sees=["Reading:", "in 2 classes"])
        await user.press("f", "backspace", "2", "enter", sees="in 3 classes")
        await user.press("enter", sees=["Leaderboard of trips", "forest"])
    assert project.datasets()[0].classes == ["beach", "city", "forest"]


async def test_adding_goes_on_when_its_dialog_is_closed(dash, trained, sample):
    async with dash() as user:
        await user.answer("a", "Type or paste a path", str(sample))
        await user.press("escape", sees="Leaderboard of sample")
        await user.hears("Add sample: done")


async def test_photos_with_no_labels_lead_to_labelling_and_to_hints_without_the_stores_path(dash, photos):
    async with dash((160, 45)) as user:
        await user.press("a", *"photos/beach", "enter", sees=["Error:", "--unlabelled"])
        await user.press(*"--unlabelled", "enter", sees="Reading: every photo")
        assert "train on them" not in user.text
        await user.press("enter", sees="Training needs labels")
        await user.press("t", sees="--dataset beach")
        await user.press("t")
        await user.hears("`scene label --suggest")
