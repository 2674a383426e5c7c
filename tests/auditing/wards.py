"""A small honest ward in a user's own tables, in which a test can plant a leak."""

import numpy as np

import vitalnotes
from tests.hospitals import at, note, reading, stay, write_tables

HOURS = 12
TEMPLATES = ("No acute process.", "Resting comfortably. Lines flushed.", "Turned, skin intact.")


class Ward:
    """Patients who die have a somewhat higher heart rate. Stay `n` is patient `pn`'s."""

    def __init__(self, size=300, seed=0):
        self.random = random = np.random.default_rng(seed)
        self.died = {str(n): bool(random.random() < 0.35) for n in range(size)}
        self.stays, self.measurements, self.notes = [], [], []
        for name, died in self.died.items():
            hours = int(random.integers(20, 40))
            self.stays.append(stay(name, hours, age=60, death_time=at(hours if died else None)))
            for variable, usual in (("heart_rate", 80 + 10 * died), ("sbp", 120)):
                level = random.normal(usual, 10)
                for hour in np.arange(0.5, hours, 1.5):
                    self.chart(name, hour, round(random.normal(level, 2), 1), variable)
            self.write(name, 3, random.choice(TEMPLATES))

    def chart(self, name, hour, value, variable, entered=None):
        self.measurements.append(reading(hour, value, variable, entered, name))

    def write(self, name, hour, text, **more):
        self.notes.append(note(hour, text, stay_id=name, **more))

    def some(self, of_the_dead, of_survivors):
        shares = {True: of_the_dead, False: of_survivors}
        return [name for name, died in self.died.items() if self.random.random() < shares[died]]

    def copy(self, names, prefix="c"):
        """The same stays again, as other patients'."""
        for rows in (self.stays, self.measurements, self.notes):
            for row in [row for row in rows if row["stay_id"] in names]:
                rows.append(
                    row | {key: f"{prefix}{row[key]}" for key in row if key.endswith("_id")}
                )

    def save(self, folder="data"):
        tables = {"stays": self.stays, "measurements": self.measurements, "notes": self.notes}
        return write_tables(folder, **tables)

    def train(self, task="mortality", **options):
        hours = HOURS if task == "mortality" else None
        options = {"effort": "quick"} | options
        return vitalnotes.train(self.save(), task=task, hours=hours, out="run", **options)

    def audit(self, task="mortality", **options):
        self.train(task, **options)
        return audited()


def audited(data="data"):
    return {verdict.check: verdict for verdict in vitalnotes.audit("run", data)}


def having(result, verdicts):
    return {check for check, verdict in verdicts.items() if verdict.result == result}
