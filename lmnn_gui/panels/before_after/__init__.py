"""The two large plots, and the legend beside them."""

from lmnn_gui.panels.before_after.panel import BeforeAfter

__all__ = ["BeforeAfter"]
