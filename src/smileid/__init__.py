"""Does the way a face moves identify a person? The library behind the smileid book."""

import lazy_loader

# Each name in __init__.pyi loads on first use, so a program that only measures motion never imports
# the video, face-detection or plotting libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
