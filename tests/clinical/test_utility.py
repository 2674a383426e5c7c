import numpy as np
import pytest

from vitalnotes.clinical.utility import alarm_gain, hourly_utility

# The challenge's labels turn to 1 six hours before onset: here at row 14 of 24.
SEPTIC_DAY = np.arange(24) - 20


@pytest.mark.parametrize(
    ("hours", "alerts", "official"),
    [
        (np.arange(6) - 10, [0, 0, 1, 1, 1, 1], 3.388888888888889),
        (SEPTIC_DAY, [1] * 24, 7.1),
        (SEPTIC_DAY, [0] * 24, -10),
        (SEPTIC_DAY, [0] * 8 + [1] * 16, 7.5),
        (SEPTIC_DAY, [0] * 14 + [1] * 10, 5.0),
        ([np.nan] * 24, [1] * 24, -1.2),
    ],
)
def test_raw_utility_equals_the_official_scorers(hours, alerts, official):
    assert np.where(alerts, *hourly_utility(hours)).sum() == pytest.approx(official)


def test_an_alarm_gains_from_eleven_hours_before_onset_to_three_after():
    gains = alarm_gain([np.nan, -13, -12, -9, -6, 0, 3, 4])
    assert gains == pytest.approx([-0.05, -0.05, 0, 0.5, 1, 5 / 3, 2, 0])
