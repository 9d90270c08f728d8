"""One typed settings object, filled from flags, then `DWX_*` variables, then the config file."""

from dwx.config.load import load_settings
from dwx.config.settings import Settings

__all__ = ["Settings", "load_settings"]
