from pathlib import Path

from scenecli.images.sample import write_sample
from store import images


def labels(project):
    return {photo.path: (photo.label, photo.label_origin) for photo in images.find(project.open_store(), 1)}


async def test_label_the_pool_undo_and_train_again(dash, trained):
    write_sample(Path("pool"), [50, 51], ["beach", "desert"])
    async with dash() as user:
        await user.press(
            "6", "A", *"pool", "enter", sees=["pool of 4 unlabelled", "0 of 4 done", "▀", "f\N{NO-BREAK SPACE}forest"]
        )
        first, second, third, fourth = user.app.screen.cases.rows
        # In one burst: none of the letters of the new class may be taken for a key of the screen.
        await user.press("enter", "f", "u", "c", "/", *"dunes", "enter", "b", "u", sees=["3 of 4 done", "✓ dunes"])
        await user.press("t")
        await user.hears("tiny on photos")
    stored = labels(trained)
    assert stored[first.path] == (first.suggested, "suggested")
    assert [stored[case.path] for case in (second, third)] == [("city", "user"), ("dunes", "user")]
    assert stored[fourth.path][0] is None
    assert "dunes" in trained.show(3).details["classes"]


async def test_keep_or_correct_a_suspect_label(dash, trained):
    trained.remove(runs=[2])
    misfiled = str(Path("photos/test/city/beach-014.jpg").absolute())
    trained.label("photos/train/forest/forest-000.jpg", "woods")
    before = labels(trained)
    async with dash() as user:
        await user.press("6", sees="Press P")
        await user.press("S", sees=["0 of", "▀"])
        cases = user.app.screen.cases
        await user.press(*["down"] * [case.path for case in cases.rows].index(misfiled), sees="beach?")
        await user.press("space", sees="✓ city")
        await user.press("u", sees="0 of")
        await user.press("enter", sees="✓ beach")
    # Undoing a label that was only kept must leave the earlier edit alone.
    assert labels(trained) == before | {misfiled: ("beach", "suggested")}
