"""Bedside scores that are charted as words. The spellings are CareVue's and MetaVision's."""

_SPELLINGS: dict[str, dict[int, tuple[str, ...]]] = {
    "gcs_eye": {
        1: ("1 no response", "none"),
        2: ("2 to pain", "to pain"),
        3: ("3 to speech", "to speech"),
        4: ("4 spontaneously", "spontaneously"),
    },
    "gcs_motor": {
        1: ("1 no response", "no response"),
        2: ("2 abnorm extensn", "abnormal extension"),
        3: ("3 abnorm flexion", "abnormal flexion"),
        4: ("4 flex-withdraws", "flex-withdraws"),
        5: ("5 localizes pain", "localizes pain"),
        6: ("6 obeys commands", "obeys commands"),
    },
    "gcs_verbal": {
        1: ("1 no response", "no response", "1.0 et/trach", "no response-ett"),
        2: ("2 incomp sounds", "incomprehensible sounds"),
        3: ("3 inapprop words", "inappropriate words"),
        4: ("4 confused", "confused"),
        5: ("5 oriented", "oriented"),
    },
    "capillary_refill": {
        0: ("normal <3 secs", "normal <3 seconds", "brisk"),
        1: ("abnormal >3 secs", "abnormal >3 seconds", "delayed"),
    },
}

# (variable, spelling in lower case, score)
SCORE_WORDS = tuple(
    (variable, spelling, score)
    for variable, scores in _SPELLINGS.items()
    for score, spellings in scores.items()
    for spelling in spellings
)
