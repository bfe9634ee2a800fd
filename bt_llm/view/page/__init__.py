"""The page that shows a run, live or from a log."""
