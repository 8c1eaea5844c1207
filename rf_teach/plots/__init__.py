"""`rf.plot`: the matplotlib plots that the lessons share. Each accepts `ax=` and `alt=`."""

from rf_teach.display.style import class_colours
from rf_teach.plots.age_band import age_plane
from rf_teach.plots.charts import bars, curves, histogram
from rf_teach.plots.decision_boundary import points, surface
from rf_teach.plots.figures import figure
from rf_teach.plots.step_function import steps
from rf_teach.plots.waterfall import contributions

__all__ = [
    "age_plane",
    "bars",
    "class_colours",
    "contributions",
    "curves",
    "figure",
    "histogram",
    "points",
    "steps",
    "surface",
]
