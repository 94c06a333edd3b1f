from tests.label_sets.conftest import TRUTH, labels_in, put_list, put_photo


async def test_photos_show_names_and_letters_build_a_set(dash, project):
    for number, name in enumerate(TRUTH):
        put_photo(f"ds/img/{name}", number)
    put_list("ds/labels.csv", TRUTH)
    put_photo("pool/200.jpg", 40)
    project.train("ds", method="tiny")
    project.add("pool", dataset="ds", unlabelled=True)
    async with dash(size=(140, 50)) as user:
        await user.sees("Class balance", "forest")
        await user.app.action_go("photos")
        await user.sees("beach;city")
        assert '["' not in user.text
        await user.press("6", "P", sees="0 of 1 done")
        await user.press("b", "c", "f", "c", sees="✓ beach;forest")
        await user.until(lambda: labels_in(project)["200.jpg"] == ["beach", "forest"])
