"""Times `accentor batch`, PocketSphinx's phone aligner and wav2vec2-base on the same recordings.

    pip install pocketsphinx soundfile torch transformers
    cargo build --release && target/release/accentor setup
    python benches/peers.py CORPORA

Half of the speech is learners' sentences from speechocean762, and half is from LibriSpeech's dev-clean.
Accentor and PocketSphinx are timed as whole processes, with their loading and decoding. Of wav2vec2-base
only the forward passes are timed. All three use every core, so `taskset` sets the number.
"""

import argparse
import csv
import multiprocessing
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import soundfile
from pocketsphinx import Decoder

CORES = len(os.sched_getaffinity(0))
COLD_RUNS = 11
SENTENCE_SECONDS = 5


class Recording(NamedTuple):
    path: Path
    text: str

    def seconds(self) -> float:
        return float(soundfile.info(self.path).duration)


def read_kaldi_table(path: Path) -> dict[str, str]:
    rows = (line.split(maxsplit=1) for line in path.read_text().splitlines())
    return {key: value.strip() for key, value in rows}


def load_learners(corpora: Path) -> list[Recording]:
    root = corpora / "speechocean762"
    texts, paths = (read_kaldi_table(root / "train" / name) for name in ["text", "wav.scp"])
    return [Recording(root / paths[key], text) for key, text in texts.items()]


def load_natives(corpora: Path) -> list[Recording]:
    return [
        Recording(table.with_name(f"{key}.flac"), text)
        for table in sorted(corpora.glob("LibriSpeech/dev-clean/*/*/*.trans.txt"))
        for key, text in read_kaldi_table(table).items()
    ]


@cache
def get_decoder() -> Decoder:
    return Decoder(lm=None, bestpath=False, loglevel="FATAL")


def sample_recordings(recordings: list[Recording], seconds: float) -> Iterator[Recording]:
    """PocketSphinx refuses a word that is not in its dictionary, so such texts are passed over."""
    for recording in random.Random(1).sample(recordings, len(recordings)):
        if seconds > 0 and all(map(get_decoder().lookup_word, recording.text.lower().split())):
            seconds -= recording.seconds()
            yield recording


def align_recording(recording: Recording) -> bool:
    """PocketSphinx finds the words in one pass and their phones in a second."""
    aligner = get_decoder()
    samples = soundfile.read(recording.path, dtype="int16")[0].tobytes()
    try:
        for prepare in [partial(aligner.set_align_text, recording.text.lower()), aligner.set_alignment]:
            prepare()
            aligner.start_utt()
            aligner.process_raw(samples, full_utt=True)
            aligner.end_utt()
    except RuntimeError:
        return False
    return any(True for _ in aligner.get_alignment().phones())


def run_pocketsphinx(recordings: list[Recording]) -> int:
    with multiprocessing.get_context("spawn").Pool(CORES) as pool:
        return sum(pool.imap_unordered(align_recording, recordings))


def run_accentor(program: Path, table: Path) -> int:
    results = subprocess.run([program, "batch", table, "--jsonl"], stdout=subprocess.PIPE, check=False)
    return results.stdout.count(b'"status":"scored"')


def time_wav2vec2(recordings: list[Recording]) -> float:
    # Imported here, or each PocketSphinx process would load them too.
    import torch
    from transformers import Wav2Vec2Model

    torch.set_num_threads(CORES)
    model = Wav2Vec2Model.from_pretrained("facebook/wav2vec2-base-960h").eval()
    waveforms = [torch.from_numpy(soundfile.read(path, dtype="float32")[0])[None] for path, _ in recordings]
    with torch.inference_mode():
        model(waveforms[0])
        return sum(measure_time(partial(model, waveform))[0] for waveform in waveforms)


def measure_time(work: Callable[[], object]) -> tuple[float, object]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def print_cold_start(program: Path, recordings: list[Recording]) -> None:
    sentence = min(recordings, key=lambda recording: abs(recording.seconds() - SENTENCE_SECONDS))
    command = [str(program), "score", str(sentence.path), "--text", sentence.text]
    score = partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
    times = [1000 * measure_time(score)[0] for _ in range(COLD_RUNS)]
    print(
        f"`accentor score` on {sentence.seconds():.1f} s, in a new process:",
        f"{statistics.median(times):.0f} ms (median of {COLD_RUNS}), {max(times):.0f} ms at worst",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, help="the folder that holds speechocean762 and LibriSpeech")
    parser.add_argument("--program", type=Path, default=Path("target/release/accentor"))
    parser.add_argument("--minutes", type=float, default=12, help="of speech")
    parser.add_argument("--rounds", type=int, default=3, help="of Accentor and PocketSphinx in turn")
    options = parser.parse_args()
    corpora = options.corpora.resolve()
    recordings = [
        recording
        for load in [load_learners, load_natives]
        for recording in sample_recordings(load(corpora), 30 * options.minutes)
    ]
    speech = sum(recording.seconds() for recording in recordings)

    with tempfile.TemporaryDirectory() as directory:
        table = Path(directory) / "recordings.csv"
        with table.open("w", newline="") as file:
            csv.writer(file).writerows([("file", "text"), *recordings])
        systems = {
            "Accentor": partial(run_accentor, options.program, table),
            "PocketSphinx": partial(run_pocketsphinx, recordings),
        }
        rounds = [{name: measure_time(run) for name, run in systems.items()} for _ in range(options.rounds)]
    runs = {name: [results[name] for results in rounds] for name in systems}
    print_cold_start(options.program, recordings)
    runs["wav2vec2-base"] = [(time_wav2vec2(recordings), len(recordings))]

    print(f"\n{len(recordings)} recordings, {speech / 60:.1f} minutes, {CORES} cores\n")
    print("| System | Recordings done | Seconds | Times real time | Accentor is faster by |")
    print("|---|---|---|---|---|")
    medians = {name: statistics.median(seconds for seconds, _ in results) for name, results in runs.items()}
    for name, median in medians.items():
        each = ", ".join(f"{seconds:.1f}" for seconds, _ in runs[name])
        ratio = median / medians["Accentor"]
        print(f"| {name} | {runs[name][0][1]} | {each} | {speech / median:.1f} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
