import csv
import io
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from scenecli.errors import SceneError
from scenecli.sources.cells import escape_cell, unescape_cell
from scenecli.sources.entries import MAX_LIST_BYTES, MAX_LIST_ROWS
from scenecli.sources.label_cells import is_missing
from scenecli.sources.several_labels import several_in_one
from scenecli.sources.tables import read_table

PATHS = ["img/a.jpg", "img/b c.jpg", "img/crème.png"]
EXPECTED = [("img/a.jpg", "007", "train"), ("img/b c.jpg", "NA", "val"), ("img/crème.png", "café", "test")]
BODY = "img/a.jpg,007,train\nimg/b c.jpg,NA,valid\nimg/crème.png,café,Test\n"
PLAIN = "path,label,split\n" + BODY


def found(scan):
    return [entry[:3] for entry in scan.entries]


@pytest.fixture
def listed(tree, look):
    def scan(text, name="list.csv", encoding="utf-8", **options):
        path = tree(*PATHS) / name
        path.write_bytes(text.encode(encoding))
        return look(path, **options)

    return scan


FORMS = {
    "plain": PLAIN,
    "no header": BODY,
    "other headers": "File Name,CLASS,Usage\n" + BODY,
    "unknown headers": "Datei,Klasse,Teil\n" + BODY,
    "semicolons": "sep=;\n" + PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "spaces after commas": PLAIN.replace(",", ", "),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "empty rows": PLAIN.replace("\n", "\n\n,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in PLAIN.splitlines()),
    "title": "Photos; spring, 2024\n\n" + PLAIN,
    "footer": PLAIN + "Total,3\n",
    "backslashes": PLAIN.replace("img/", ".\\img\\"),
    "other case and form": PLAIN.replace("img/", "IMG/").replace("è", "e\u0300"),
    "leading slash": PLAIN.replace("img/", "/img/"),
    "photos in a folder beside": PLAIN.replace("img/", ""),
    "row numbers": "".join(f"{number},{line}\n" for number, line in enumerate(BODY.splitlines())),
    "joined twice": PLAIN + PLAIN,
    "a note of two lines": "path,label,split,note\n" + BODY.replace("train", 'train,"sunny\nday"'),
    "padded with nul": PLAIN.replace("NA", "NA\0"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_list(listed, form):
    scan = listed(FORMS[form])
    assert (found(scan), scan.skipped) == (EXPECTED, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(listed, encoding):
    scan = listed(PLAIN, encoding=encoding)
    assert found(scan) == EXPECTED
    assert any("Read list.csv as cp1252" in note for note in scan.notes) == (encoding == "cp1252")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(
    labels=st.lists(
        st.text("ab0é海=+-@',\" ", min_size=1, max_size=6).map(str.strip).filter(bool), min_size=2, max_size=2
    ),
    order=st.permutations(range(3)),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    header=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_read_back(listed, labels, order, separator, encoding, header, quoting):
    rows = list(zip(PATHS, [*labels, "beach"], ("train", "val", "test"), strict=True))
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [escape_cell(row[column]) for column in order] for row in [("path", "label", "split")] * header + rows
    )
    assume(not several_in_one(labels) and not any(map(is_missing, labels)))
    assert found(listed(text.getvalue(), encoding=encoding)) == rows


@given(st.text("'=+-@\t\ra", max_size=4))
def test_escaped_cells_are_no_formulas_and_come_back(text):
    assert not escape_cell(text).startswith(tuple("=+-@\t\r"))
    assert unescape_cell(escape_cell(text)) == text


def test_the_csv_of_classify_is_a_list(listed, tmp_path, tree):
    outside = tree("x.jpg", root=tmp_path / "other") / "x.jpg"
    scan = listed(
        "path,label,confidence,unfamiliar,error\n"
        f"{tmp_path}/photos/img/a.jpg,'=1+1,0.9,false,\n{outside},beach,0.5,true,\n"
        f'{tmp_path}/photos/img/b c.jpg,,,,"not a JPEG, PNG; or so"\n'
    )
    assert found(scan) == [(str(outside), "beach", None), ("img/a.jpg", "=1+1", None)]
    assert scan.skipped == [("img/b c.jpg", "no label (list.csv, line 4)")]


def test_utf8_is_never_taken_for_a_code_page(listed):
    scan = listed("".join(f'{{"path": "{path}", "label": "册进莉薄册"}}\n' for path in PATHS[:2]), name="a.jsonl")
    assert ({entry.label for entry in scan.entries}, scan.notes) == ({"册进莉薄册"}, [])


def test_one_hot_cells_as_a_spreadsheet_saves_them(tree, listed):
    tree(*(f"img/{number}.jpg" for number in range(10, 16)))
    text = "id,a,b,c\n10.0,1E+00,0,0\n11.0,0,TRUE,0\n12.0,0,,1.0\n13.0,0,0,1\n14.0,0,1,0\n"
    assert [entry.label for entry in listed(text).entries] == list("abccb")
    with pytest.raises(SceneError, match="line 2: '#N/A' is neither 0 nor 1"):
        listed(text.replace("1E+00", "#N/A"))


@pytest.mark.parametrize("first", ["path", "", "# file"])
@pytest.mark.parametrize("middle", ["b", "group", "target", "partition", "difficult"])
@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("x", ""), ("Y", "N")])
def test_one_hot_columns_under_any_header(listed, first, middle, yes, no):
    rows = [",".join([path, *(yes if n == own else no for n in range(3))]) for own, path in enumerate(PATHS)]
    scan = listed("\n".join([f"{first},a,{middle},c", *rows] * 2))
    assert [(entry.label, entry.group) for entry in scan.entries] == [("a", None), (middle, None), ("c", None)]


def test_a_rare_target_beside_other_flags_is_the_label(tree, listed):
    tree(*(f"img/{number}.jpg" for number in range(20)))
    rows = [f"img/{n}.jpg,{int(n == 0)},{n % 2},{1 - n % 2}" for n in range(20)]
    assert {entry.label for entry in listed("\n".join(["path,target,day,night", *rows])).entries} == {"0", "1"}


def test_of_two_columns_of_photos_the_one_that_is_titled_so_is_taken(tree, listed):
    tree("masks/a.png", "masks/b.png")
    scan = listed("mask,image,label\nmasks/a.png,img/a.jpg,x\nmasks/b.png,img/b c.jpg,y\n")
    assert [entry.path for entry in scan.entries] == PATHS[:2]


def test_what_pandas_writes_for_numbers_and_gaps_makes_no_class_or_group(listed):
    scan = listed("path,label,group\nimg/a.jpg,1,nan\nimg/b c.jpg,1.0,nan\nimg/crème.png,2,g\n")
    assert [(entry.label, entry.group) for entry in scan.entries] == [("1", None), ("1", None), ("2", "g")]


def test_groups_and_rows_without_a_split(listed):
    scan = listed("Group,path,label,split\n01,img/a.jpg,x,test\n,img/b c.jpg,y\n")
    assert [entry[:4] for entry in scan.entries] == [("img/a.jpg", "x", "test", "01"), ("img/b c.jpg", "y", None, None)]


def test_a_missing_file_is_named_and_labels_stay_aligned(listed):
    scan = listed("img/gone.jpg,x\n\nimg/a.jpg,y\n")
    assert (found(scan), scan.skipped) == ([("img/a.jpg", "y", None)], [("img/gone.jpg", "missing (list.csv, line 1)")])


def test_a_photo_listed_twice(listed):
    scan = listed("img/a.jpg,x,test\nimg/a.jpg,X,train\nimg/b c.jpg,x,test\nimg/b c.jpg,y,test\n")
    assert found(scan) == [("img/a.jpg", "x", "train")]
    assert scan.skipped == [("img/b c.jpg", "labelled both 'x' (list.csv, line 3) and 'y' (list.csv, line 4)")]


def test_train_can_be_a_label(listed):
    assert [entry[1:3] for entry in listed("img/a.jpg,train\nimg/b c.jpg,train\nimg/crème.png,bus\n").entries] == [
        ("train", None),
        ("train", None),
        ("bus", None),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n" + PLAIN.replace("valid", "later"), "line 4: 'later' is not a split"),
        ("path,label,set\n" + BODY.replace("valid", "tarin"), "line 3: 'tarin' is not a split"),
        (PLAIN.replace("NA", '"NA'), "line 3: .*quote"),
        ("path,label,split,note\n" + BODY.replace("train", 'train,"sunny'), "line 2: .*quote"),
        ("path,label,split,note\n" + BODY.replace("\n", ',"sunny\n', 2), "line 2: .*quote"),
        ("path,label,site\nimg/a.jpg,x,s\npath,site,label\nimg/b c.jpg,s,y\n", "line 3: a second header"),
        ("path,label,is_valid,is_test\nimg/a.jpg,x,1,0\nimg/b c.jpg,y,0,1\n", "a column for each split"),
        ("path,label\nimg/a.jpg,x\nimg/b c.jpg,room, living\n", "line 3: more cells"),
        ("img/a.jpg,x,sunny\nimg/b c.jpg,y,wet\n", "line 1: the label could be any of 'sunny', 'x'"),
        (PLAIN.replace("img/", "img/x"), "line 2: 'img/xa.jpg' is not there"),
        ("path,label\n", "names no photos"),
        ("", "names no photos"),
        ("img/a.jpg\nimg/b c.jpg\n", "2 photos that list.csv gives no label"),
    ],
)
def test_faults_give_the_line(listed, text, message):
    with pytest.raises(SceneError, match=message):
        listed(text)


def test_a_list_past_the_limit_is_refused(tree, look):
    with open(tree() / "big.csv", "wb") as file:
        file.truncate(MAX_LIST_BYTES + 1)
    (tree() / "long.csv").write_bytes(b"\n" * (MAX_LIST_ROWS + 1))
    np.savez_compressed(tree() / "long.npz", files=np.zeros(MAX_LIST_ROWS + 1, "S1"))
    for name in "big.csv", "long.csv", "long.npz":
        with pytest.raises(SceneError, match="limit of 200 MB or 5,000,000 rows"):
            look(tree() / name)


def test_an_unlabelled_list(listed):
    assert found(listed("img/b c.jpg\nimg/a.jpg\n", labelled=False)) == [(path, None, None) for path in PATHS[:2]]


def test_path_label_lines_may_hold_spaces(listed):
    scan = listed("img/b c.jpg  living room\nimg/a.jpg 3\n", name="Train.txt")
    assert found(scan) == [("img/a.jpg", "3", "train"), ("img/b c.jpg", "living room", "train")]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["0", "0", "1"], ["beach", "beach", "park"]),
        (["0.0", "0E+00", "1.0"], ["beach", "beach", "park"]),
        (["0", "1", "1"], ["0", "1", "1"]),
        (["0", "0", "other"], ["0", "0", "other"]),
    ],
)
def test_numbers_become_folder_names_only_one_to_one(tree, listed, labels, expected):
    paths = ["beach/1.jpg", "beach/2.jpg", "park/1.jpg"]
    tree(*paths)
    scan = listed("".join(f"{path},{label}\n" for path, label in zip(paths, labels, strict=True)))
    assert [entry.label for entry in scan.entries] == expected
    assert bool(scan.notes) == ("other" in labels)


