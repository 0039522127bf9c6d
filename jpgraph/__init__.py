"""Joint entity and relation extraction from a few annotated sentences and a lot of raw text."""

import lazy_loader

# The public names are listed in __init__.pyi. Each loads on first use, as torch is slow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
