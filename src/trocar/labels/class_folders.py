"""A folder for each class, as SurgicalActions160 comes: a clip is labelled from end to end."""

from pathlib import Path

from trocar.labels.annotation import OPEN_END, Annotation, Entry

FORMAT = "class folder"


def read(folder: Path) -> list[Annotation]:
    from trocar.video import find_recordings  # FFmpeg is slow to load, and no other format needs it

    clips = [clip for clip in find_recordings([folder]) if clip.is_file()]
    # One folder of videos is only a folder of videos.
    if len({clip.parent for clip in clips} - {folder}) < 2:
        return []
    return [
        Annotation(
            path=clip, format=FORMAT, entries=[Entry("folder", 0, OPEN_END, clip.parent.name)]
        )
        for clip in clips
        if clip.parent != folder
    ]
