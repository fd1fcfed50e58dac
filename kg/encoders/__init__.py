"""Small local models, run as int8 ONNX."""
