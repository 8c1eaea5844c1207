"""The explorer framework: controls and the frame that follows them. It knows nothing of trees."""

from rf_teach.widgets.controls import Dropdown, SelectionSlider, slider
from rf_teach.widgets.explorer import Explorer
from rf_teach.widgets.frame import DrawResult

__all__ = ["DrawResult", "Dropdown", "Explorer", "SelectionSlider", "slider"]
