"""The questions of worksheets and homework."""
