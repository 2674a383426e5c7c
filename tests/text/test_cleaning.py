import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vitalnotes.text.cleaning import clean, count_withheld, sentences

SEPSIS = ("sepsis", "septic")


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("The patient IS not in pain; no fever!", "patient not pain no fever"),
        ("Denies cough, without rigors", "denies cough without rigors"),
        ("Doesn't eat, can\u2019t walk, won't drink", "not eat not walk not drink"),
        ("T 38.5, BP 90/60, .5 mg of 1,000.", "t 38.5 bp 90 60 .5 mg 1,000"),
        ("Ménière's, Cafe\u0301, 5 µg", "ménière café 5 µg"),
        ("Seen [**2150-1-1**] by [**Last\nName (un) 4**] and ___ today", "seen today"),
        ("[** left open. Fever [**Name**] rose", "left open fever rose"),
        (" \n***\n", ""),
    ],
)
def test_cleaning_keeps_negations_numbers_and_letters(text, cleaned):
    assert clean(text) == cleaned


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Alert. Likely UROSEPSIS. Warm.", "alert warm"),
        ("Alert.Septicemia likely.,Warm.", "alert warm"),
        ("Aseptic technique. Antiseptic used.", "aseptic technique antiseptic used"),
        ("Aseptic line for sepsis. Warm.", "warm"),
        ("Alert. Lactate 4.2 fits\nsepsis from\nurine. Warm.", "alert warm"),
        ("ALERT. PT HAS\r\nSEPTIC SHOCK\r\nTODAY. WARM.", "alert warm"),
        (
            "Alert. Overnight he became febrile and hypotensive, likely septic, so\n"
            "Levophed was started. Warm.",
            "alert warm",
        ),
        ("Dr. Lee suspects E. coli sepsis vs. Gout. Warm.", "warm"),
        ("Still in\nseptic shock on\nLevophed. Warm.", "warm"),
        ("Febrile, ? sepsis. Warm.", "warm"),
        ("Sepsis per [**Dr. Name 3**] today. Warm.", "warm"),
        ("pt alert\nconcern re sepsis\nlungs clear", "pt alert lungs clear"),
        ("Pt alert\nSepsis likely\nLungs clear.", "pt alert lungs clear"),
        ("neuro: alert\nid: sepsis\nresp: clear.", "neuro alert resp clear"),
        ("Plan\n1. wean\n2. treat sepsis\n- feed\n\nwalk.", "plan 1 wean feed walk"),
        ("History: Hepatitis C.\nInfection: sepsis.\nSkin: dry.", "history hepatitis c skin dry"),
        ("Route: p.o.\nInfection: sepsis.", "route p o"),
    ],
)
def test_a_sentence_that_names_sepsis_goes_whole_and_alone(text, kept):
    assert clean(text, SEPSIS) == kept
    assert count_withheld(text, SEPSIS) == len(sentences(text)) - len(sentences(text, SEPSIS))


def test_a_withheld_phrase_is_found_across_a_line_break():
    assert clean("Now comfort\ncare only. Warm.", ("Comfort care",)) == "warm"


@pytest.mark.parametrize("line", ["lungs clear ", "lungs clear " * 6 + "\n"])
def test_a_note_without_full_stops_loses_little(line):
    text = line * 200 + "sepsis " + line * 200
    assert 0 < text.count("lungs") - clean(text, SEPSIS).count("lungs") < 30


@pytest.mark.parametrize("unit", ["[**", " ", "\n", ".", "a", "1.", "A:\n", "of\n", "n't", "?"])
def test_a_long_repetitive_note_is_read_to_its_end(unit):
    assert clean(unit * (100_000 // len(unit)) + " fever", SEPSIS).endswith("fever")


@given(st.lists(st.sampled_from(["Fever", "sepsis", "İ", "4.5", ". ", "\n", " ", "[**a**]", ":"])))
def test_offsets_point_at_the_raw_sentence_in_order(parts):
    text, previous_end = "".join(parts), 0
    for start, end, cleaned in sentences(text, SEPSIS):
        assert previous_end <= start < end <= len(text)
        assert clean(text[start:end]) == cleaned
        assert "sepsis" not in cleaned
        previous_end = end
    assert clean(text).count("fever") == text.count("Fever")


def test_cleaning_and_opening_an_encoder_import_nothing_heavy(folder):
    script = (
        "import sys, vitalnotes.text.cleaning, vitalnotes.text.vectors;"
        "from vitalnotes.text.encoder import load_encoder;"
        "load_encoder(sys.argv[1], cache=None).fingerprint;"
        "print({'torch', 'transformers', 'duckdb', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True) == "set()\n"
