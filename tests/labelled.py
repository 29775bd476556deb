"""Timelines, label files and catalogued cases for the tests of labels."""

import openpyxl

from trocar.store import Footage, Source
from trocar.timeline import Span, Timeline


def timeline(*spans):
    return Timeline(Span(*span) for span in spans)


def rows_of(labels):
    return [(round(span.start_s, 3), round(span.end_s, 3), span.label) for span in labels]


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def workbook(path, rows, *, time_format=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row if time_format and cell.is_date):
        cell.number_format = time_format
    book.save(path)
    return path


def catalogue(library, name, *, duration_s=600, frame_rate=25, path=None):
    """A case of any length, at once: labels need its row and none of its pictures."""
    source = Source(path or library.path.parent / "videos" / f"{name}.mp4", 1, 1, name)
    footage = Footage(
        fingerprint=name,
        rate_hz=1,
        duration_s=duration_s,
        width=160,
        height=128,
        frame_rate=frame_rate,
        codec="h264",
        picture_area={},
        damage=[],
    )
    return library.store.cases.insert(name, footage, [source])
