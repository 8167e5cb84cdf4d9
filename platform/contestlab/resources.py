"""Where the shipped data, presets and scenarios are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds them inside the package; a checkout holds them at its root.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1]

DATA = _ROOT / "data"
STUDY_CONFIG = _ROOT / "study_config"
