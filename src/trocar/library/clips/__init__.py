"""Video that leaves the library: clips, reels and pieces for playback."""
