"""Compares inference runtimes on the default classifier: speed on one thread, and how far scores move.

Usage: python benchmarks/model_runtimes.py TEXTS   (one text a line; needs `pip install onnx onnxruntime`)
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

MODEL = "unitary/toxic-bert"
INPUTS = ["input_ids", "attention_mask"]


def runtimes(folder: Path, example: Any) -> dict[str, Callable[[Any], Any]]:
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from transformers import AutoModelForSequenceClassification

    model = AutoModelForSequenceClassification.from_pretrained(MODEL).eval()
    axes = {name: {0: "batch", 1: "tokens"} for name in INPUTS}
    arguments = tuple(example[name] for name in INPUTS)
    torch.onnx.export(model, arguments, folder / "fp32", input_names=INPUTS, dynamic_axes=axes, dynamo=False)
    quantize_dynamic(folder / "fp32", folder / "int8")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1

    def onnx(name: str) -> Callable[[Any], Any]:
        session = onnxruntime.InferenceSession(folder / name, options)
        return lambda batch: torch.tensor(session.run(None, {key: batch[key].numpy() for key in INPUTS})[0])

    return {
        "PyTorch fp32": lambda batch: model(**batch).logits.detach(),
        "ONNX Runtime fp32": onnx("fp32"),
        "ONNX Runtime int8": onnx("int8"),
    }


def main() -> None:
    import torch
    from transformers import AutoTokenizer

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    texts = sorted(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines(), key=len)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)

    def batches(size: int) -> list[Any]:
        starts = range(0, len(texts), size)
        return [tokenizer(texts[i : i + size], padding=True, return_tensors="pt") for i in starts]

    with tempfile.TemporaryDirectory() as folder:
        for name, run in runtimes(Path(folder), batches(2)[0]).items():
            scores, rates = [], []
            for group in (batches(1), batches(32)):
                started = time.process_time()
                scores.append(torch.cat([run(batch) for batch in group]).sigmoid())
                rates.append(len(texts) / (time.process_time() - started))
            drift = (scores[0] - scores[1]).abs().max()
            print(
                f"{name}: {rates[0]:.1f}/s alone, {rates[1]:.1f}/s in batches, scores differ by {drift:.6f}"
            )


if __name__ == "__main__":
    main()
