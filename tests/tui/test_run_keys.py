from pathlib import Path

import scenecli
from scenecli.documents.experiments import repeat_table


async def test_tag_a_run_and_take_the_tag_off(dash, trained):
    async with dash() as user:
        await user.press("3", sees="2 runs")
        await user.press("#", "5", "enter", sees=["Tag run 2", "cannot be a name"])
        await user.press("backspace", *"prod", "enter", sees="2  prod")
        assert trained.show("prod").run == 2
        await user.press("enter", sees="Confusion")
        await user.press("#", sees="Take off prod")
        await user.press("down", "enter")
        await user.hears("Took prod off")
    assert trained.show(2).tags == []


async def test_export_leaves_a_strangers_file_alone_and_takes_another_name(dash, trained):
    Path("run-2.scene").write_text("mine")
    async with dash() as user:
        await user.press("3", sees="2 runs")
        await user.press("X", "enter", sees="run-2.scene")
        await user.press("enter", sees=["Error:", "The file to write"])
        await user.press("home", "-", "enter", sees="is written to -run-2.scene")
        await user.press("enter", "X", "down", "enter", sees="run-2.onnx")
        await user.press("enter", sees="ONNX takes only pretrained methods")
    assert Path("run-2.scene").read_text() == "mine"
    assert scenecli.load("-run-2.scene").classes == ["beach", "city", "forest"]


async def test_report_on_the_marked_runs(dash, trained):
    async with dash() as user:
        await user.press("3", sees="2 runs")
        await user.press("space", "space", "R", sees="Report on 2 marked runs")
        await user.press("enter", sees="done")
    page = Path("report-2-1.html").read_text()
    assert "tiny with knn" in page and "color with svm" in page


async def test_a_sweep_and_a_repeat_draw_their_curves(dash, trained):
    sweep = trained.sweep({"size": [2, 4, 8]}, method="tiny", name="sizes")
    repeat = trained.repeat(2, train=[3, 6], per_class=True, method="tiny", name="growth")
    async with dash() as user:
        await user.press("3", sees="9 runs")
        await user.press("p", sees=["Repeat growth on photos", "mean ± SD", "training photos per class", "┤"])
        await user.sees(repeat_table(repeat)[1][0][3])
        await user.press("escape", "/", *"sizes", "enter", sees="3 of 9 runs")
        await user.press("p", sees=["Sweep sizes on photos", "Validation accuracy", "┤", "winner"])
        await user.press("enter", sees=[f"Run {sweep.winner}: tiny", "not evaluated"])
        assert trained.show(sweep.winner).accuracy is None
        await user.press("e", sees="Confusion")
        await user.press("escape", "escape", "escape", "G", sees="Run 1: color")
        assert "p plot" not in user.text
