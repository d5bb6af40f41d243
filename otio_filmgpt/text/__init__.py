"""Words against pictures: the image-text model, key frames, matching, and plans made from a brief."""
