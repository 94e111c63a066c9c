"""What leaves the program: tables, metric files, code and the report."""
