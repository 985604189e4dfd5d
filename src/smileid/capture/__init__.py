"""Files in, aligned faces out: images, video, eyes, episodes and manifests."""
