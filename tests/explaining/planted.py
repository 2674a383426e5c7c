"""A hospital whose outcome shows in one sentence or in one variable, and nowhere else."""

import numpy as np

from tests.hospitals import note, own, reading, stay

PLANTED = "Mottled skin and rigors."
ORDINARY = """Lungs clear. Resting, comfortable. Family at bedside. Denies pain. Wound unchanged.
Urine clear. Alert and oriented. Skin warm. Plan unchanged. No distress. Cough improved. Pulse
stable""".replace("\n", " ").split(". ")
MARKUP = "</script><img src=x onerror=alert(1)><b>"
NORMALS = {"heart_rate": (85, 10), "sbp": (120, 12), "resp_rate": (18, 3), "glucose": (130, 20)}


def planted_hospital(folder, where, stays=240, copies=1, seed=0):
    """Every third stay is positive. Stay 1 has no note, and the last is full of markup."""
    random = np.random.default_rng(seed)
    ids = [*map(str, range(stays - 1)), MARKUP]
    notes, values = [], []
    for number, name in enumerate(ids):
        positive = number % 3 == 0
        texts = [[f"{s}." for s in random.choice(ORDINARY, 3, replace=False)] for _ in range(5)]
        if positive and where == "sentence":
            for chosen in random.choice(5, copies, replace=False):
                texts[chosen].insert(random.integers(4), PLANTED)
        markup = MARKUP * (name == MARKUP)
        for hour, text in enumerate(texts if number != 1 else []):
            notes.append(
                note(hour + 1.5, " ".join(text) + markup, markup or "Nursing", stay_id=name)
            )
        for variable, (mean, spread) in NORMALS.items():
            mean -= 45 * (positive and where == variable)
            for hour in range(0, 8, 2):
                value = round(random.normal(mean, spread))
                values.append(reading(hour + 0.5, value, variable, stay_id=name))
        values.append(
            reading(1, MARKUP if number % 2 else "sinus", f"rhythm{MARKUP}", stay_id=name)
        )
    labels = [{"stay_id": name, "label": int(number % 3 == 0)} for number, name in enumerate(ids)]
    return own([stay(name, 11) for name in ids], values, folder, notes=notes, labels=labels)
