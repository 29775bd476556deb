"""Precision@10 of `search` in the uncut, unlabelled Suturing trials of surgeons F to I.

The model is the one that `paper_search suturing --only whole` left in the same folder; before
there is one, the stock ResNet-18 searches.
"""

import argparse
from pathlib import Path

from benchmarks.paper_search import MODEL_FILE
from benchmarks.paper_trials import RATES_HZ
from benchmarks.search_footage import data
from benchmarks.search_quality import TESTED, searched
from trocar import Library
from trocar.labels import read_timeline
from trocar.training.settings import RESNET_18


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    folder = parser.parse_args().folder
    library = Library(folder / "uncut")
    if not library.exists:
        library.init(rate_hz=RATES_HZ["suturing"], encoder=RESNET_18)
        library.set_endoscopic(False)
    if trained := (folder / MODEL_FILE).exists():
        library.import_model(folder / MODEL_FILE)
    videos = sorted(data("suturing/video").glob(TESTED))
    library.add(videos)
    truth = {
        video.stem: read_timeline(data("suturing/transcriptions", f"{video.stem[:13]}.txt"))
        for video in videos
    }
    print("paper" if trained else "stock", searched(library, truth, folder / "gestures"))


if __name__ == "__main__":
    main()
