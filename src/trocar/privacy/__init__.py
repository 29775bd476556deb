"""De-identification of pictures: out-of-body views, insets, burnt-in text and the surround."""
