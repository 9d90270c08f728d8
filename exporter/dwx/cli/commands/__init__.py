"""Each file here defines `command`, and is named as it. Heavy imports go inside, to keep `--help` quick."""
