"""What is measured in pictures, sound and text."""
