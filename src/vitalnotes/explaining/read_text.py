"""The text that a model reads, where it joins a stay's notes and cuts them at one length."""

from collections.abc import Iterable
from dataclasses import replace

from vitalnotes.explaining.edits import Edit
from vitalnotes.explaining.passages import Passages
from vitalnotes.explaining.rescoring import Scorer


def within_the_cut(scorer: Scorer, moments: Iterable[Edit]) -> Scorer:
    """A scorer whose charts lack, in the moments' stays, the text beyond the cut.

    Removing a note would otherwise let that text in, and credit notes that were never read.
    """
    if scorer.chunking != "joined":
        return scorer
    from vitalnotes.models.fusion.joined import room_for_text

    charts, encoder, network = scorer.charts, scorer.encoder, scorer.saved.settings.network
    passages, texts = Passages(scorer), charts.notes.text.copy()
    for moment in moments:
        room = room_for_text(encoder, network) if encoder else network.sequence_length or 0
        for note in scorer.notes(moment):
            if room <= 0:
                texts[note] = ""
                continue
            words = [word for one in passages.sentences(note) for word in passages.words(note, one)]
            for word in words:
                room -= len(encoder.word_pieces([word.text])[0]) if encoder else 1
                if room <= 0:
                    texts[note] = texts[note][: word.end]
                    break
    return Scorer(scorer.saved, replace(charts, notes=charts.notes._replace(text=texts)))
