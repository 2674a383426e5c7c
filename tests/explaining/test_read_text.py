import numpy as np
import pytest

from tests.models.test_fusion import charts, fit, rows
from vitalnotes.explaining.passages import find_words
from vitalnotes.explaining.stay import explain_stay
from vitalnotes.scoring.calibration import Calibration
from vitalnotes.scoring.saved_model import SavedModel
from vitalnotes.text.cleaning import sentences


@pytest.mark.parametrize(("name", "length"), [("cnm", 10), ("ptsm+word2vec", 8)])
def test_text_beyond_a_models_cut_contributes_nothing(name, length):
    model = fit(name, sequence_length=length, epochs=2)
    texts = ["Purulent wound.", "Lungs clear. Skin warm. Urine clear resting.", "Purulent wound."]
    stay = charts([(0, 1, 0, 80)], [(0, hour, text) for hour, text in enumerate(texts, 1)], 1)
    line = Calibration(slopes=(1.0, 1.0), intercepts=(0.0, 0.0), thresholds=(0.5, 0.5))
    settings = model.context.settings.model_copy(update={"task": "phenotyping"})
    found = explain_stay(SavedModel(settings, model, line), stay, np.array([3]), 3, 1)

    assert found.log_odds == pytest.approx(model.logits(stay, rows((0, 3)))[0, 1], abs=1e-5)
    assert abs(found.notes[0].contribution) > 0.01
    assert found.notes[2].contribution == pytest.approx(0, abs=1e-5)
    assert found.words(2) == []
    assert set(dict(found.words(1))) == {"lungs", "clear", "skin", "warm", "urine"}


def test_a_word_is_not_found_inside_a_mark_of_deidentification():
    text = "Calm. From [**Hospital 12**] after 12 hospital days."
    spans = [(word.start, word.text) for word in find_words(text, sentences(text)[1])]
    assert spans == [(29, "after"), (35, "12"), (38, "hospital"), (47, "days")]
