"""A small seeded BERT with random weights, for tests that need an encoder and no network."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

WIDTH, LAYERS, POSITIONS = 32, 2, 512
WORDS = """abdomen acute afebrile alert antibiotics blood breath cardiac care chest chills clear
comfortable confused cough cultures denies distress drainage edema effusion exam failure family
febrile fever fluid heart history hypotension improved infection infiltrate intubated lactate left
lethargic lungs mottled no normal not opacity oriented oxygen pain patient plan pneumonia positive
pressure pt pulse purulent rate renal respiratory resting right rigors sepsis septic shock skin
sputum stable unchanged urine warm without worse wound"""


def write_tiny_encoder(folder, seed=0):
    """Write a lower-casing encoder that Transformers can read too, and return its folder."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    letters = string.ascii_lowercase + string.digits
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *letters]
    vocabulary += [*(f"##{letter}" for letter in letters), *WORDS.split()]
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n")
    config = {
        "model_type": "bert",
        "vocab_size": len(vocabulary),
        "hidden_size": WIDTH,
        "intermediate_size": 2 * WIDTH,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 4,
        "max_position_embeddings": POSITIONS,
    }
    (folder / "config.json").write_text(json.dumps(config))
    save_file(_weights(len(vocabulary), seed), folder / "model.safetensors", {"format": "pt"})
    return folder


def _weights(words, seed):
    """Words outweigh positions and attention is broad, so that every word reaches `[CLS]`."""
    random = np.random.default_rng(seed)
    weights = {
        "embeddings.word_embeddings.weight": random.normal(0, 1, (words, WIDTH)),
        "embeddings.position_embeddings.weight": random.normal(0, 0.1, (POSITIONS, WIDTH)),
        "embeddings.token_type_embeddings.weight": random.normal(0, 0.1, (2, WIDTH)),
    }
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, outputs, inputs, gain in [
            ("attention.self.query", WIDTH, WIDTH, 0.5),
            ("attention.self.key", WIDTH, WIDTH, 0.5),
            ("attention.self.value", WIDTH, WIDTH, 1.5),
            ("attention.output.dense", WIDTH, WIDTH, 1.5),
            ("intermediate.dense", 2 * WIDTH, WIDTH, 1),
            ("output.dense", WIDTH, 2 * WIDTH, 0.5),
        ]:
            spread = gain / inputs**0.5
            weights[f"{layer}.{name}.weight"] = random.normal(0, spread, (outputs, inputs))
            weights[f"{layer}.{name}.bias"] = random.normal(0, 0.05, outputs)
    for norm in norms:
        weights[f"{norm}.LayerNorm.weight"] = random.normal(1, 0.05, WIDTH)
        weights[f"{norm}.LayerNorm.bias"] = random.normal(0, 0.05, WIDTH)
    return {name: values.astype(np.float32) for name, values in weights.items()}
