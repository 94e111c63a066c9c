"""What cells mean: numbers, categories and lists, in a training table and in further rows."""
