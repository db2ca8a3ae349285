"""scikit-learn estimators that no well-kept library offers. Each is usable on its own."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