@pytest.mark.parametrize(
    ("name", "text", "first", "expected"),
    [
        ("classes.csv", "class_name\nbeach\ncity\npark", 0, "beach city park"),
        ("classes.csv", "Name\nbeach\ncity\npark", 1, "beach city park"),
        ("classes.csv", "beach\ncity\npark", 0, "beach city park"),
        ("classes.csv", "Klasse\nbeach\ncity\npark", 0, "0 1 2"),
        ("classes.csv", "Nr,Klasse\n0,beach\n1,city\n2,park", 0, "beach city park"),
        ("classes.csv", "id,kind,name,count\n0,out,beach,9\n1,out,city,8\n2,out,park,7", 0, "beach city park"),
        ("classes.csv", "name,count\nbeach,2\ncity,1\npark,3", 1, "beach city park"),
        ("classes.csv", ",id,name\n0,3,park\n1,2,city\n2,1,beach", 1, "beach city park"),
        ("classes.jsonl", '{"n": "beach"}\n{"n": "city"}\n{"n": "park"}', 0, "beach city park"),
        ("classes.txt", "id,name\n0,beach\n1,city\n2,park", 0, "beach city park"),
        ("classes.txt", "beach\n#1\npark\nzoo", 0, "beach #1 park"),
        ("classes.txt", "# mine\nbeach\ncity\npark\nzoo", 0, "beach city park"),
    ],
)
def test_only_the_names_in_a_file_of_categories_name_classes(tree, listed, name, text, first, expected):
    (tree() / name).write_text(text)
    scan = listed("".join(f"{path},{number}\n" for number, path in enumerate(PATHS, first)))
    assert [entry.label for entry in scan.entries] == expected.split()


