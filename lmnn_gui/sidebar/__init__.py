"""The side bar shows the data, the settings and the runs."""
