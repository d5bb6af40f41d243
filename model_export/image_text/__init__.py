"""SigLIP and CLIP checkpoints as ONNX graphs. They are written straight from the weights, without torch."""
