import pytest
from scipy.special import expit

from tests.explaining.by_hand import explained
from vitalnotes.explaining import stay
from vitalnotes.explaining.passages import find_words
from vitalnotes.scoring.densities import Density
from vitalnotes.text.cleaning import sentences


def words(text, values):
    return 2 * ("rigors" in text) - 0.5 * ("comfortable" in text)


def of_notes(explanation):
    return [share.contribution for share in explanation.notes]


def of_variables(explanation):
    return {name: share.contribution for name, share in explanation.variables.items()}


def test_a_note_contributes_the_fall_in_calibrated_log_odds_without_it():
    found = explained(
        words, ["Comfortable.", "Slept.", "Ate. New rigors today."], slope=2
    ).as_json()
    assert [(note["hour"], note["contribution"]) for note in found["notes"]] == [
        (3, 4),
        (2, 0),
        (1, -1),
    ]
    first = found["notes"][0]
    assert found["probability"] == pytest.approx(expit(3))
    assert first["probability_without"] == pytest.approx(expit(-1))
    assert first["sentences"][0] == {"text": "New rigors today.", "contribution": 4}
    assert first["words"][0] == {"word": "rigors", "contribution": 4}
    assert [word["contribution"] for word in first["words"][1:]] == [0, 0, 0]


def test_risk_by_hour_is_given_with_and_without_notes():
    hours = explained(words, ["Slept.", "Rigors."], hour=3).as_json()["hours"]
    assert [row["probability"] for row in hours] == pytest.approx(expit([0, 2, 2]))
    assert [row["probability_without_notes"] for row in hours] == [0.5] * 3
    assert [row["calibrated"] for row in hours] == [False, False, True]


def test_a_probability_pinned_at_one_still_ranks_its_notes():
    found = explained(lambda text, _: 50 + words(text, _), ["Slept.", "Rigors."])
    assert of_notes(found) == [0, 2]


def test_notes_that_say_the_same_share_their_effect_from_when_each_is_available():
    found = explained(
        words, ["Rigors. Ate.", "Slept.", "Had rigors again.", "Comfortable."], hour=4
    )
    assert of_notes(found) == [1, 0, 1, -0.5]
    assert found.notes[0].by_hour.tolist() == [2, 2, 1, 1]
    assert (found.notes[0].shared_with, found.notes[0].removal) == ((2,), 0)
    assert found.words(0)[0] == found.words(2)[0] == ("rigors", 2)


def test_notes_that_add_up_share_nothing():
    found = explained(lambda text, _: text.count("rigors"), ["Rigors.", "Rigors.", "Slept."])
    assert of_notes(found) == [1, 1, 0]
    assert [share.shared_with for share in found.notes] == [(), (), ()]
    assert found.words(0) == [("rigors", 1)]


@pytest.mark.parametrize("text", ["Rigors. Slept. Rigors.", "Rigors. Slept. More rigors."])
def test_sentences_of_one_note_that_say_the_same_share_their_effect(text):
    found = explained(words, [text])
    assert [sentence.contribution for sentence in found.sentences[0]] == [1, 0, 1]
    assert found.words(0)[0] == ("rigors", 2)


def test_words_of_which_any_would_do_share_their_sentence():
    found = explained(
        lambda text, _: 2 * ("shaking" in text or "chills" in text), ["Shaking chills."]
    )
    assert found.words(0) == [("shaking", 1), ("chills", 1)]


def test_a_withheld_sentence_is_never_credited():
    found = explained(words, ["Likely sepsis. Rigors."])
    assert found.words(0) == [("rigors", 2)]


def test_of_very_many_notes_the_remarkable_are_still_measured_one_by_one(monkeypatch):
    monkeypatch.setattr(stay, "_WORK_FOR_NOTES", 1)
    notes = ["Slept."] * 25 + ["Rigors.", "Comfortable."]
    found = explained(words, notes, hour=27)
    assert of_notes(found) == [0] * 25 + [2, -0.5]
    assert sum(share.removal is None for share in found.notes) == 7
    assert None not in [one.removal for one in explained(words, notes, hour=27, full=True).notes]


def test_a_routine_variable_is_made_typical_and_a_rare_one_is_deleted():
    def rule(_, values):
        return (values["heart_rate"] - 60) / 20 + 3 * ("lactate" in values)

    usual = {"heart_rate": 80, "lactate": Density(charted=0.2, typical=1)}
    found = explained(rule, values=[(1, "heart_rate", 120), (2, "lactate", 1)], usual=usual)
    assert of_variables(found) == {"heart_rate": 2, "lactate": 3}
    assert found.ranked_variables() == ["lactate", "heart_rate"]


def test_a_category_is_replaced_by_its_commonest_level():
    usual = {"rhythm": Density(charted=1, levels={"af": 0.2, "sinus": 0.8})}
    found = explained(
        lambda _, v: -v.get("rhythm=sinus", 0), values=[(1, "rhythm=af", 1)], usual=usual
    )
    assert of_variables(found) == {"rhythm": 1}


def test_a_part_of_the_gcs_takes_its_share_of_the_total_with_it():
    values = [(1, "gcs_eye", 4), (1, "gcs_motor", 2), (1, "gcs_total", 11)]
    usual = {"gcs_eye": 4, "gcs_motor": 6, "gcs_total": 15}
    found = explained(lambda _, v: -v["gcs_total"] - v["gcs_motor"], values=values, usual=usual)
    assert of_variables(found) == {"gcs_eye": 0, "gcs_motor": 8, "gcs_total": 4}


def test_variables_that_stand_in_for_each_other_share_their_effect():
    values = [(1, "map", 50), (1, "sbp", 70), (1, "spo2", 97)]
    usual = {"map": 80, "sbp": 120, "spo2": 97}
    found = explained(lambda _, v: 3 * (v["map"] < 65 or v["sbp"] < 90), values=values, usual=usual)
    assert of_variables(found) == {"map": 1.5, "sbp": 1.5, "spo2": 0}


def test_cleaned_words_are_found_in_the_note_as_written():
    text = "The pt's T 38.5, needn't eat; Caf\u00e9 in the INN"
    found = find_words(text, *sentences(text))
    written = ["pt", "T", "38.5", "need", "n't", "eat", "Caf\u00e9", "INN"]
    assert [text[word.start : word.end] for word in found] == written