@pytest.mark.parametrize("line", ["{name}", "{number} {name}", "{number}: {name}", "{name} {number}"])
@pytest.mark.parametrize("names", [["beach, sandy", "city, at night", "park; green"], ["beach", "city, old", "park"]])
def test_a_name_in_a_text_of_categories_keeps_its_commas(tree, listed, line, names):
    lines = [line.format(number=number, name=name) for number, name in enumerate(names)]
    (tree() / "classes.txt").write_text("\n".join(lines))
    scan = listed("".join(f"{path},{number}\n" for number, path in enumerate(PATHS)))
    assert [entry.label for entry in scan.entries] == names


def write_npz(root, split, paths, labels):
    np.savez(root / f"{split}_data.npz", files=paths, labels=labels)


def write_pickled_npz(root, split, paths, labels):
    np.savez(root / f"{split}_data.npz", image_names=np.array(paths, object), labels=np.array(labels, object))


def write_pickled_scalars(root, split, paths, labels):
    names = np.array([*np.array(paths)], object)
    np.savez_compressed(root / f"{split}_data.npz", files=names, labels=np.array([*np.array(labels)], object))


def write_byte_npz(root, split, paths, labels):
    np.savez(root / f"{split}_data.npz", files=np.array(paths, "S"), labels=np.array(labels, float)[:, None])


