"""From a data set to the training and test features of one fit."""
