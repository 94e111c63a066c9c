"""From a file to a `Table`: one module for each line of the table in `formats`, and what they share."""
