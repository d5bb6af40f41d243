"""Training, export and evaluation of the compact picture tokenizer."""
