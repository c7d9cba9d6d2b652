"""A DataFrame of results in, a figure or a table out."""
