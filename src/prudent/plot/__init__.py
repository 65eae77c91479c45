"""Pictures, on matplotlib. Each function takes an optional `ax` and returns the axes that it drew on.

The public names are listed in ``__init__.pyi``; each is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
