"""Shows a result to people: as text, plots and a page."""
