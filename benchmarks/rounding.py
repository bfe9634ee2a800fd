"""What each rounding of the default model's weights loses, and how fast it runs embedded.

python -m benchmarks.rounding

It needs llama.cpp's llama-quantize and llama-perplexity on the PATH, and 16 GB of disk.
"""

import re
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from gguf import GGMLQuantizationType as Kind

from bt_llm.llm.embedded import convert
from bt_llm.llm.embedded.server import Server
from bt_llm.llm.embedded.store import DEFAULT_MODEL, fetch_weights
from bt_llm.robots import catalog

_ROUNDINGS = "Q4_0", "IQ4_NL", "Q4_K_M", "Q5_K_M", "Q8_0"
_THREADS = 2


def _output(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


def _write_unrounded(file: Path) -> None:
    def kind_for(name: str, shape: tuple[int, ...], config: object) -> Kind:
        return Kind.F32 if len(shape) == 1 else Kind.F16

    with patch.object(convert, "kind_for", kind_for):
        convert.convert(fetch_weights(DEFAULT_MODEL, print), file, DEFAULT_MODEL)


def _speeds(model: Path, text: str) -> tuple[float, float]:
    """Return the tokens that the embedded server reads and writes in a second."""
    with closing(Server(model, model.parent, 2048, _THREADS, 600)) as server:
        prompt = server.post("/tokenize", content=text)["tokens"][:512]
        times = server.post("/completion", prompt=prompt, n_predict=64, ignore_eos=True)["timings"]
    return times["prompt_per_second"], times["predicted_per_second"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        unrounded, rounded, sample = folder / "16.gguf", folder / "rounded.gguf", folder / "sample"
        domain = catalog.find_file("domain", "household")
        text = domain.read_text("utf-8").partition("\nexamples:")[2]
        sample.write_text(text, "utf-8")
        compare = ["llama-perplexity", "--file", sample, "--threads", _THREADS]
        compare += ["--ctx-size", 512, "--chunks", 2, "--kl-divergence-base", folder / "logits"]
        _write_unrounded(unrounded)
        _output(*compare, "--model", unrounded)
        for rounding in _ROUNDINGS:
            _output("llama-quantize", unrounded, rounded, rounding, _THREADS)
            report = _output(*compare, "--model", rounded, "--kl-divergence")
            [divergence] = re.findall(r"Mean +KLD: +([\d.]+)", report)
            [same] = re.findall(r"Same top p: +([\d.]+)", report)
            reads, writes = _speeds(rounded, text)
            print(
                f"{rounding}: {rounded.stat().st_size / 1e9:.2f} GB, divergence {divergence}, "
                f"same token {same}%, reads {reads:.1f} and writes {writes:.1f} tokens a second",
                flush=True,
            )


if __name__ == "__main__":
    main()
