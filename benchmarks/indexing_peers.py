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
from pathlib import Path

import numpy as np
import torch

from trocar.cores import core_count
from trocar.encoder import stock_encoder
from trocar.encoder.network import INPUT_SIZE, Network

ON_GPU = torch.cuda.is_available()
BATCH = 64 if ON_GPU else 8

Batches = Iterator[tuple[int, torch.Tensor]]  # a first second, and RGB frames from it on
Producers = list[Callable[[], Batches]]


def opencv(path: str) -> Producers:
    """Grabs every picture and converts only those wanted. Its seeks decode too much to pay."""
    import cv2

    def batches() -> Batches:
        capture = cv2.VideoCapture(path)
        rate, number, second, batch = capture.get(cv2.CAP_PROP_FPS), 0, 0, []
        while capture.grab():
            if number >= (second + len(batch)) * rate:
                small = cv2.resize(
                    capture.retrieve()[1], (INPUT_SIZE,) * 2, interpolation=cv2.INTER_AREA
                )
                batch.append(cv2.cvtColor(small, cv2.COLOR_BGR2RGB))
            if len(batch) == BATCH:
                yield second, torch.from_numpy(np.stack(batch))
                second, batch = second + BATCH, []
            number += 1
        if batch:
            yield second, torch.from_numpy(np.stack(batch))

    return [batches]


def torchcodec(path: str, *, decoders: int, device: str = "cpu") -> Producers:
    """Seeks to each second, with `decoders` sharing the recording and the cores between them."""
    from torchcodec.decoders import VideoDecoder
    from torchcodec.transforms import Resize

    def batches(share: int) -> Batches:
        decoder = VideoDecoder(
            path,
            dimension_order="NHWC",
            num_ffmpeg_threads=max(core_count() // decoders, 1),
            device=device,
            # Approximate seeking spares a scan, but needs a container with an index.
            seek_mode="approximate" if path.endswith(".mp4") else "exact",
            transforms=[Resize((INPUT_SIZE, INPUT_SIZE))] if device == "cpu" else None,
        )
        start_s, end_s = decoder.metadata.begin_stream_seconds, decoder.metadata.end_stream_seconds
        seconds = np.array_split(np.arange(0, end_s - start_s - 0.01), decoders)[share]
        for first in range(0, len(seconds), BATCH):
            wanted_s = seconds[first : first + BATCH] + start_s + 0.001
            frames = decoder.get_frames_played_at(wanted_s.tolist()).data
            if device != "cpu":
                planes = frames.permute(0, 3, 1, 2).half()
                frames = torch.nn.functional.interpolate(planes, INPUT_SIZE, mode="area").permute(
                    0, 2, 3, 1
                )
            yield int(seconds[first]), frames

    return [partial(batches, share) for share in range(decoders)]


PEERS: dict[str, Callable[[str], Producers]] = {
    "opencv": opencv,
    "torchcodec": partial(torchcodec, decoders=1),
    "torchcodec-split": partial(torchcodec, decoders=min(core_count(), 16)),
    "torchcodec-nvdec": partial(torchcodec, decoders=4, device="cuda"),
}


def encode(producers: Producers, weights: Path | None) -> np.ndarray:
    waiting: queue.Queue[tuple[int, torch.Tensor] | Exception | None] = queue.Queue(64)

    def produce(batches: Callable[[], Batches]) -> None:
        try:
            for batch in batches():
                waiting.put(batch)
        except Exception as error:
            waiting.put(error)
        waiting.put(None)

    for producer in producers:
        threading.Thread(target=produce, args=[producer], daemon=True).start()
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
    return np.concatenate([features[second] for second in sorted(features)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("recording")
    parser.add_argument("out")
    parser.add_argument("--weights", type=Path)
    arguments = parser.parse_args()
    np.save(arguments.out, encode(PEERS[arguments.peer](arguments.recording), arguments.weights))
