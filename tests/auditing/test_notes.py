import pytest

from vitalnotes.auditing.copies import copied_texts
from vitalnotes.auditing.statements import outcome_words, without_statements


@pytest.mark.parametrize(
    ("task", "sentence", "is_statement"),
    [
        ("mortality", "Pt expired at 0300.", True),
        ("mortality", "Made CMO.", True),
        ("mortality", "No pulse, pronounced by the resident.", True),
        ("mortality", "Not improving but comfort\nmeasures are in place.", True),
        ("mortality", "Family does not want comfort care.", False),
        ("mortality", "Hospice was declined.", False),
        ("mortality", "DNR, resting comfortably.", False),
        ("mortality", "Has bacteremia.", False),
        ("sepsis", "Has bacteremia.", True),
        ("sepsis", "Urosepsis.", True),
        ("sepsis", "No evidence of sepsis.", False),
        ("sepsis", "Bacteremia was ruled out.", False),
        ("sepsis", "Aseptic technique.", False),
    ],
)
def test_only_statements_of_the_tasks_outcome_are_removed(task, sentence, is_statement):
    text = f"Seen today. {sentence} Will follow."
    left = ("Seen today.  Will follow.", 1) if is_statement else (text, 0)
    assert without_statements(text, outcome_words(task)[0]) == left


def test_a_list_of_final_diagnoses_goes_with_its_heading():
    text = "Discharge diagnoses:\nShock\nPneumonia\n\nSeen today."
    assert without_statements(text, outcome_words("phenotyping")[0]) == ("\n\nSeen today.", 1)


def test_a_shared_note_is_boilerplate_if_another_patient_has_nearly_the_same():
    text = " ".join(f"pick{n}" for n in range(40))
    nearly = text.replace("pick20", "other")

    def copies(patients):
        return copied_texts([text], patients, most_words=1000)

    assert copies({text: {1, 2}}) == [text]
    assert copies({text: {1, 2}, nearly: {2}}) == [text]
    assert copies({text: {1, 2}, nearly: {3}}) == []
    assert copies({text: {1, 2, 3, 4, 5}}) == []
