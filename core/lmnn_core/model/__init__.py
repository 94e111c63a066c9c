"""Prepared rows → feature map → learner → metric → rule. Begin at `fitted.py`."""
