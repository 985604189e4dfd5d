"""The book's figures. A figure is rows of panels: pictures, Plotly charts, tables and lines of text."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
