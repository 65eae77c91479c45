import pytest

BODY = "firm,year,sales\nShell,2024,10\nBP,2024,20.5\nEni,2024,40\n"


def kinds(cells):
    return [finding.kind for finding in cells.findings]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Oil report\n" + BODY, "title"),
        ("Oil report,,\n,,\n" + BODY, "title"),
        ("Exported,2024-01-05\nBy:,Ann\n" + BODY, "title"),
        ("Author,Ann\n\n" + BODY, "title"),
        (BODY.replace("\nShell", "\n,-,$m\nShell"), "units"),
        (BODY.replace("\nBP", "\n,,\n\nBP"), "empty_rows"),
        (BODY.replace("\nBP", "\nfirm,year,sales\nBP"), "repeated_header"),
        (BODY + "Total,,70.5\n", "totals"),
        (BODY + "\nGrand total:,2024,70.50\n", "totals"),
        (BODY + "Average,2024,23.5\n", "totals"),
        (BODY + "Source: annual reports\n", "footnote"),
        (BODY + "\nAll figures are provisional,,\n", "footnote"),
    ],
)
def test_what_surrounds_a_table_is_left_out_and_reported(cells_of, text, kind):
    cells = cells_of(text)
    assert cells.frame.equals(cells_of(BODY).frame)
    assert kinds(cells) == [kind]


def test_totals_means_and_notes_together(cells_of):
    cells = cells_of(BODY + "Total,2024,90\nTotal,,160.5\nMean,,40.1\n\nNote: in millions\n")
    assert cells.frame["sales"].to_list() == ["10", "20.5", "40", "90"]
    assert kinds(cells) == ["totals", "totals", "footnote", "possible_totals"]


def test_totals_without_a_label(cells_of):
    body = "name,n\n" + "".join(f"r{n},{n}\n" for n in range(1, 7))
    assert cells_of(body + ",21\n").frame.height == 6
    assert cells_of(body + ",22\n").frame.height == 7


@pytest.mark.parametrize(
    "text",
    [
        BODY + "Total,2024,55\n",
        BODY + "Total,2024,23.5\n",
        BODY + "Mean Machines,2024,3\n",
        BODY + "Exxon Mobil,,\n",
        BODY + ",,7\n",
        "id,firm,sales\n1,Shell,10\n2,BP,20\n3,Total,55\n",
        "firm,fines\nShell,0\nBP,0\nTotal,0\n",
        BODY.replace("Shell,2024,10", "Shell,unknown,refused"),
        BODY.replace("Shell,2024,10", "Shell,,"),
    ],
)
def test_real_rows_that_resemble_others_are_kept(cells_of, text):
    assert cells_of(text).frame.height == text.count("\n") - 1


@pytest.mark.parametrize(
    "text",
    [
        "5.1,3.5,setosa\n4.9,3.0,setosa\n",
        "?,3.5,a\n4.9,3.0,b\n",
        "1,,\n2,3,4\n5,6,7\n",
        "2000,7\n12,8\n",
        "x,s,p\nx,y,e\nb,s,p\n",
        "1\n2\n",
        "1,2\n",
    ],
)
def test_a_file_without_a_header_keeps_its_first_row(cells_of, text):
    cells = cells_of(text)
    assert cells.frame.height == text.count("\n")
    assert cells.frame.columns[0] == "column_1"
    assert kinds(cells) == ["no_header"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("country,2019,2020\nDE,1,2\n", ["country", "2019", "2020"]),
        ("0,1,2\n5,3,8\n", ["0", "1", "2"]),
        ("shop,2024-01-01\nA,5\n", ["shop", "2024-01-01"]),
        (",a\n0,x\n1,y\n", ["column_1", "a"]),
        ("a,b,,\n1,2,3,4\n", ["a", "b", "column_3", "column_4"]),
        ("a,a,a_2,,b\n1,2,3,,\n", ["a", "a_3", "a_2", "b"]),
        ('"two\nlines",$x$,*,<b>😀\n1,2,3,4\n', ["two lines", "$x$", "*", "<b>😀"]),
        ("Who,,What,\nname,age,item,n\nBo,3,x,1\n", ["name", "age", "item", "n"]),
    ],
)
def test_column_names(cells_of, text, names):
    assert cells_of(text).frame.columns == names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann,Oslo\nBo,Rome\nCy,Bern\n", ["doubtful_header"]),
        ("Ann,red,tall\nBo,red,short\nCy,blue,short\n", ["doubtful_header"]),
        ("name,colour\nAnn,red\nBo,blue\nCy,red\nDi,blue\n", []),
        ("name,age\nAnn,3\n", []),
    ],
)
def test_a_header_that_may_be_a_row_of_words_is_reported(cells_of, text, expected):
    assert kinds(cells_of(text)) == expected
