"""The usual ways to turn a recording into features at 1 Hz, with Trocar's own network.

    python -m benchmarks.indexing_peers PEER RECORDING OUT.npy [--weights FILE]

Each decodes in the background while PyTorch encodes batches, on the GPU if there is one. They do
less than `trocar add`: no picture area, no stored frames, no search index.
"""

import argparse
import queue
import threading
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import interpolate

from trocar.cores import core_count
from trocar.encoder import stock_encoder
from trocar.encoder.network import INPUT_SIZE, Network

ON_GPU = torch.cuda.is_available()
BATCH = 64 if ON_GPU else 8

Batches = Iterator[torch.Tensor]  # of RGB frames, one a second


def opencv(path: Path, *, threads: int, share: int = 0, shares: int = 1) -> Batches:
    """Grabs every picture and converts only those wanted. Its seeks decode too much to pay."""
    import cv2

    capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])
    rate, number, second, batch = capture.get(cv2.CAP_PROP_FPS), 0, 0, []
    while capture.grab():
        if number >= (second + len(batch)) * rate:
            picture = capture.retrieve()[1]
            small = cv2.resize(picture, (INPUT_SIZE,) * 2, interpolation=cv2.INTER_AREA)
            batch.append(cv2.cvtColor(small, cv2.COLOR_BGR2RGB))
        if len(batch) == BATCH:
            yield torch.from_numpy(np.stack(batch))
            second, batch = second + BATCH, []
        number += 1
    if batch:
        yield torch.from_numpy(np.stack(batch))


def torchcodec(
    path: Path, *, threads: int, share: int = 0, shares: int = 1, device: str = "cpu"
) -> Batches:
    """Seeks to each second of its share of the recording."""
    from torchcodec.decoders import VideoDecoder
    from torchcodec.transforms import Resize

    decoder = VideoDecoder(
        path,
        dimension_order="NHWC",
        num_ffmpeg_threads=threads,
        device=device,
        # Approximate seeking spares a scan, but needs a container with an index.
        seek_mode="approximate" if path.suffix == ".mp4" else "exact",
        transforms=[Resize((INPUT_SIZE, INPUT_SIZE))] if device == "cpu" else None,
    )
    start_s, end_s = decoder.metadata.begin_stream_seconds, decoder.metadata.end_stream_seconds
    end_s -= path.suffix == ".ts"  # it lands a keyframe late there, and fails on the last
    seconds = np.array_split(np.arange(0, end_s - start_s - 0.01), shares)[share]
    for first in range(0, len(seconds), BATCH):
        wanted_s = seconds[first : first + BATCH] + start_s + 0.001
        frames = decoder.get_frames_played_at(wanted_s.tolist()).data
        if device != "cpu":
            planes = frames.permute(0, 3, 1, 2).half()
            frames = interpolate(planes, INPUT_SIZE, mode="area").permute(0, 2, 3, 1)
        yield frames


PEERS: dict[str, tuple[Callable[..., Batches], int]] = {  # each with its number of decoders
    "opencv": (opencv, 1),
    "torchcodec": (torchcodec, 1),
    "torchcodec-split": (torchcodec, min(core_count(), 16)),
    "torchcodec-nvdec": (partial(torchcodec, device="cuda"), 4),
}


def producers_of(peer: str, path: Path) -> list[Batches]:
    """The decoders share the cores, and the seconds of a file or the files of a folder."""
    read, decoders = PEERS[peer]
    read = partial(read, threads=max(core_count() // decoders, 1))
    if path.is_dir():
        files = sorted(path.iterdir())
        return [chain.from_iterable(map(read, files[at::decoders])) for at in range(decoders)]
    return [read(path, share=share, shares=decoders) for share in range(decoders)]


def encode(producers: list[Batches], weights: Path | None) -> np.ndarray:
    waiting: queue.Queue[tuple[tuple[int, int], torch.Tensor] | Exception | None] = queue.Queue(64)

    def produce(share: int) -> None:
        try:
            for number, batch in enumerate(producers[share]):
                waiting.put(((share, number), batch))
        except Exception as error:
            waiting.put(error)
        waiting.put(None)

    for share in range(len(producers)):
        threading.Thread(target=produce, args=[share], daemon=True).start()
    device = "cuda" if ON_GPU else "cpu"
    network = Network.of(stock_encoder(weights=weights)).to(
        device, memory_format=torch.channels_last
    )
    torch.set_num_threads(max(core_count() // 2, 1))  # the decoders want the rest
    features = {}
    with torch.inference_mode(), torch.autocast("cuda", enabled=ON_GPU):
        for _ in producers:
            while batch := waiting.get():
                if isinstance(batch, Exception):
                    raise batch
                features[batch[0]] = network(batch[1].to(device)).half().cpu().numpy()
    return np.concatenate([features[place] for place in sorted(features)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("recording", type=Path, help="or a folder of them")
    parser.add_argument("out")
    parser.add_argument("--weights", type=Path)
    arguments = parser.parse_args()
    producers = producers_of(arguments.peer, arguments.recording)
    np.save(arguments.out, encode(producers, arguments.weights))
