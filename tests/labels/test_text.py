"""A file gives the same labels in whichever encoding it was saved."""

import pytest

from trocar.errors import InputError
from trocar.labels import read_timeline

NAMES = [
    ("cp1252", ["Präparation"]),
    ("cp1252", ["Müller", "Weiß", "Jürgen Köhler"]),
    ("cp1252", ["Prépa"]),
    ("cp1252", ["François", "Lefèvre", "Benoît"]),
    ("cp1252", ["Muñoz"]),
    ("cp1252", ["Peña", "José García", "Disección"]),
    ("cp1250", ["Michał"]),
    ("cp1250", ["Wałęsa", "Wiśniewski", "Dąbrowski"]),
    ("cp932", ["剥離", "胆嚢摘出", "クリップ"]),
]


@pytest.mark.parametrize(("code_page", "names"), NAMES)
def test_each_way_that_excel_saves_text(tmp_path, code_page, names):
    rows = ["label,start,end", *(f"{name},{at}:00,{at + 1}:00" for at, name in enumerate(names))]
    text = "\r\n".join(rows) + "\r\n"
    files = {
        "plain.csv": text.encode(code_page),
        "utf-8.csv": text.encode("utf-8"),
        "csv-utf-8.csv": text.encode("utf-8-sig"),
        "unicode.txt": text.replace(",", "\t").encode("utf-16"),
    }
    for name, content in files.items():
        (file := tmp_path / name).write_bytes(content)
        assert list(read_timeline(file).labels) == names, name


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_one_umlaut_at_the_end_of_a_long_file(tmp_path, encoding):
    rows = "".join(f"{frame}\tDissection\n" for frame in range(20_000))
    (file := tmp_path / "op.txt").write_bytes(f"{rows}20000\tSpülung\n".encode(encoding))
    assert read_timeline(file).labels == ("Dissection", "Spülung")


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("Shift_JIS", "剥離"),
        ("EUC-KR", "박리"),
        ("GB2312", "分离"),
        ("ISO-8859-1", "Hélène"),
        ("ISO-8859-2", "Śliwa"),
        ("UTF-16", "Núñez"),
        ("UTF-8", "Núñez"),
    ],
)
def test_anvil_is_read_in_the_encoding_that_it_names(tmp_path, encoding, label):
    text = f"""<?xml version="1.0" encoding="{encoding}"?><annotation><body><track name="steps">
    <el index="0" start="1" end="2"><attribute>{label}</attribute></el></track>
    </body></annotation>"""
    (file := tmp_path / "op.anvil").write_bytes(text.encode(encoding))
    assert read_timeline(file).labels == (label,)


def test_what_is_no_text_is_refused(tmp_path):
    (file := tmp_path / "op.csv").write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match=r"op\.csv: this is not text"):
        read_timeline(file)