def write_pair(root, split, paths, labels):
    (root / f"{split}_files.txt").write_text("\n".join(paths))
    (root / f"{split}_labels.txt").write_text("".join(f"{label}\n" for label in labels))


def write_lines(root, split, paths, labels):
    (root / f"{split.title()}.txt").write_text("".join(map("{} {}\n".format, paths, labels)))


def write_bare_paths(root, split, paths, labels):
    (root / f"{split.title()}Images.txt").write_text("\n".join(paths))


def write_csv(root, split, paths, labels):
    (root / f"{split}.csv").write_text("".join(map("{1},{0}\n".format, paths, labels)))


@pytest.mark.parametrize(
    "write",
    [
        write_npz,
        write_pickled_npz,
        write_pickled_scalars,
        write_byte_npz,
        write_pair,
        write_lines,
        write_bare_paths,
        write_csv,
    ],
)
def test_a_folder_of_lists(tree, look, write):
    root = tree("beach/1.jpg", "beach/2.jpg", "beach/unlisted.jpg", "park/1.jpg", "park/2.jpg", "test_notes.txt")
    write(root, "train", ["park/1.jpg", "beach/1.jpg"], [1, 0])
    write(root, "test", ["beach/2.jpg", "park/gone.jpg", "park/2.jpg"], [0, 1, 1])
    scan = look(root)
    assert found(scan) == [
        (f"{label}/{number}.jpg", label, split)
        for label in ("beach", "park")
        for number, split in [(1, "train"), (2, "test")]
    ]
    assert [item.path for item in scan.skipped] == ["park/gone.jpg"]
    assert scan.notes[-2:] == ["Left out 1 photo that no list names.", "Passed over files that are not photos: 1 .txt."]


def test_each_list_finds_its_photos_in_the_folder_of_its_split(tree, look):
    root = tree("train/1.jpg", "test/1.jpg")
    for split in "train", "test":
        (root / f"{split}.csv").write_text("id,label\n1.jpg,x\n")
    assert found(look(root)) == [("test/1.jpg", "x", "test"), ("train/1.jpg", "x", "train")]


@pytest.mark.parametrize("write", [write_npz, write_pair])
def test_unequal_names_and_labels_are_refused(tree, look, write):
    write(tree(*PATHS), "train", PATHS[:2], [0])
    with pytest.raises(SceneError, match=r"has 2 .* 1"):
        look(tree())


def test_repeated_strings_in_a_pickled_array(tree, look):
    write_pickled_npz(tree(*PATHS), "train", PATHS, ["same", "other", "same"])
    assert [entry.label for entry in look(tree()).entries] == ["same", "other", "same"]


def test_a_pickle_is_never_run(tree, look, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    np.savez(tree(*PATHS) / "train.npz", files=np.array([MakesFolder()]), labels=[0])
    with pytest.raises(SceneError, match="not a usable list"):
        look(tree())
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("word", "encoding", "rare"), [("café", "cp1252", True), ("île", "cp1252", False), ("Город", "cp1251", False)]
)
def test_code_pages_are_told_apart(tmp_path, word, encoding, rare):
    labels = [word if n == 77 or not rare else "beach" for n in range(400)]
    (tmp_path / "a.csv").write_bytes("".join(f"{n}.jpg,{x}\n" for n, x in enumerate(labels)).encode(encoding))
    assert [row.cell(1) for row in read_table(tmp_path / "a.csv").rows] == labels


def test_a_workbook_s_ids_are_read_as_shown(tree, look):
    import openpyxl

    root, book = tree("pics/0001.jpg", "pics/0002.jpg", "pics/0003.jpg"), openpyxl.Workbook()
    for row in ["photo", "class"], [1, "beach"], [2, "city"], [3, "city"]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "0000"
    book.save(root / "labels.xlsx")
    assert found(look(root)) == [(f"pics/000{n}.jpg", "city" if n > 1 else "beach", None) for n in (1, 2, 3)]
