"""Pages, tables and plots, from plain results."""
