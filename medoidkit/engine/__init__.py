"""The k-medoids algorithms. They see numbers only: `values[candidate, item]` and a weight for each item."""
