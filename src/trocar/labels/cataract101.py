"""Cataract-101's three tables: where each phase starts, the phases' names, and the videos."""

from pathlib import Path

from trocar.errors import InputError, UsageError
from trocar.labels.annotation import OPEN_END, Annotation, Entry, at, until_next
from trocar.labels.names import name_key
from trocar.labels.sheets import as_text, read_sheets

FORMAT = "Cataract-101"
_TABLES = {
    "annotations.csv": ["videoid", "frameno", "phase"],
    "phases.csv": ["phase", "meaning"],
    "videos.csv": ["videoid", "frames", "fps", "surgeon", "experience"],
}


def main_table(path: Path) -> Path | None:
    """The table of phase starts, if this file is any of the three."""
    has_company = path.suffix.lower() == ".csv" and path.with_name("videos.csv").is_file()
    if not (has_company or path.name in _TABLES):
        return None
    if _rows(path, "annotations.csv") is not None:
        return path
    main = path.with_name("annotations.csv")
    if path.name in _TABLES and main.is_file() and _rows(path, path.name) is not None:
        return main
    return None


def read(path: Path, *, fps: float | None) -> list[Annotation]:
    """A phase lasts until the next starts, and the last until the video's last frame."""
    phases = {number: name for _, (number, name) in _beside(path, "phases.csv")}
    videos = {row[0]: (place, row) for place, row in _beside(path, "videos.csv")}
    starts: dict[str, list[tuple[str, float, str]]] = {}
    for place, (video, frame, phase) in _rows(path, "annotations.csv") or []:
        with at(path, place):
            if video not in videos or phase not in phases:
                raise UsageError(f"the other tables lack video {video!r} or phase {phase!r}")
            starts.setdefault(video, []).append((place, float(int(frame)), phases[phase]))
    annotations = []
    for video, marks in starts.items():
        place, (_, frames, stated_fps, surgeon, experience) = videos[video]
        with at(path.with_name("videos.csv"), place):
            rate = fps or float(stated_fps.replace(",", "."))
            if not rate > 0:
                raise UsageError(f"{stated_fps} is no frame rate")
            closing = Entry(place, int(frames) / rate, OPEN_END, "")
        entries = [Entry(place, frame / rate, OPEN_END, phase) for place, frame, phase in marks]
        annotations.append(
            Annotation(
                path=path,
                format=FORMAT,
                entries=until_next(path, [*entries, closing]),
                case=f"case_{video}",
                fields={"surgeon": surgeon, "experience": experience},
                fps=rate,
            )
        )
    return annotations


def _beside(path: Path, name: str) -> list[tuple[str, list[str]]]:
    table = path.with_name(name)
    if not table.is_file() or (rows := _rows(table, name)) is None:
        raise InputError(f"{path}: Cataract-101's {name} must lie beside it")
    return rows


def _rows(path: Path, table: str) -> list[tuple[str, list[str]]] | None:
    headings = _TABLES[table]
    for sheet in read_sheets(path, lambda header: set(map(name_key, header)) >= set(headings)):
        columns = [list(map(name_key, sheet.header)).index(heading) for heading in headings]
        return [(place, [as_text(row[index]) for index in columns]) for place, row in sheet.rows]
    return None
