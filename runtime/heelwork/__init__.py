"""Heelwork, a conversational flow runtime. Only the names in `__init__.pyi` are promised to stay."""

import lazy_loader

# Each name is imported on first use, so that a command pays only for what it runs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
