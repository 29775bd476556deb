"""A GPU's speed at indexing beside the peers, and whether it gives the CPU's results.

python -m benchmarks.gpu [--weights FILE]

The results compared are the features, and both models trained on three operations.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.indexing import compare
from benchmarks.indexing_footage import footage
from trocar import Library
from trocar.cores import core_count
from trocar.encoder.runtime import has_gpu
from trocar.library.modelling.operations import operations
from trocar.metrics import score_phases
from trocar.tasks.search.evaluation import score_model

TESTED = ["video04", "video05"]
WITHOUT_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def compare_features(library: Library) -> None:
    encoder = library.store.encoders.stock
    frames = [jpeg for case in library.cases() for jpeg in library.store.files(case).frames]
    features = {}
    for device, expected in [("CPU", 0), ("GPU", 10**9)]:
        list(encoder.stream(frames[:256], expected=expected))
        began = time.perf_counter()
        rows = np.concatenate(list(encoder.stream(frames, expected=expected)))
        print(f"{device}: {len(frames) / (time.perf_counter() - began):.0f} frames a second")
        rows = rows.reshape(len(frames), -1).astype(np.float32)
        features[device] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    cosines = (features["CPU"] * features["GPU"]).sum(axis=1)
    print(f"Cosine over {len(frames)} frames: least {cosines.min():.5f}, mean {cosines.mean():.5f}")


def compare_training(indexed: Path) -> None:
    """Side by side, so the times only bound what each would take alone."""
    began, runs, timelines = time.perf_counter(), {}, {}
    for device, environment in [("GPU", {}), ("CPU", WITHOUT_GPU)]:
        folder = shutil.copytree(indexed, indexed.with_name(device))
        command = [sys.executable, "-m", "trocar", "train", "--library", folder]
        command += [f"--exclude={case}" for case in TESTED]
        environment = os.environ | environment | {"OMP_NUM_THREADS": str(min(core_count(), 4))}
        quiet = {"stdout": subprocess.DEVNULL}
        runs[device] = Library(folder), subprocess.Popen(command, env=environment, **quiet)
    for device, (library, training) in runs.items():
        if training.wait():
            sys.exit(f"training on the {device} failed")
        taken_s = time.perf_counter() - began
        tested = operations(library.store, map(library.case, TESTED))
        timelines[device] = [library.phases(case, predicted=True) for case in TESTED]
        phases = score_phases([operation.phases for operation in tested], timelines[device])
        search = score_model(library.store.models.active()["search"], tested, window_s=20)
        print(
            f"{device}: trained in {taken_s:.0f} s; accuracy {phases.accuracy:.1f}, Jaccard "
            f"{phases.jaccard:.1f}, mAP {search['moments'].map_over_classes:.1f}",
            flush=True,
        )
    print(f"The timelines agree on {score_phases(*timelines.values()).accuracy:.1f}% of the time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", help="the default encoder's, where there is no internet")
    weights = parser.parse_args().weights
    if not has_gpu():
        sys.exit("This needs an NVIDIA GPU.")
    data = Path(os.environ["TROCAR_DATA"], "cholec80")
    with tempfile.TemporaryDirectory() as scratch:
        library = Library(Path(scratch, "indexed"))
        library.init(weights=weights)
        library.add(data / "videos")
        library.import_labels([data / "phase_annotations", data / "tool_annotations"])
        compare_features(Library(library.path))
        peers = ["torchcodec-split", "torchcodec-nvdec"]
        hour = footage("1080p", 60, Path(scratch))
        compare(hour, peers, repeats=1, weights=["--weights", weights] if weights else [])
        compare_training(library.path)


if __name__ == "__main__":
    main()
