"""What every layer uses: array types, errors, notices, progress, wording and safe output."""
