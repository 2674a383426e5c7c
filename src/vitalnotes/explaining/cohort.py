"""What mattered over a sample of test stays, and whether the rankings can be believed."""

from vitalnotes.charts import Charts
from vitalnotes.explaining.aggregates import CohortExplanation
from vitalnotes.models.model import Examples
from vitalnotes.scoring.saved_model import SavedModel


def explain_cohort(saved: SavedModel, charts: Charts, test: Examples) -> CohortExplanation:
    return CohortExplanation(0, (), (), (), "", "")
