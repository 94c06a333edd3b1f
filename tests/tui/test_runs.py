from scenecli.documents.comparison import verdict


async def test_sort_filter_rename_and_delete(dash, trained):
    trained.tag(1, "prod")
    async with dash() as user:
        await user.press("3", sees="2 runs")
        assert user.has_in_order("tiny", "color")
        await user.answer("s", "Sort by", "method")
        await user.until(lambda: user.has_in_order("Method↑", "color", "tiny"))
        await user.click_on("Method↑")
        await user.until(lambda: user.has_in_order("Method↓", "tiny", "color"))

        await user.press("/", *"bins=4", "enter", sees=["1 of 2 runs", "Run 1: color"])
        await user.press("D", sees="Delete run 1")
        await user.press("y")
        await user.hears("Run 1 is tagged")

        await user.press("escape", "g", sees="Run 2: tiny")
        await user.answer("r", "Name of run 2", "quick")
        await user.until(lambda: trained.show(2).name == "quick")
        await user.press("D", sees="Delete run 2")
        await user.press("escape", sees="quick")
        assert len(trained.runs()) == 2
        await user.press("D", sees="Delete run 2")
        await user.press("y", sees="1 run ")
    assert [run.run for run in trained.runs()] == [1]


async def test_compare_two(dash, trained):
    async with dash((120, 40)) as user:
        await user.press("3", sees="2 runs")
        await user.press("c")
        await user.hears("Mark a run")
        await user.press("space", "c", sees=["Runs 2 and 1", verdict(trained.compare([2, 1]).tests[0])])


async def test_a_run_is_evaluated_as_it_opens_and_leads_to_the_photos_behind_a_cell(dash, trained):
    trained.train(method="color", classifier="knn", settings={"k": 1})
    async with dash() as user:
        await user.press("3", sees="3 runs")
        await user.press("enter", sees="Confusion")
        true, predicted, count = trained.evaluation(3).confused_pairs()[0]
        await user.sees(f"{true} → {predicted}: {count} photo")
        await user.press("g", "down", sees="city → beach")
        await user.press("enter", sees=["city, taken for beach", "▀"])
        assert "beach-014.jpg" in [tile.path[-13:] for tile, _ in user.app.screen.grid.tiles.values()]
        await user.press("escape", "tab", sees="Accuracy")
        await user.press("down", "enter", sees=["Run 3: city", "1 of 5"])
        await user.press("escape", "tab", sees="Settings")
        await user.pilot.resize_terminal(80, 70)
        command = "".join(trained.show(3).command.split())
        await user.until(lambda: command in "".join(user.text.replace("│", " ").split()))


async def test_deleting_leaves_out_marked_runs_that_the_filter_hides(dash, trained):
    trained.train(method="tiny", settings={"size": 8})
    async with dash() as user:
        await user.press("3", sees="3 runs")
        await user.press("space", "space", "space", "/", *"tiny", "enter", sees="2 of 3 runs, 3 marked")
        await user.press("D", sees=["Delete 2 marked runs (3, 2)", "1 marked run"])
        await user.press("y", sees="No run matches")
        await user.press("D")
        assert "Delete" not in user.text
    assert [run.run for run in trained.runs()] == [1]


async def test_a_name_that_is_refused_stays_in_its_editor(dash, trained):
    async with dash() as user:
        await user.press("3", sees="2 runs")
        await user.press("r", "7", "enter", sees=["Name of run 2", "cannot be a name"])
        await user.press("b", "enter", sees="? help")
    assert trained.show(2).name == "7b"


async def test_compare_leads_to_the_photos_on_which_runs_disagree(dash, trained):
    trained.evaluate(trained.train(method="tiny", settings={"size": 2, "k": 30}).run)
    first, third = ({row.path: row for row in trained.predictions(run)} for run in (1, 3))
    differing = {path for path in first if first[path].predicted != third[path].predicted}
    rows = trained.disagreements([3, 1])
    assert differing and {row.path for row in rows} == differing
    assert all(row.predicted == [third[row.path].predicted, first[row.path].predicted] for row in rows)
    assert sum(row.right == [False, True] for row in rows) == trained.compare([3, 1]).tests[0].gained
    async with dash((160, 45)) as user:
        await user.press("3", sees="3 runs")
        await user.press("space", "G", "c", sees="photos on which they disagree")
        await user.press("enter", sees=["Where runs 3 and 1 disagree", "(run 3)"])
        assert user.app.screen.grid.album.count == len(differing)
        await user.press("L", *"dunes", "enter", sees="✓ now dunes")


async def test_a_disagreement_is_explained_by_the_run_that_was_wrong(dash, trained):
    trained.evaluate(trained.train(method="tiny", settings={"size": 2, "k": 30}).run)
    place = [row.right for row in trained.disagreements([1, 3])].index([True, False])
    async with dash((160, 45)) as user:
        await user.press("3", sees="3 runs")
        await user.press("G", "space", "g", "c", sees="photos on which they disagree")
        await user.press("enter", sees=["Where runs 1 and 3 disagree", "(run 3)"])
        await user.press(*["right"] * place, "E", sees="3: tiny with knn")
