"""One file of metric tables for each subject."""
