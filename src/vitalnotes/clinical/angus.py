"""Code prefixes for the Angus criteria of severe sepsis.

An admission is positive with an explicit code, or with an infection and either organ dysfunction
or ventilation. The ICD-9 lists are those of Angus et al., Crit Care Med 29(7), 2001, with the
explicit codes that MIT-LCP/mimic-code adds. The ICD-10 lists are an approximation that has not
been clinically validated.
"""

_PREFIXES = {
    ("icd9", "explicit"): "78552 99592",
    ("icd9", "infection"): """
        001 002 003 004 005 008 009 010 011 012 013 014 015 016 017 018 020 021 022 023 024 025 026
        027 030 031 032 033 034 035 036 037 038 039 040 041 090 091 092 093 094 095 096 097 098 100
        101 102 103 104 110 111 112 114 115 116 117 118 320 322 324 325 420 421 451 461 462 463 464
        465 481 482 485 486 49121 494 510 513 540 541 542 56201 56203 56211 56213 566 567 5695 56983
        5720 5721 5750 590 597 5990 601 614 615 616 681 682 683 686 7110 730 7907 9966 9985 9993
    """,
    ("icd9", "organ"): "2866 2869 2874 2875 293 3481 3483 458 570 5734 584 7855",
    ("icd9-procedure", "ventilation"): "9670 9671 9672",
    ("icd10", "explicit"): "R6520 R6521",
    ("icd10", "infection"): """
        A00 A01 A02 A03 A04 A05 A08 A09 A15 A17 A18 A19 A20 A21 A22 A23 A24 A25 A26 A27 A28 A30 A31
        A32 A35 A36 A37 A38 A39 A40 A41 A42 A43 A46 A48 A493 A50 A51 A52 A53 A54 A65 A66 A67 A69 B35
        B36 B37 B38 B39 B40 B41 B42 B43 B44 B45 B46 B47 B48 B49 B95 B96 G00 G01 G02 G03 G042 G06 G08
        I30 I32 I33 I39 I80 J01 J02 J03 J04 J05 J06 J13 J14 J15 J17 J18 J441 J47 J85 J86 K122 K35
        K36 K37 K5712 K5713 K5732 K5733 K61 K630 K631 K65 K67 K681 K750 K751 K810 L03 L04 L08 M00
        M462 M463 M86 N10 N11 N12 N151 N159 N34 N390 N41 N70 N71 N72 N73 N75 N76 N77 R7881 T802 T814
        T826 T827 T835 T836 T845 T846 T847 T857 T880
    """,
    ("icd10", "organ"): """
        D65 D688 D689 D695 D696 F05 F060 F061 F062 F0630 F064 F068 G931 G934 I6783 I95 K720 K762
        K763 N17 R57
    """,
    # No diagnosis starts with a digit, so these are safe to find under either name.
    ("icd10", "ventilation"): "5A1935Z 5A1945Z 5A1955Z",
    ("icd10-procedure", "ventilation"): "5A1935Z 5A1945Z 5A1955Z",
}

# (system, component, prefix)
ANGUS_CODES = tuple(
    (*kind, prefix) for kind, prefixes in _PREFIXES.items() for prefix in prefixes.split()
)
