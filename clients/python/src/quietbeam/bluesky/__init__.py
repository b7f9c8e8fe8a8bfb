"""A live callback and an alignment plan for Bluesky. Install `quietbeam[bluesky]`."""

from .callback import LivePeak
from .plans import Alignment, NotAligned, align

__all__ = ["Alignment", "LivePeak", "NotAligned", "align"]
