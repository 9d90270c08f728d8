"""Objects in; node records, cluster totals and recent warnings out. Nothing here does I/O."""
