"""Auto: settings chosen by cross-validation inside the training rows."""
