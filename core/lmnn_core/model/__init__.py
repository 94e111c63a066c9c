"""The model: `pipeline.py` is what predicts, and `training.py` fits it."""
