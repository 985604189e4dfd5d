"""Two images in, a field out: B-splines, FFD, optical flow and rigid motion."""
